//! Decodes tiles of symbols.

use shufflepack_format::codebook::{ESCAPE, MAX_SYMBOL_BYTES};
use shufflepack_format::{Result, ensure_intact};

use crate::simd::bytes_at;
use crate::words::WordReader;

/// The codes that are decoded between two checks of the room that is left.
const BURST: usize = 8;

/// Indexed by a code, or by 256 plus a byte that follows an escape.
pub struct SymbolReader {
    symbols: [[u8; MAX_SYMBOL_BYTES]; 512],
    lengths: [u8; 512],
}

impl SymbolReader {
    pub fn new() -> SymbolReader {
        let lengths = std::array::from_fn(|index| u8::from(index >= 256 && index as u8 != ESCAPE));
        SymbolReader { symbols: std::array::from_fn(|index| [index as u8; _]), lengths }
    }

    pub fn load(&mut self, codebook: &[u8]) -> Result<()> {
        let mut reader = WordReader(codebook);
        let count = usize::from(reader.word()? as u8);
        let (lengths, mut start) = (reader.padded(count.div_ceil(2))?, 0);
        self.lengths[..256].fill(0);
        for code in 0..count {
            self.lengths[code] = 1 + (lengths[code / 2] >> (code % 2 * 4) & 7);
            self.symbols[code] = bytes_at(reader.0, start);
            start += usize::from(self.lengths[code]);
        }
        ensure_intact!(start <= reader.0.len(), "the symbols overrun their table");
        Ok(())
    }

    /// Decodes codes that must fill `output`.
    pub fn decode(&self, mut codes: &[u8], output: &mut [u8]) -> Result<()> {
        let (mut filled, mut previous) = (0, 0);
        let mut next = |code: u8| {
            let index = usize::from(std::mem::replace(&mut previous, code) == ESCAPE) << 8 | usize::from(code);
            (self.symbols[index], usize::from(self.lengths[index]))
        };
        // Each symbol is written as 8 bytes, and the next overwrites what was too much.
        while let (Some((burst, rest)), Some(target)) =
            (codes.split_first_chunk::<BURST>(), output[filled..].first_chunk_mut::<{ 2 * BURST * MAX_SYMBOL_BYTES }>())
        {
            let mut written = 0;
            for &code in burst {
                let (symbol, length) = next(code);
                target[written % (BURST * MAX_SYMBOL_BYTES)..][..MAX_SYMBOL_BYTES].copy_from_slice(&symbol);
                written += length;
            }
            (codes, filled) = (rest, filled + written);
        }
        for &code in codes {
            let (symbol, length) = next(code);
            ensure_intact!(filled + length <= output.len(), "the symbols give more than {} bytes", output.len());
            output[filled..filled + length].copy_from_slice(&symbol[..length]);
            filled += length;
        }
        ensure_intact!(filled == output.len(), "the symbols give {filled} bytes, not {}", output.len());
        Ok(())
    }
}
