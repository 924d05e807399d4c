//! A table of symbols, arranged so that the longest match takes three loads and no search.

use shufflepack_format::codebook::{ESCAPE, MAX_SYMBOL_BYTES};

use crate::words::WordWriter;

const LONG_SLOTS: usize = 1024;
const PAIR_SLOTS: usize = 1024;
/// The places in a table. Two symbols that want the same one cannot both be in it.
pub const SLOTS: usize = LONG_SLOTS + PAIR_SLOTS + 256;

/// From 1 to 8 bytes, the first in the lowest bits and zeros past the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub bytes: u64,
    pub length: u8,
}

impl Symbol {
    pub fn of_byte(byte: u8) -> Symbol {
        Symbol { bytes: byte.into(), length: 1 }
    }

    /// As much of the two together as a symbol holds. The first must leave room.
    pub fn followed_by(self, next: Symbol) -> Symbol {
        Symbol {
            bytes: self.bytes | next.bytes << (8 * self.length),
            length: (self.length + next.length).min(MAX_SYMBOL_BYTES as u8),
        }
    }

    pub fn slot(self) -> usize {
        match self.length {
            1 => byte_slot(self.bytes),
            2 => pair_slot(self.bytes),
            _ => long_slot(self.bytes),
        }
    }
}

/// By the first three bytes.
fn long_slot(window: u64) -> usize {
    ((window as u32).wrapping_mul(0x9E37_79B1 << 8) >> (32 - LONG_SLOTS.ilog2())) as usize
}

/// Linear, so that the pairs of a small alphabet rarely collide.
fn pair_slot(window: u64) -> usize {
    LONG_SLOTS + (usize::from(window as u8) * 81 + usize::from((window >> 8) as u8)) % PAIR_SLOTS
}

fn byte_slot(window: u64) -> usize {
    LONG_SLOTS + PAIR_SLOTS + usize::from(window as u8)
}

pub struct SymbolTable {
    /// The code of the symbol in each slot, or the escape.
    codes: [u8; SLOTS],
    /// By code: the bytes, and a mask of them. The escape's match nothing.
    patterns: [(u64, u64); 256],
    lengths: [u8; 256],
}

impl SymbolTable {
    pub fn new() -> SymbolTable {
        SymbolTable { codes: [ESCAPE; _], patterns: [(1, 0); _], lengths: [1; _] }
    }

    /// `symbols` are fewer than 256, and have a slot each.
    pub fn set(&mut self, symbols: &[Symbol]) {
        self.codes.fill(ESCAPE);
        for (code, symbol) in symbols.iter().enumerate() {
            self.codes[symbol.slot()] = code as u8;
            self.patterns[code] = (symbol.bytes, u64::MAX >> (64 - 8 * symbol.length));
            self.lengths[code] = symbol.length;
        }
    }

    /// The code and length of the longest symbol in the first `left` bytes of `window`, or the escape and 1.
    #[inline(always)]
    pub fn longest(&self, window: u64, left: usize) -> (u8, usize) {
        let mut best = (self.codes[byte_slot(window)], 1);
        for code in [self.codes[pair_slot(window)], self.codes[long_slot(window)]] {
            let ((bytes, mask), length) =
                (self.patterns[usize::from(code)], usize::from(self.lengths[usize::from(code)]));
            let fits = left >= MAX_SYMBOL_BYTES || length <= left;
            best = std::hint::select_unpredictable((window & mask == bytes) & fits, (code, length), best);
        }
        best
    }
}

/// The table as it is stored.
pub fn codebook(symbols: &[Symbol]) -> Vec<u8> {
    let mut codebook = Vec::new();
    codebook.put_word(symbols.len() as u32);
    for eight in symbols.chunks(8) {
        codebook.put_word(eight.iter().rfold(0, |lengths, symbol| lengths << 4 | u32::from(symbol.length - 1)));
    }
    symbols.iter().for_each(|symbol| codebook.extend(&symbol.bytes.to_le_bytes()[..symbol.length.into()]));
    codebook
}
