//! The word that starts a plane, which is up to 1,024 bit-packed codes of 32 bits.

use crate::tile::field;
use crate::{Error, Result, ensure_intact};

/// The most patches in a plane.
pub const MAX_PATCHES: usize = 255;
/// The low bits of a patch, which say what code it mends. The rest are that code's missing bits.
pub const PATCH_INDEX_BITS: u32 = 10;

const SHORT_REFERENCE_SHIFT: u32 = 18;

/// Which of a plane's codes are kept. A bitmap marks them, unless all are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Every code.
    #[default]
    All,
    /// The first of each run. The others repeat it.
    Runs,
    /// Those that differ from one fill value.
    Sparse,
}

/// How a plane is packed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlaneHeader {
    /// The bits of each packed residual, up to 32.
    pub width_bits: u32,
    /// Which codes are kept.
    pub selection: Selection,
    /// Whether each kept code is stored as its difference from the one before.
    pub delta: bool,
    /// How many residuals do not fit the width.
    pub patch_count: u8,
    /// What is added to every residual, if it fits here. Otherwise it is the next word.
    pub short_reference: Option<i32>,
}

impl PlaneHeader {
    /// `reference`, if it fits in the header.
    pub fn shorten(reference: i32) -> Option<i32> {
        (reference << SHORT_REFERENCE_SHIFT >> SHORT_REFERENCE_SHIFT == reference).then_some(reference)
    }

    /// The header as it is stored.
    pub fn to_word(self) -> u32 {
        let reference = self.short_reference.map_or(1 << 17, |short| (short as u32) << SHORT_REFERENCE_SHIFT);
        let method = (self.selection as u32) << 6 | u32::from(self.delta) << 8;
        self.width_bits | method | u32::from(self.patch_count) << 9 | reference
    }

    /// Reads a stored header.
    pub fn parse(word: u32) -> Result<PlaneHeader> {
        let (width_bits, patch_count) = (field(word, 0, 6), field(word, 9, 8) as u8);
        ensure_intact!(width_bits <= 32, "bit width {width_bits} exceeds 32");
        ensure_intact!(width_bits < 32 || patch_count == 0, "a plane of 32 bits has patches");
        let selection = match field(word, 6, 2) {
            0 => Selection::All,
            1 => Selection::Runs,
            2 => Selection::Sparse,
            other => return Err(Error::Corrupt(format!("unknown selection {other}"))),
        };
        let short_reference = (field(word, 17, 1) == 0).then_some(word as i32 >> SHORT_REFERENCE_SHIFT);
        Ok(PlaneHeader { width_bits, selection, delta: field(word, 8, 1) != 0, patch_count, short_reference })
    }
}
