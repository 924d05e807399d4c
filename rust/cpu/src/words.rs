//! Writes and reads the 4-byte words of a tile.

use shufflepack_format::{Result, ensure_intact};

pub trait WordWriter {
    fn put_word(&mut self, word: u32);
    /// Overwrites the word at byte `offset`.
    fn set_word(&mut self, offset: usize, word: u32);
    /// Appends `bytes` and the zeros that fill their last word.
    fn put_padded(&mut self, bytes: &[u8]);
    /// Appends the zeros that fill the last word of the `length` bytes just written.
    fn pad(&mut self, length: usize);
}

impl WordWriter for Vec<u8> {
    fn put_word(&mut self, word: u32) {
        self.extend_from_slice(&word.to_le_bytes());
    }

    fn set_word(&mut self, offset: usize, word: u32) {
        self[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
    }

    fn put_padded(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
        self.pad(bytes.len());
    }

    fn pad(&mut self, length: usize) {
        self.resize(self.len() + length.wrapping_neg() % 4, 0);
    }
}

/// The words of a tile that are still to be read.
pub struct WordReader<'a>(pub &'a [u8]);

impl<'a> WordReader<'a> {
    /// Takes `length` bytes and the spare ones that fill their last word.
    pub fn padded(&mut self, length: usize) -> Result<&'a [u8]> {
        let (needed, left) = (length.next_multiple_of(4), self.0.len());
        ensure_intact!(needed <= left, "{needed} bytes are needed where {left} remain");
        let (taken, rest) = self.0.split_at(needed);
        self.0 = rest;
        Ok(&taken[..length])
    }

    pub fn words(&mut self, count: usize) -> Result<&'a [[u8; 4]]> {
        Ok(self.padded(4 * count)?.as_chunks().0)
    }

    pub fn word(&mut self) -> Result<u32> {
        Ok(u32::from_le_bytes(self.words(1)?[0]))
    }

    pub fn two_words(&mut self) -> Result<u64> {
        Ok(u64::from(self.word()?) | u64::from(self.word()?) << 32)
    }

    /// Fills `output` with the next bytes.
    pub fn copy_to(&mut self, output: &mut [u8]) -> Result<()> {
        output.copy_from_slice(self.padded(output.len())?);
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        ensure_intact!(self.0.is_empty(), "{} bytes are left over", self.0.len());
        Ok(())
    }
}
