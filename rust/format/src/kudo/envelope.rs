//! An envelope, as `docs/envelopes.md` specifies it: a compressed Kudo record that is itself a Kudo record.

use std::ops::Range;

use super::{FIXED_HEADER_BYTES, Header, MAGIC, fields};
use crate::varint::ByteReader;
use crate::{Error, MAX_PIECES, Result, ensure_intact, frame};

/// The longest record that an envelope holds, as RAPIDS counts bytes in Java's `int`.
pub const MAX_RECORD_BYTES: usize = i32::MAX as usize;
/// Where an envelope has the last 4 bytes of its record.
pub const LAST_WORD_AT: usize = 36;
/// Where it has the record's head: its header, and what follows up to a multiple of 4 bytes.
pub const HEAD_AT: usize = 40;

const ROW_OFFSET: u32 = i32::MAX as u32;
const OWN_HEADER_BYTES: usize = Header::bytes_for(1);
/// What pads the header of one column to whole words.
const MOST_VALIDITY_PADDING: u32 = 3;
const SIGNATURE: [u8; 2] = *b"SE";
const VERSION: u8 = 1;
const PART_ENTRY_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;

/// A range of a record that is one or more neighbouring pieces of its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Where it starts in the record.
    pub start: u32,
    /// Its length.
    pub bytes: u32,
    /// What was subtracted from each of its words, so that the offsets of strings start at 0.
    pub base: u32,
}

impl Part {
    /// Its place in the record.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.bytes as usize
    }
}

/// All of an envelope but its frame.
#[derive(Clone, Debug)]
pub struct Descriptor<'a> {
    /// The record's header, and what follows it up to a multiple of 4 bytes.
    pub head: &'a [u8],
    /// The record's last 4 bytes.
    pub last_word: [u8; 4],
    /// In the frame's order. They cover the record from its head on, but for up to 3 bytes at its end.
    pub parts: Vec<Part>,
}

impl<'a> Descriptor<'a> {
    /// Describes a record whose frame has a piece for each of `pieces`. Neighbours share a part where they can.
    pub fn new(head: &'a [u8], last_word: [u8; 4], pieces: impl IntoIterator<Item = Part>) -> Self {
        let mut parts: Vec<Part> = Vec::new();
        for piece in pieces {
            match parts.last_mut() {
                Some(last) if last.start + last.bytes == piece.start && last.base == 0 && piece.base == 0 => {
                    last.bytes += piece.bytes;
                }
                _ => parts.push(piece),
            }
        }
        Descriptor { head, last_word, parts }
    }

    /// How many bytes of the envelope come before its frame.
    pub fn bytes(&self) -> usize {
        HEAD_AT + self.head.len() + self.parts.len() * PART_ENTRY_BYTES + CHECKSUM_BYTES
    }

    /// Appends those bytes.
    pub fn write(&self, frame_bytes: usize, output: &mut Vec<u8>) {
        let start = output.len();
        let row_count = Header::parse(self.head).map_or(0, |header| header.row_count);
        output.extend(own_header(row_count, self.bytes() + frame_bytes - OWN_HEADER_BYTES));
        output.extend(SIGNATURE);
        output.push(VERSION);
        output.extend((self.parts.len() as u32).to_le_bytes());
        output.extend(self.last_word);
        output.extend(self.head);
        output
            .extend(self.parts.iter().flat_map(|part| [part.start, part.bytes, part.base]).flat_map(u32::to_le_bytes));
        output.extend(crc32fast::hash(&output[start..]).to_le_bytes());
    }
}

/// An envelope whose descriptor is sound. Its frame's tiles and checksum are not yet checked.
#[derive(Clone, Debug)]
pub struct Envelope<'a> {
    descriptor: Descriptor<'a>,
    header: Header,
    /// Where the parts end.
    tail_start: usize,
    frame: &'a [u8],
}

impl<'a> Envelope<'a> {
    /// Whether the header that `bytes` start with has either mark of an envelope. No record of columns has one.
    ///
    /// There are two so that damage to one is an error, and does not turn compressed bytes into columns.
    pub fn is_marked(bytes: &[u8]) -> bool {
        let Some(fixed) = bytes.first_chunk() else { return false };
        let [row_offset, _, validity_bytes, _, _, column_count] = fields(fixed);
        let lacks_validity = column_count == 1 && bytes.get(FIXED_HEADER_BYTES).is_some_and(|flags| flags & 1 == 0);
        row_offset == ROW_OFFSET || lacks_validity && validity_bytes > MOST_VALIDITY_PADDING
    }

    /// Reads one whole record, which is `None` if it is plain.
    pub fn of_record(record: &'a [u8]) -> Result<Option<Self>> {
        if Self::is_marked(record) {
            let (header, body) = record.split_at(record.len().min(OWN_HEADER_BYTES));
            return Self::parse(header, body).map(Some);
        }
        let is_whole = Header::parse(record).is_some_and(|header| header.record_bytes == record.len());
        ensure_intact!(is_whole, "{} bytes are neither one Kudo record nor an envelope", record.len());
        Ok(None)
    }

    /// Reads an envelope whose Kudo header and body lie apart, as RAPIDS keeps them.
    pub fn parse(own_header: &[u8], body: &'a [u8]) -> Result<Self> {
        Self::read(own_header, body).map_err(|error| error.within("envelope"))
    }

    fn read(kudo_header: &[u8], body: &'a [u8]) -> Result<Self> {
        let mut reader = ByteReader(body);
        ensure_intact!(reader.bytes(SIGNATURE.len())? == SIGNATURE, "its signature is missing");
        let version = reader.byte()?;
        ensure_intact!(version == VERSION, "it has version {version}, and this release reads version {VERSION}");
        let part_count = word(&mut reader)? as usize;
        ensure_intact!(part_count <= MAX_PIECES, "{part_count} parts exceed the limit of {MAX_PIECES}");
        let last_word = word(&mut reader)?.to_le_bytes();
        let header = Header::parse(reader.0).filter(|header| header.record_bytes <= MAX_RECORD_BYTES);
        let header = header.ok_or_else(|| Error::Corrupt("its record's header is malformed".into()))?;
        let head = reader.bytes(head_bytes(header.column_count))?;
        let entries = reader.bytes(part_count * PART_ENTRY_BYTES)?;

        let mut checksum = crc32fast::Hasher::new();
        checksum.update(kudo_header);
        checksum.update(&body[..body.len() - reader.0.len()]);
        ensure_intact!(checksum.finalize() == word(&mut reader)?, "the checksum of its descriptor does not match");
        let fits_body = kudo_header == own_header(header.row_count, body.len());
        ensure_intact!(fits_body, "its header is not that of {} rows in {} bytes", header.row_count, body.len());
        ensure_intact!(!Self::is_marked(head), "it holds another envelope");

        let parts: Vec<Part> = entries.as_chunks().0.iter().map(read_part).collect();
        let tail_start = end_of_cover(&parts, head.len())?;
        let leaves_a_tail = header.record_bytes.checked_sub(tail_start).is_some_and(|bytes| bytes < last_word.len());
        ensure_intact!(leaves_a_tail, "its parts end at byte {tail_start} of {}", header.record_bytes);
        let (held, wanted) = (frame::buffer_bytes(reader.0)?, (tail_start - head.len()) as u64);
        ensure_intact!(held == wanted, "its frame holds {held} bytes, and its parts {wanted}");
        Ok(Envelope { descriptor: Descriptor { head, last_word, parts }, header, tail_start, frame: reader.0 })
    }

    /// The length of the record, with its header.
    pub fn plain_bytes(&self) -> usize {
        self.header.record_bytes
    }

    /// The record's own header.
    pub fn plain_header(&self) -> &'a [u8] {
        &self.descriptor.head[..self.header.body_start()]
    }

    /// The bytes of the record before its parts.
    pub fn head(&self) -> &'a [u8] {
        self.descriptor.head
    }

    /// The parts, in the frame's order.
    pub fn parts(&self) -> &[Part] {
        &self.descriptor.parts
    }

    /// Each part with where it starts in the frame's buffer, in the record's order.
    pub fn placed_parts(&self) -> Vec<(u64, Part)> {
        let place = |end: &mut u64, &part: &Part| Some((std::mem::replace(end, *end + u64::from(part.bytes)), part));
        let mut placed: Vec<_> = self.parts().iter().scan(0, place).collect();
        placed.sort_unstable_by_key(|(_, part)| part.start);
        placed
    }

    /// The bytes of the record after its parts: the last 0 to 3 of the word at [`LAST_WORD_AT`].
    pub fn tail(&self) -> &[u8] {
        let last_word = &self.descriptor.last_word;
        &last_word[last_word.len() - (self.plain_bytes() - self.tail_start)..]
    }

    /// The frame of the parts, with which the envelope ends.
    pub fn frame(&self) -> &'a [u8] {
        self.frame
    }

    /// What a decoder's error means for an envelope: it was the envelope that asked for those pieces.
    pub fn blame(error: Error) -> Error {
        match error {
            Error::InvalidArgument(cause) => Error::Corrupt(format!("its parts do not fit its frame: {cause}")),
            other => other,
        }
        .within("envelope")
    }
}

/// The length of the head of a record with so many columns.
pub const fn head_bytes(column_count: usize) -> usize {
    Header::bytes_for(column_count).next_multiple_of(4)
}

/// One column that has no validity, and a body that is all validity.
fn own_header(row_count: usize, body_bytes: usize) -> [u8; OWN_HEADER_BYTES] {
    let words = [u32::from_be_bytes(MAGIC), ROW_OFFSET, row_count as u32, body_bytes as u32, 0, body_bytes as u32, 1];
    let mut header = [0; OWN_HEADER_BYTES];
    header[..FIXED_HEADER_BYTES].copy_from_slice(words.map(u32::to_be_bytes).as_flattened());
    header
}

fn word(reader: &mut ByteReader) -> Result<u32> {
    Ok(u32::from_le_bytes(reader.bytes(4)?.as_chunks().0[0]))
}

fn read_part(entry: &[u8; PART_ENTRY_BYTES]) -> Part {
    let [start, bytes, base] = std::array::from_fn(|index| u32::from_le_bytes(entry.as_chunks().0[index]));
    Part { start, bytes, base }
}

/// Where `parts` end, which must take each byte from `start` to there once.
fn end_of_cover(parts: &[Part], start: usize) -> Result<usize> {
    let mut sorted = parts.to_vec();
    sorted.sort_unstable_by_key(|part| part.start);
    sorted.into_iter().try_fold(start, |end, part| {
        ensure_intact!(part.range().start == end, "a part starts at byte {} where byte {end} is due", part.start);
        let has_whole_words = part.base == 0 || part.bytes.is_multiple_of(4);
        ensure_intact!(part.bytes > 0 && has_whole_words, "the part at byte {end} has a length of {}", part.bytes);
        Ok(part.range().end)
    })
}
