//! Dictionaries of whole strings, which stand for both the characters and the offsets of a column.

use shufflepack_format::codebook::{Groups, MAX_STRING_BYTES, MAX_TEXT_PADDING_BYTES, StringsHeader};
use shufflepack_format::tile::{TILE_VALUES, TileHeader};
use shufflepack_format::{Kind, Result, ensure_intact};

use super::{Distinct, HASH_MULTIPLIER, code_bits};
use crate::decode::Text;
use crate::encode::Input;
use crate::numbers::Workspace;
use crate::simd::bytes_at;
use crate::words::{WordReader, WordWriter};

const MAX_ENTRIES: usize = 6144;
/// Keeps a codebook within what one warp moves quickly.
const MAX_DICTIONARY_BYTES: usize = 512 << 10;
/// The sample by which a column of distinct strings is given up on: this many stretches of this many rows.
const SAMPLE_STRETCHES: usize = 16;
const STRETCH_ROWS: usize = 64;

/// A string by its place in the text, with what tells most strings apart in one comparison.
#[derive(Clone, Copy)]
struct Key {
    start: usize,
    length: usize,
    /// Its first and last 8 bytes. A shorter string is in the first, with zeros after it.
    ends: [u64; 2],
}

impl Key {
    #[inline(always)]
    fn new(text: &[u8], start: usize, end: usize) -> Option<Key> {
        let length = text.get(start..end).filter(|string| string.len() <= MAX_STRING_BYTES)?.len();
        let first = u64::from_le_bytes(bytes_at(text, start));
        let last = u64::from_le_bytes(bytes_at(text, end.saturating_sub(8)));
        Some(Key {
            start,
            length,
            ends: if length < 8 { [first & ((1 << (8 * length)) - 1), 0] } else { [first, last] },
        })
    }

    /// The bytes that `ends` leaves out, in words that may overlap the last.
    fn middle(self, text: &[u8]) -> &[[u8; 8]] {
        if self.length > 16 { text[self.start + 8..self.start + self.length - 1].as_chunks().0 } else { &[] }
    }

    #[inline(always)]
    fn hash(self, text: &[u8]) -> u64 {
        let mix = |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(HASH_MULTIPLIER);
        let middle =
            self.middle(text).iter().fold(self.length as u64, |hash, &word| mix(hash, u64::from_le_bytes(word)));
        mix(mix(middle, self.ends[0]), self.ends[1])
    }

    #[inline(always)]
    fn equals(self, other: Key, text: &[u8]) -> bool {
        (self.length == other.length) & (self.ends == other.ends) && self.middle(text).iter().eq(other.middle(text))
    }
}

/// A string column with a dictionary for each group of its tiles.
pub struct StringColumn<'a> {
    text: &'a [u8],
    pub offsets: Input<'a>,
    pub codebooks: Vec<Vec<u8>>,
    codes: Vec<u16>,
    estimated_bytes: usize,
    /// What the offsets would take without dictionaries.
    length_bytes: usize,
}

impl<'a> StringColumn<'a> {
    /// `None` if some group has too many distinct strings, or the offsets do not cut all the text into strings.
    pub fn build(distinct: &mut Distinct, text: &'a [u8], offsets: Input<'a>) -> Option<Self> {
        let mut column = StringColumn {
            text,
            offsets,
            codebooks: Vec::new(),
            codes: Vec::new(),
            estimated_bytes: 0,
            length_bytes: 0,
        };
        let (row_count, groups) = (column.row_count(), Groups::of(offsets.piece));
        let padding_bytes = text.len().checked_sub(column.offset(row_count))?;
        if column.offset(0) != 0 || padding_bytes > MAX_TEXT_PADDING_BYTES {
            return None;
        }
        for tiles in groups.tiles() {
            let rows = tiles.start * TILE_VALUES..row_count.min(tiles.end * TILE_VALUES);
            match offsets.piece.kind {
                Kind::Offsets32 => column.add_group::<4>(distinct, rows, groups.spare_bytes as usize)?,
                _ => column.add_group::<8>(distinct, rows, groups.spare_bytes as usize)?,
            }
        }
        Some(column)
    }

    /// Whether it is smaller than any coder of text is likely to get, so that none need be tried.
    pub fn is_sure_to_beat_text(&self) -> bool {
        self.beats(self.text.len() / 8)
    }

    /// Whether it is no larger than text of `text_bytes` and its offsets.
    pub fn beats(&self, text_bytes: usize) -> bool {
        self.estimated_bytes <= text_bytes + self.length_bytes
    }

    fn row_count(&self) -> usize {
        (self.offsets.bytes.len() - usize::from(self.offsets.piece.tail_bytes)) / self.offsets.piece.kind.value_bytes()
            - 1
    }

    fn offset(&self, row: usize) -> usize {
        match self.offsets.piece.kind {
            Kind::Offsets32 => widen::<4>(self.offsets.bytes.as_chunks().0[row]),
            _ => widen::<8>(self.offsets.bytes.as_chunks().0[row]),
        }
    }

    fn add_group<const N: usize>(
        &mut self,
        distinct: &mut Distinct,
        rows: std::ops::Range<usize>,
        spare_bytes: usize,
    ) -> Option<()> {
        let (text, row_count) = (self.text, rows.len());
        let offsets = &self.offsets.bytes.as_chunks::<N>().0[rows.start..=rows.end];
        let mut entries = Vec::new();
        if row_count > 2 * SAMPLE_STRETCHES * STRETCH_ROWS {
            distinct.reset(SAMPLE_STRETCHES * STRETCH_ROWS * 15 / 16);
            for first in (0..SAMPLE_STRETCHES).map(|stretch| stretch * row_count / SAMPLE_STRETCHES) {
                number_strings(
                    distinct,
                    &mut entries,
                    text,
                    &offsets[first..=first + STRETCH_ROWS],
                    &mut [0; STRETCH_ROWS],
                )?;
            }
            entries.clear();
        }
        distinct.reset(row_count.min(MAX_ENTRIES));
        self.codes.resize(rows.end, 0);
        let codes = &mut self.codes[rows];
        number_strings(distinct, &mut entries, text, offsets, codes)?;

        let codebook = codebook(&entries, text)?;
        let group_text_bytes = widen(offsets[row_count]).checked_sub(widen(offsets[0]))?;
        // Half of the spare bytes are for the last tile.
        if codebook.len() > group_text_bytes + spare_bytes / 2 {
            return None;
        }
        let change_count = 1 + codes.iter().zip(codes.iter().skip(1)).filter(|(code, next)| code != next).count();
        let coded_bytes = |width: usize| (row_count * width).min(row_count + change_count * width) / 8;
        let lengths = entries.iter().map(|entry| entry.length);
        let length_count = 1 + lengths.clone().max().unwrap_or(0) - lengths.min().unwrap_or(0);
        self.estimated_bytes += codebook.len() + coded_bytes(code_bits(entries.len()));
        self.length_bytes += row_count * code_bits(length_count) / 8;
        self.codebooks.push(codebook);
        Some(())
    }

    /// Appends a tile of the offsets, but for its header.
    pub fn encode_tile(&self, workspace: &mut Workspace, tile: usize, output: &mut Vec<u8>) -> TileHeader {
        let (offsets, tail) = self.offsets.split_tiles(tile..tile + 1);
        output.extend_from_slice(&offsets[..self.offsets.piece.kind.value_bytes()]);
        if let Some(codes) = self.codes.chunks(TILE_VALUES).nth(tile) {
            workspace.encode_codes(codes, output);
        }
        if tile as u64 + 1 == self.offsets.piece.tile_count() {
            output.put_padded(&self.text[self.offset(self.row_count())..]);
        }
        output.put_padded(tail);
        let codebook = (tile as u64 / Groups::of(self.offsets.piece).group_tiles) as u32;
        TileHeader::Dictionary { tail_bytes: tail.len() as u8, codebook }
    }
}

fn widen<const N: usize>(offset: [u8; N]) -> usize {
    u64::from_le_bytes(bytes_at(&offset, 0)) as usize
}

/// Sets the code of each string that `offsets` bound, adding new ones to `entries`.
fn number_strings<const N: usize>(
    distinct: &mut Distinct,
    entries: &mut Vec<Key>,
    text: &[u8],
    offsets: &[[u8; N]],
    codes: &mut [u16],
) -> Option<()> {
    for (bounds, code) in offsets.windows(2).zip(codes) {
        let key = Key::new(text, widen(bounds[0]), widen(bounds[1]))?;
        let entry = distinct.number(key.hash(text), |entry| key.equals(entries[entry], text))?;
        if entry == entries.len() {
            entries.push(key);
        }
        *code = entry as u16;
    }
    Some(())
}

fn codebook(entries: &[Key], text: &[u8]) -> Option<Vec<u8>> {
    let lengths = entries.iter().map(|entry| entry.length);
    let total_bytes = Some(lengths.clone().sum()).filter(|&bytes| bytes <= MAX_DICTIONARY_BYTES)?;
    let common_bytes = lengths.clone().min().unwrap_or(0);
    let header = StringsHeader::fitting(entries.len() as u16, common_bytes as u16, total_bytes);
    let (mut codebook, mut end) = (Vec::with_capacity(total_bytes + 4 * entries.len() + 12), 0);
    codebook.put_word(header.to_word());
    for length in lengths {
        end += length - common_bytes;
        codebook.extend(&end.to_le_bytes()[..header.end_bytes.into()]);
    }
    codebook.pad(codebook.len());
    entries.iter().for_each(|entry| codebook.extend_from_slice(&text[entry.start..][..entry.length]));
    codebook.pad(total_bytes);
    Some(codebook)
}

/// The bytes that one move copies, whatever a string's length.
const MOVE_BYTES: usize = 32;

/// Decodes the tiles of one dictionary.
#[derive(Default)]
pub struct StringReader {
    /// The start and length of each entry. A malformed one is too long for any text, as it is wrong only if it is used.
    entries: Vec<(u32, usize)>,
    /// With room for a move at any entry.
    characters: Vec<u8>,
}

impl StringReader {
    pub fn load(&mut self, codebook: &[u8]) -> Result<()> {
        let mut reader = WordReader(codebook);
        let header = StringsHeader::from_word(reader.word()?);
        let (entry_count, end_bytes) = (usize::from(header.entry_count), usize::from(header.end_bytes));
        let (ends, characters) = (reader.padded(entry_count * end_bytes)?, reader.0);
        let mut start = 0;
        self.entries.clear();
        self.entries.extend((0..entry_count).map(|index| {
            let stored = u64::from_le_bytes(bytes_at(ends, index * end_bytes)) & ((1 << (8 * end_bytes)) - 1);
            let end = ((index as u64 + 1) * u64::from(header.common_bytes) + stored) as u32;
            let (start, bounds) = (start, std::mem::replace(&mut start, end) as usize..end as usize);
            let string = characters.get(bounds).filter(|string| string.len() <= MAX_STRING_BYTES);
            string.map_or((0, isize::MAX as usize), |string| (start, string.len()))
        }));
        self.characters.clear();
        self.characters.extend_from_slice(characters);
        self.characters.extend([0; MOVE_BYTES]);
        Ok(())
    }

    /// Fills `offsets`, and adds their strings to `text`.
    pub fn decode_tile(
        &self,
        workspace: &mut Workspace,
        reader: &mut WordReader,
        kind: Kind,
        is_last: bool,
        text: &mut Text,
        offsets: &mut [u8],
    ) -> Result<()> {
        let start = u64::from_le_bytes(bytes_at(reader.padded(kind.value_bytes())?, 0));
        ensure_intact!(start == text.filled as u64, "its strings start at byte {start}, not {}", text.filled);
        // The column's last offset starts no string.
        let string_count = offsets.len() / kind.value_bytes() - usize::from(is_last);
        if string_count > 0 {
            let codes = workspace.decode_codes(reader, string_count, self.entries.len() as u16)?;
            match kind {
                Kind::Offsets32 => self.copy_strings::<4>(codes, text, offsets.as_chunks_mut().0)?,
                _ => self.copy_strings::<8>(codes, text, offsets.as_chunks_mut().0)?,
            }
        }
        if is_last {
            offsets[string_count * kind.value_bytes()..]
                .copy_from_slice(&text.filled.to_le_bytes()[..kind.value_bytes()]);
            let padding = &mut text.bytes[text.filled..];
            ensure_intact!(padding.len() <= MAX_TEXT_PADDING_BYTES, "the strings fall {} bytes short", padding.len());
            reader.copy_to(padding)?;
        }
        Ok(())
    }

    fn copy_strings<const N: usize>(&self, codes: &[u32], text: &mut Text, offsets: &mut [[u8; N]]) -> Result<()> {
        let mut filled = text.filled;
        for (&code, offset) in codes.iter().zip(offsets) {
            *offset = bytes_at(&filled.to_le_bytes(), 0);
            let (start, length) = self.entries[code as usize];
            let (source, target) = (&self.characters[start as usize..], &mut text.bytes[filled..]);
            if length <= MOVE_BYTES && target.len() >= MOVE_BYTES {
                // The next strings overwrite what this copies too much.
                target[..MOVE_BYTES].copy_from_slice(&source[..MOVE_BYTES]);
            } else {
                ensure_intact!(length <= target.len(), "entry {code} is malformed, or overruns the text");
                target[..length].copy_from_slice(&source[..length]);
            }
            filled += length;
        }
        text.filled = filled;
        Ok(())
    }
}
