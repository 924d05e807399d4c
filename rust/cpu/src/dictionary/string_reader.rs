//! Decodes the tiles of a dictionary of strings, which give both the characters and the offsets of a column.

use shufflepack_format::codebook::{MAX_STRING_BYTES, MAX_TEXT_PADDING_BYTES, StringsHeader};
use shufflepack_format::{Kind, Result, ensure_intact};

use crate::decode::Text;
use crate::numbers::Workspace;
use crate::simd::{bytes_at, vectorised};
use crate::words::WordReader;

/// The most bytes that one move copies.
const MOVE_BYTES: usize = 64;

#[derive(Default)]
pub struct StringReader {
    /// The start and length of each entry. A malformed one is too long for any text, as it is wrong only if it is used.
    entries: Vec<(u32, usize)>,
    /// The entries' lengths, or-ed together.
    length_bits: usize,
    /// With room for a move at any entry.
    characters: Vec<u8>,
}

impl StringReader {
    pub fn load(&mut self, codebook: &[u8]) -> Result<()> {
        let mut reader = WordReader(codebook);
        let header = StringsHeader::from_word(reader.word()?);
        let (entry_count, end_bytes) = (usize::from(header.entry_count), usize::from(header.end_bytes));
        // Each end is read as 8 bytes and masked, which is quickest if the characters follow.
        let ends = reader.0;
        reader.padded(entry_count * end_bytes)?;
        let characters = reader.0;
        let mut start = 0;
        self.entries.clear();
        self.entries.extend((0..entry_count).map(|index| {
            let stored = u64::from_le_bytes(bytes_at(ends, index * end_bytes)) & ((1 << (8 * end_bytes)) - 1);
            let end = ((index as u64 + 1) * u64::from(header.common_bytes) + stored) as u32;
            let (start, bounds) = (start, std::mem::replace(&mut start, end) as usize..end as usize);
            let string = characters.get(bounds).filter(|string| string.len() <= MAX_STRING_BYTES);
            string.map_or((0, isize::MAX as usize), |string| (start, string.len()))
        }));
        self.length_bits = self.entries.iter().fold(0, |bits, &(_, length)| bits | length);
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
            let simd = workspace.simd();
            let codes = workspace.decode_codes(reader, string_count, self.entries.len() as u16)?;
            vectorised!(
                simd,
                match (kind, self.length_bits) {
                    (Kind::Offsets32, ..16) => self.copy_strings::<4, 16>(codes, text, offsets),
                    (Kind::Offsets32, ..32) => self.copy_strings::<4, 32>(codes, text, offsets),
                    (Kind::Offsets32, _) => self.copy_strings::<4, MOVE_BYTES>(codes, text, offsets),
                    _ => self.copy_strings::<8, MOVE_BYTES>(codes, text, offsets),
                }
            )?;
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

    /// An offset has `N` bytes, and a string of up to `MOVE` is copied as that many, which the next ones overwrite.
    #[inline(always)]
    fn copy_strings<const N: usize, const MOVE: usize>(
        &self,
        codes: &[u32],
        text: &mut Text,
        offsets: &mut [u8],
    ) -> Result<()> {
        let (entries, characters) = (self.entries.as_slice(), self.characters.as_slice());
        let (bytes, mut filled) = (&mut *text.bytes, text.filled);
        for (&code, offset) in codes.iter().zip(offsets.as_chunks_mut::<N>().0) {
            offset.copy_from_slice(&filled.to_le_bytes()[..N]);
            let (start, length) = entries[code as usize];
            match bytes.get_mut(filled..filled + MOVE) {
                Some(target) if length <= MOVE => {
                    target.copy_from_slice(&characters[start as usize..start as usize + MOVE])
                }
                _ => copy_exactly(&characters[start as usize..], length, &mut bytes[filled..], code)?,
            }
            filled += length;
        }
        text.filled = filled;
        Ok(())
    }
}

#[cold]
#[inline(never)]
fn copy_exactly(source: &[u8], length: usize, target: &mut [u8], code: u32) -> Result<()> {
    ensure_intact!(length <= target.len(), "entry {code} is malformed, or overruns the text");
    target[..length].copy_from_slice(&source[..length]);
    Ok(())
}
