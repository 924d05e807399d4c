//! Chooses the bit width and reference with which a plane is packed, leaving outliers to patches.

use shufflepack_format::plane::{MAX_PATCHES, PATCH_INDEX_BITS};

use super::lane::{Range, bit_width};
use super::{SAMPLE_SIZE, count_in, tally};
use crate::Simd;
use crate::simd::{Codes, Marks, low_bits, vectorised};

/// The share of a sample that counts as most of it.
pub const MOST: u32 = SAMPLE_SIZE as u32 * 3 / 4;

/// The codes from `reference` up that fit `width_bits`.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub reference: u32,
    pub width_bits: u32,
    /// The codes outside it.
    pub patch_count: usize,
}

impl Window {
    /// The window that holds all of `range`.
    pub fn around(range: Range<u32>) -> Window {
        Window { reference: range.min, width_bits: bit_width(range.span()), patch_count: 0 }
    }

    /// `sample` is taken from the first `count` of `codes`, which lie in `range`.
    pub fn choose(simd: Simd, codes: &Codes, count: usize, range: Range<u32>, sample: [u32; SAMPLE_SIZE]) -> Window {
        let (full_span, full_width) = (range.span(), bit_width(range.span()));
        let mut best = Window::around(range);
        let offsets = sample.map(|code| code.wrapping_sub(range.min));
        if full_width == 0 || !is_lopsided(&offsets, full_span) {
            return best;
        }

        // A patch holds 22 bits, sign included, of what the width leaves out.
        let least_width = PATCH_INDEX_BITS.min(full_width.saturating_sub(21));
        let (core_start, core_span) = vectorised!(simd, core_of(&offsets, least_width));
        let core_width = bit_width(core_span).max(least_width);

        // A sample misses the tails, so the next width is counted too.
        for width_bits in core_width..full_width.min(core_width + 2) {
            let margin = (low_bits(width_bits) - core_span) / 2;
            let start = core_start.saturating_sub(margin).min(full_span - low_bits(width_bits));
            let mut window = Window { reference: range.min.wrapping_add(start), width_bits, patch_count: 0 };
            window.patch_count = simd.count_marks(&window.outliers(simd, codes, count));
            if window.patch_count <= MAX_PATCHES && window.packed_bits(count) < best.packed_bits(count) {
                best = window;
            }
            if 32 * window.patch_count <= count {
                break; // Another bit would cost more than all of them.
            }
        }
        best
    }

    pub fn packed_bits(self, count: usize) -> usize {
        count * self.width_bits as usize + 32 * self.patch_count
    }

    /// Marks the codes that need a patch.
    pub fn outliers(self, simd: Simd, codes: &Codes, count: usize) -> Marks {
        simd.mark_outside(codes, count, self.reference, low_bits(self.width_bits))
    }
}

/// The start and span of a sample less a few of its lowest and highest. A sample stands for a 32nd of the codes and a
/// patch takes 32 bits, so each that is left out costs one bit a code.
#[inline(always)]
fn core_of(offsets: &[u32; SAMPLE_SIZE], least_width: u32) -> (u32, u32) {
    let mut sorted = [0; SAMPLE_SIZE];
    for (&offset, rank) in offsets.iter().zip(tally(offsets, |offset, other| other < offset)) {
        sorted[rank as usize % SAMPLE_SIZE] = offset;
    }
    // Equal offsets share the first of their places.
    (1..SAMPLE_SIZE).for_each(|place| sorted[place] = sorted[place].max(sorted[place - 1]));

    let core = |choice: usize| (sorted[choice / 8], sorted[SAMPLE_SIZE - 1 - choice % 8] - sorted[choice / 8]);
    let cost = |choice: usize| bit_width(core(choice).1).max(least_width) as usize + choice / 8 + choice % 8;
    core((0..32).map(|choice| cost(choice) * 32 + choice).fold(usize::MAX, usize::min) % 32)
}

/// Whether most of the sample lies in one half of the span. If not, patches will not save a bit.
fn is_lopsided(offsets: &[u32; SAMPLE_SIZE], span: u32) -> bool {
    let in_half_from = |start: u32| count_in(offsets, |offset| offset.wrapping_sub(start) <= span / 2);
    in_half_from(0) >= MOST || in_half_from(0) <= SAMPLE_SIZE as u32 - MOST || in_half_from(span / 4) >= MOST
}
