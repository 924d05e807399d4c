//! The stock format of RAPIDS' `lz4` codec: a table of 64-bit chunk lengths, then that many raw LZ4 blocks.

use crate::{Error, Result, ensure_intact};

/// The length of a chunk's entry in the table.
pub const LENGTH_ENTRY_BYTES: usize = 8;

/// Whether `compressed` is in this format and not a frame: it starts with a small length, or is too short for either.
pub fn is_stock(compressed: &[u8]) -> bool {
    compressed.get(4..8).is_none_or(|high_half| high_half == [0; 4])
}

/// The uncompressed bytes of every chunk but the last. The format does not store it, so both sides must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkSize(u32);

impl Default for ChunkSize {
    /// RAPIDS' default, 64 KiB.
    fn default() -> Self {
        ChunkSize(64 << 10)
    }
}

impl ChunkSize {
    /// The largest chunk that nvCOMP takes.
    pub const MAX_BYTES: u64 = 1 << 24;

    /// Checks that `bytes` is from 1 to [`Self::MAX_BYTES`].
    pub fn new(bytes: u64) -> Result<ChunkSize> {
        if (1..=Self::MAX_BYTES).contains(&bytes) {
            Ok(ChunkSize(bytes as u32))
        } else {
            Err(Error::InvalidArgument(format!("an LZ4 chunk size of {bytes} is not from 1 to {}", Self::MAX_BYTES)))
        }
    }

    /// The size in bytes.
    pub fn bytes(self) -> u32 {
        self.0
    }

    /// The number of chunks in a buffer.
    pub fn chunk_count(self, buffer_bytes: u64) -> u64 {
        buffer_bytes.div_ceil(self.0.into())
    }

    /// The most bytes that a buffer can become. The format cannot store a chunk raw, so LZ4's own bound applies.
    pub fn max_compressed_bytes(self, buffer_bytes: u64) -> u64 {
        buffer_bytes + buffer_bytes / 255 + self.chunk_count(buffer_bytes) * (16 + LENGTH_ENTRY_BYTES as u64)
    }

    /// What to say of a table of lengths that does not account for the input.
    pub fn table_mismatch(self, buffer_bytes: u64) -> String {
        let (count, size) = (self.chunk_count(buffer_bytes), self.0);
        format!(
            "the lengths of {count} LZ4 chunks ({buffer_bytes} bytes in chunks of {size}) do not add up to the input's"
        )
    }

    /// Cuts `compressed` into the LZ4 blocks of a buffer of `buffer_bytes`, having checked that they fill it.
    pub fn blocks(self, compressed: &[u8], buffer_bytes: u64) -> Result<impl Iterator<Item = &[u8]>> {
        let count = self.chunk_count(buffer_bytes);
        let (needed, available) = (count.saturating_mul(LENGTH_ENTRY_BYTES as u64), compressed.len() as u64);
        let split = compressed.split_at_checked(needed as usize);
        let (table, mut rest) = split.ok_or(Error::Truncated { needed, available })?;
        let lengths = table.as_chunks().0.iter().map(|entry| u64::from_le_bytes(*entry));
        let add_up = lengths.clone().fold(0, u64::saturating_add) == rest.len() as u64;
        ensure_intact!(add_up, "{}", self.table_mismatch(buffer_bytes));
        Ok(lengths.map(move |length| rest.split_off(..length as usize).expect("the lengths add up")))
    }
}
