//! Opens an envelope, as `docs/envelopes.md` says.

use super::reader::Reader;
use crate::{Result, ensure_intact};

/// The Kudo record that `envelope` holds.
pub fn open_envelope(envelope: &[u8]) -> Result<Vec<u8>> {
    let mut reader = Reader::new(envelope);
    let own = kudo_fields(&mut reader)?;
    ensure_intact!(reader.bytes(4)? == b"\0SE\x01", "this is no envelope of version 1");
    let part_count = reader.word()?;
    let last_word = reader.bytes(4)?;

    let [row_offset, row_count, validity_bytes, offsets_bytes, body_bytes, column_count] = kudo_fields(&mut reader)?;
    let header_bytes = 28 + column_count.div_ceil(8);
    let flags = reader.bytes(header_bytes.next_multiple_of(4) - 28)?;
    let head = &envelope[40..][..28 + flags.len()];
    let record_bytes = header_bytes + body_bytes;
    ensure_intact!(own == [0x7fff_ffff, row_count, envelope.len() - 29, 0, envelope.len() - 29, 1], "a wrong header");
    let is_marked = row_offset == 0x7fff_ffff || column_count == 1 && flags[0] & 1 == 0 && validity_bytes > 3;
    let has_sections = offsets_bytes % 4 == 0 && validity_bytes + offsets_bytes <= body_bytes;
    ensure_intact!(!is_marked && has_sections && record_bytes < 1 << 31, "a wrong record");

    ensure_intact!(part_count <= 1 << 18, "too many parts");
    let mut entries = Reader::new(reader.bytes(12 * part_count as usize)?);
    let checksum = crc32fast::hash(&envelope[..envelope.len() - reader.remaining()]);
    ensure_intact!(reader.word()? == u64::from(checksum), "a wrong checksum");
    let buffer = super::decode(reader.bytes(reader.remaining())?)?;
    let tail_start = head.len() + buffer.len();
    ensure_intact!((tail_start..tail_start + 4).contains(&record_bytes), "a frame of the wrong length");

    let mut record: Vec<Option<u8>> = head.iter().copied().map(Some).collect();
    record.resize(tail_start, None);
    let mut pieces = Reader::new(&buffer);
    for _ in 0..part_count {
        let [start, bytes, base] = [entries.word()?, entries.word()?, entries.word()?].map(|word| word as usize);
        ensure_intact!(bytes > 0 && (base == 0 || bytes % 4 == 0), "a part of the wrong length");
        let mut part = pieces.bytes(bytes)?.to_vec();
        for word in part.as_chunks_mut().0 {
            *word = u32::from_le_bytes(*word).wrapping_add(base as u32).to_le_bytes();
        }
        for (place, byte) in (start..).zip(part) {
            ensure_intact!(record.get(place) == Some(&None), "a part takes a byte that is not free");
            record[place] = Some(byte);
        }
    }
    ensure_intact!(pieces.remaining() == 0, "the parts leave bytes out");
    Ok(record.into_iter().flatten().chain(last_word[4 - (record_bytes - tail_start)..].iter().copied()).collect())
}

fn kudo_fields(reader: &mut Reader) -> Result<[usize; 6]> {
    ensure_intact!(reader.bytes(4)? == b"KUD0", "this is no Kudo record");
    let fields = reader.bytes(24)?.as_chunks().0;
    Ok(std::array::from_fn(|index| u32::from_be_bytes(fields[index]) as usize))
}
