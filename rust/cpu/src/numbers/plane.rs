//! A plane of codes: which are kept, whether as differences, and their packed bits and patches.

use shufflepack_format::plane::{PATCH_INDEX_BITS, PlaneHeader, Selection};
use shufflepack_format::tile::TILE_VALUES;
use shufflepack_format::{Encodings, Result, ensure_intact};

use super::lane::{Range, bit_width};
use super::window::{MOST, Window};
use super::{SAMPLE_SIZE, count_in, sample_indexes, tally};
use crate::Simd;
use crate::simd::{Codes, GROUP, Marks, PACK_SLACK_BYTES, clear_marks_past, low_bits, marked, vectorised};
use crate::words::{WordReader, WordWriter};

/// Sampled codes, and their differences from the ones before them.
struct Sample {
    codes: [u32; SAMPLE_SIZE],
    differences: [u32; SAMPLE_SIZE],
}

impl Sample {
    /// `count` must be at least 2.
    fn of(simd: Simd, codes: &Codes, count: usize) -> Sample {
        vectorised!(simd, {
            let mut sample = Sample { codes: [0; _], differences: [0; _] };
            for (place, index) in sample_indexes(count).into_iter().enumerate() {
                let before = usize::from(index.saturating_sub(1)) % TILE_VALUES;
                sample.codes[place] = codes[before + 1];
                sample.differences[place] = codes[before + 1].wrapping_sub(codes[before]);
            }
            sample
        })
    }

    /// Whether most differences are small beside the span of the codes.
    fn is_smooth(&self, range: Range<u32>) -> bool {
        let eighth = range.span() / 8;
        count_in(&self.differences, |difference| difference.wrapping_add(eighth) <= 2 * eighth) >= MOST
    }

    /// How often the commonest code occurs, and that code.
    fn commonest(&self, simd: Simd) -> (u32, u32) {
        vectorised!(simd, {
            let occurrences = tally(&self.codes, |code, other| code == other);
            let ranked =
                occurrences.iter().zip(0..).map(|(occurrences, place)| occurrences * SAMPLE_SIZE as u32 + place);
            let best = ranked.fold(0, u32::max);
            (best / SAMPLE_SIZE as u32, self.codes[best as usize % SAMPLE_SIZE])
        })
    }
}

/// What the first code is taken to follow, so that its difference is the second's and widens no range.
fn code_before_first(codes: &Codes) -> u32 {
    codes[0].wrapping_mul(2).wrapping_sub(codes[1])
}

/// The codes that are kept, where not all are.
struct Kept {
    marks: Marks,
    count: usize,
    /// What the others are, unless they repeat the code before them.
    fill: Option<u32>,
}

pub struct PlaneCoder {
    simd: Simd,
    allowed: Encodings,
    /// The differences while encoding, and the kept codes while decoding.
    spare: Codes,
}

impl PlaneCoder {
    pub fn new(simd: Simd, allowed: Encodings) -> PlaneCoder {
        PlaneCoder { simd, allowed, spare: [0; _] }
    }

    /// Encodes the first `count` of `codes`, which lie in `range`, and leaves them in disorder.
    pub fn encode(&mut self, codes: &mut Codes, count: usize, mut range: Range<u32>, output: &mut Vec<u8>) {
        let simd = self.simd;
        let sample_in =
            |codes: &Codes, count, range: Range<u32>| (range.span() > 0).then(|| Sample::of(simd, codes, count));
        let mut sample = sample_in(codes, count, range);
        let kept = sample.as_ref().and_then(|sample| self.select(codes, count, bit_width(range.span()), sample));
        let kept_count = kept.as_ref().map_or(count, |kept| kept.count);
        if let Some(kept) = &kept {
            simd.compact(codes, &kept.marks[..count.div_ceil(GROUP)]);
            range = Range::of(simd, &codes[..kept_count]);
            sample = sample_in(codes, kept_count, range);
        }
        let (window, delta) = match &sample {
            Some(sample) => self.choose_packing(codes, kept_count, range, sample),
            None => (Window::around(range), false),
        };

        let header = PlaneHeader {
            width_bits: window.width_bits,
            selection: kept
                .as_ref()
                .map_or(Selection::All, |kept| kept.fill.map_or(Selection::Runs, |_| Selection::Sparse)),
            delta,
            patch_count: window.patch_count as u8,
            short_reference: PlaneHeader::shorten(window.reference as i32),
        };
        output.put_word(header.to_word());
        let long_reference = header.short_reference.is_none().then_some(window.reference);
        let fields =
            [long_reference, delta.then(|| code_before_first(codes)), kept.as_ref().and_then(|kept| kept.fill)];
        fields.into_iter().flatten().for_each(|word| output.put_word(word));
        if let Some(kept) = &kept {
            output.put_padded(&kept.marks[..count.div_ceil(GROUP)]);
        }
        write_residuals(simd, if delta { &mut self.spare } else { codes }, kept_count, window, output);
    }

    /// Leaves out repeats, or the commonest code, if that saves more than the bitmap's one bit a code.
    fn select(&mut self, codes: &Codes, count: usize, width_bits: u32, sample: &Sample) -> Option<Kept> {
        let simd = self.simd;
        // A code that fills much of a plane shows twice in some few neighbouring samples, which is quicker to see.
        let recurs =
            |gap: usize| sample.codes.iter().zip(&sample.codes[gap..]).fold(false, |any, (a, b)| any | (a == b));
        let may_be_sparse = vectorised!(simd, recurs(1) | recurs(2) | recurs(3));
        let (occurrences, fill) = if may_be_sparse { sample.commonest(simd) } else { (1, 0) };
        let repeats = count_in(&sample.differences, |difference| difference == 0);
        if repeats.max(occurrences - 1) * width_bits < SAMPLE_SIZE as u32 {
            return None;
        }

        let difference_bits = bit_width(self.take_differences(codes, count).span());
        let mut starts = simd.mark_outside(&self.spare, count, 0, 0);
        starts[0] |= 1;
        let kept = |marks, fill| Kept { count: simd.count_marks(&marks), marks, fill };
        let (runs, sparse) = (kept(starts, None), kept(simd.mark_outside(codes, count, fill, 0), Some(fill)));
        let choices = [(runs, Encodings::RUNS), (sparse, Encodings::SPARSE)];
        let best = choices
            .into_iter()
            .filter(|(_, encoding)| self.allowed.has(*encoding))
            .min_by_key(|(kept, _)| kept.count)?
            .0;

        // Where differences are narrow a kept code is cheap, and where few are left patches beat a bitmap.
        let difference_bits = if self.allowed.has(Encodings::DELTA) { difference_bits } else { 32 };
        let code_bits = width_bits.min(difference_bits) as usize;
        let can_patch = difference_bits <= 21 && self.allowed.has(Encodings::PATCHES);
        let patched_bits = if can_patch { 32 * best.count } else { usize::MAX };
        (count + 32 + best.count * code_bits < patched_bits.min(count * code_bits)).then_some(best)
    }

    /// Returns the window, and whether it is that of the differences.
    fn choose_packing(&mut self, codes: &Codes, count: usize, range: Range<u32>, sample: &Sample) -> (Window, bool) {
        let (simd, can_patch) = (self.simd, self.allowed.has(Encodings::PATCHES));
        let choose = |codes: &Codes, range, sample| {
            if can_patch { Window::choose(simd, codes, count, range, sample) } else { Window::around(range) }
        };
        let of_codes = choose(codes, range, sample.codes);
        if self.allowed.has(Encodings::DELTA) && sample.is_smooth(range) {
            let range = self.take_differences(codes, count);
            let of_differences = choose(&self.spare, range, sample.differences);
            if of_differences.packed_bits(count) + 32 < of_codes.packed_bits(count) {
                return (of_differences, true);
            }
        }
        (of_codes, false)
    }

    fn take_differences(&mut self, codes: &Codes, count: usize) -> Range<u32> {
        let pairs = self.spare[1..count].iter_mut().zip(codes[1..].iter().zip(codes));
        vectorised!(self.simd, pairs.for_each(|(difference, (code, before))| *difference = code.wrapping_sub(*before)));
        self.spare[0] = self.spare[1];
        Range::of(self.simd, &self.spare[..count])
    }

    /// Decodes a plane of `count` codes.
    pub fn decode(&mut self, reader: &mut WordReader, codes: &mut Codes, count: usize) -> Result<()> {
        let header = PlaneHeader::parse(reader.word()?)?;
        let reference = header.short_reference.map_or_else(|| reader.word(), |short| Ok(short as u32))?;
        let before_first = header.delta.then(|| reader.word()).transpose()?;
        let fill = (header.selection == Selection::Sparse).then(|| reader.word()).transpose()?;
        if header.selection == Selection::All {
            return read_kept(self.simd, reader, header, reference, before_first, codes, count);
        }

        let (mut marks, mark_bytes): (Marks, _) = ([0; _], count.div_ceil(GROUP));
        marks[..mark_bytes].copy_from_slice(reader.padded(mark_bytes)?);
        clear_marks_past(&mut marks, count);
        ensure_intact!(fill.is_some() || marks[0] & 1 != 0, "the first code starts no run");
        read_kept(self.simd, reader, header, reference, before_first, &mut self.spare, self.simd.count_marks(&marks))?;
        self.simd.expand(&self.spare, &marks[..mark_bytes], fill, codes);
        Ok(())
    }
}

fn write_residuals(simd: Simd, codes: &mut Codes, count: usize, window: Window, output: &mut Vec<u8>) {
    let Window { reference, width_bits, patch_count } = window;
    let (start, group_count) = (output.len(), count.div_ceil(GROUP));
    codes[count..group_count * GROUP].fill(reference);
    output.resize(start + group_count * width_bits as usize + PACK_SLACK_BYTES, 0);
    if width_bits > 0 {
        simd.pack(&codes.as_chunks().0[..group_count], reference, width_bits, &mut output[start..]);
    }
    output.truncate(start + 4 * (count * width_bits as usize).div_ceil(32));
    if patch_count > 0 {
        for index in marked(&window.outliers(simd, codes, count)) {
            let missing_bits = codes[index].wrapping_sub(reference) as i32 >> width_bits;
            output.put_word(index as u32 | (missing_bits as u32) << PATCH_INDEX_BITS);
        }
    }
}

fn read_kept(
    simd: Simd,
    reader: &mut WordReader,
    header: PlaneHeader,
    reference: u32,
    before_first: Option<u32>,
    codes: &mut Codes,
    count: usize,
) -> Result<()> {
    let (width_bits, group_count) = (header.width_bits, count.div_ceil(GROUP));
    // With the rest of the tile at hand, fewer loads need padding. What they bring in lands past the last code.
    let packed = reader.0;
    reader.padded((count * width_bits as usize).div_ceil(8))?;
    match width_bits {
        0 => codes[..count].fill(reference),
        _ => simd.unpack(packed, reference, width_bits, &mut codes.as_chunks_mut().0[..group_count]),
    }

    let mut least_index = 0;
    for patch in reader.words(header.patch_count.into())?.iter().map(|&patch| u32::from_le_bytes(patch)) {
        let index = (patch & low_bits(PATCH_INDEX_BITS)) as usize;
        ensure_intact!((least_index..count).contains(&index), "a patch for code {index} is out of order");
        codes[index] = codes[index].wrapping_add(((patch as i32 >> PATCH_INDEX_BITS) as u32) << width_bits);
        least_index = index + 1;
    }
    if let Some(before_first) = before_first {
        simd.running_sum(before_first, &mut codes.as_chunks_mut().0[..group_count]);
    }
    Ok(())
}
