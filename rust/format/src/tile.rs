//! The word that starts each tile.

use crate::{Error, Kind, Result, ensure_intact};

/// The values in a full tile of numbers.
pub const TILE_VALUES: usize = 1024;
/// The length of a [`TileHeader`].
pub const TILE_HEADER_BYTES: usize = 4;
/// The most bytes that a tile of numbers keeps raw after its values.
pub const MAX_TAIL_BYTES: usize = 63;
/// The largest power of ten by which a tile of decimals is scaled.
pub const MAX_EXPONENT: u8 = 18;
/// The most floats in a tile of decimals that are kept raw.
pub const MAX_EXCEPTIONS: usize = 255;

/// The `count` bits of `word` from bit `first` up.
pub(crate) const fn field(word: u32, first: u32, count: u32) -> u32 {
    word >> first & ((1 << count) - 1)
}

/// How a sequence of 64-bit numbers is stored: as `base + step * code`, with the codes in planes of 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Numbers {
    /// The words that base and step each take: 1, 2, or 0 for a base of 0 and a step of 1.
    pub scale_words: u8,
    /// Whether code 0 stands for 0, whatever the base.
    pub zero_apart: bool,
    /// Whether a second plane holds the codes' high halves. Otherwise the first is sign-extended.
    pub two_planes: bool,
}

impl Numbers {
    fn to_bits(self) -> u32 {
        u32::from(self.scale_words) | u32::from(self.zero_apart) << 2 | u32::from(self.two_planes) << 3
    }

    fn from_bits(bits: u32) -> Result<Numbers> {
        let scale_words = field(bits, 0, 2) as u8;
        ensure_intact!(scale_words <= 2, "a scale of {scale_words} words exceeds 2");
        Ok(Numbers { scale_words, zero_apart: field(bits, 2, 1) != 0, two_planes: field(bits, 3, 1) != 0 })
    }
}

/// A tile's encoding, with what a reader needs to find its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TileHeader {
    /// The bytes as they are.
    Stored,
    /// One LZ4 block.
    Lz4 {
        /// The block's length.
        block_bytes: u32,
    },
    /// Integers, or the bits of floats.
    Integers {
        /// The bytes kept raw after the values.
        tail_bytes: u8,
        /// The values, or the low halves of 128-bit ones.
        numbers: Numbers,
        /// The high halves of 128-bit values, unless they only extend the sign of the low ones.
        high_halves: Option<Numbers>,
    },
    /// Floats that are integers divided by a power of ten.
    Decimals {
        /// The bytes kept raw after the values.
        tail_bytes: u8,
        /// The integers.
        numbers: Numbers,
        /// The power of ten.
        exponent: u8,
        /// How many floats are not such quotients, and follow raw.
        exception_count: u8,
    },
    /// Codes into a dictionary: of strings in a piece of offsets, and otherwise of numbers.
    Dictionary {
        /// The bytes kept raw after the values.
        tail_bytes: u8,
        /// Which of the piece's codebooks.
        codebook: u32,
    },
    /// Codes into a symbol table.
    Symbols {
        /// Which of the piece's codebooks.
        codebook: u32,
    },
}

impl TileHeader {
    /// The header as it is stored.
    pub fn to_word(self) -> u32 {
        let numeric = |tail_bytes: u8, numbers: Numbers| u32::from(tail_bytes) << 4 | numbers.to_bits() << 10;
        match self {
            TileHeader::Stored => 0,
            TileHeader::Lz4 { block_bytes } => 1 | block_bytes << 4,
            TileHeader::Integers { tail_bytes, numbers, high_halves } => {
                2 | numeric(tail_bytes, numbers) | high_halves.map_or(0, |high| 1 | high.to_bits() << 1) << 14
            }
            TileHeader::Decimals { tail_bytes, numbers, exponent, exception_count } => {
                3 | numeric(tail_bytes, numbers) | u32::from(exponent) << 14 | u32::from(exception_count) << 19
            }
            TileHeader::Dictionary { tail_bytes, codebook } => 4 | u32::from(tail_bytes) << 4 | codebook << 10,
            TileHeader::Symbols { codebook } => 5 | codebook << 10,
        }
    }

    /// Reads the header of a tile in a piece of this kind.
    pub fn parse(word: u32, kind: Kind) -> Result<TileHeader> {
        let tail_bytes = field(word, 4, 6) as u8;
        match field(word, 0, 4) {
            0 => Ok(TileHeader::Stored),
            1 => Ok(TileHeader::Lz4 { block_bytes: word >> 4 }),
            2 if kind.is_numeric() => {
                let has_high_halves = kind == Kind::Int128 && field(word, 14, 1) != 0;
                let high_halves = has_high_halves.then(|| Numbers::from_bits(word >> 15)).transpose()?;
                Ok(TileHeader::Integers { tail_bytes, numbers: Numbers::from_bits(word >> 10)?, high_halves })
            }
            3 if kind.is_float() => {
                let (exponent, exception_count) = (field(word, 14, 5) as u8, field(word, 19, 8) as u8);
                ensure_intact!(exponent <= MAX_EXPONENT, "exponent {exponent} exceeds {MAX_EXPONENT}");
                Ok(TileHeader::Decimals {
                    tail_bytes,
                    numbers: Numbers::from_bits(word >> 10)?,
                    exponent,
                    exception_count,
                })
            }
            4 if kind.has_dictionaries() || kind.is_offsets() => {
                Ok(TileHeader::Dictionary { tail_bytes, codebook: word >> 10 })
            }
            5 if kind == Kind::Text => Ok(TileHeader::Symbols { codebook: word >> 10 }),
            encoding => Err(Error::Corrupt(format!("a piece of {} has no encoding {encoding}", kind.name()))),
        }
    }
}
