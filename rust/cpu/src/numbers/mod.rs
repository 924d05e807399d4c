//! Tiles of numbers. From the top down: values become numbers, numbers become codes, and codes are packed in planes.
//!
//! The choices are made as the kernels make them, from the same samples, so both reach about the same sizes.

pub mod decimals;
pub mod integers;
mod lane;
mod plane;
mod scale;
mod window;

use shufflepack_format::tile::{Numbers, TILE_VALUES};
use shufflepack_format::{Encodings, Result, ensure_intact};

use self::lane::Range;
use self::plane::PlaneCoder;
use self::scale::Scale;
use crate::Simd;
use crate::simd::{Codes, vectorised};
use crate::words::WordReader;

const SAMPLE_SIZE: usize = 32;

/// Indexes spread over `count` values with a jitter, so that a period in the data does not hide in the stride.
#[inline(always)]
fn sample_indexes(count: usize) -> [u16; SAMPLE_SIZE] {
    let place = |index: usize| (index * SAMPLE_SIZE + index * 13 % SAMPLE_SIZE) as u32;
    std::array::from_fn(|index| (place(index) * count as u32 / TILE_VALUES as u32) as u16)
}

/// A sample of `values`, of which there is at least one.
#[inline(always)]
fn sample_of<T: Copy>(values: &[T]) -> [T; SAMPLE_SIZE] {
    let indexes = sample_indexes(values.len());
    std::array::from_fn(|index| values[usize::from(indexes[index])])
}

/// How many of a sample pass a test.
#[inline(always)]
fn count_in(sample: &[u32; SAMPLE_SIZE], test: impl Fn(u32) -> bool) -> u32 {
    sample.iter().map(|&value| u32::from(test(value))).sum()
}

/// For each of a sample, to how many of the sample it stands in a relation. Comparing all pairs is a few hundred vector
/// instructions with no branch, which is several times faster than sorting.
#[inline(always)]
fn tally(sample: &[u32; SAMPLE_SIZE], relation: impl Fn(u32, u32) -> bool) -> [u32; SAMPLE_SIZE] {
    let mut counts = [0; SAMPLE_SIZE];
    // Hiding the length keeps this a loop. Unrolled, it would be vectorised along the wrong axis.
    for &other in std::hint::black_box(&sample[..]) {
        counts.iter_mut().zip(sample).for_each(|(count, &value)| *count += u32::from(relation(value, other)));
    }
    counts
}

/// The arrays through which a tile passes.
pub struct Workspace {
    simd: Simd,
    allowed: Encodings,
    /// Numbers that fit 32 bits, and the low halves of any codes.
    low: Codes,
    high: Codes,
    /// Numbers that do not fit 32 bits.
    wide: [u64; TILE_VALUES],
    planes: PlaneCoder,
}

impl Workspace {
    pub fn new(simd: Simd, allowed: Encodings) -> Workspace {
        Workspace { simd, allowed, low: [0; _], high: [0; _], wide: [0; _], planes: PlaneCoder::new(simd, allowed) }
    }

    pub fn simd(&self) -> Simd {
        self.simd
    }

    /// Appends a plane of dictionary codes.
    pub fn encode_codes(&mut self, codes: &[u16], output: &mut Vec<u8>) {
        vectorised!(self.simd, self.low.iter_mut().zip(codes).for_each(|(low, &code)| *low = code.into()));
        let range = Range::of(self.simd, &self.low[..codes.len()]);
        self.planes.encode(&mut self.low, codes.len(), range, output);
    }

    /// Reads a plane of `count` codes into a dictionary of `entry_count` entries.
    pub fn decode_codes(&mut self, reader: &mut WordReader, count: usize, entry_count: u16) -> Result<&[u32]> {
        self.planes.decode(reader, &mut self.low, count)?;
        let largest = vectorised!(self.simd, self.low[..count].iter().fold(0, |largest, &code| code.max(largest)));
        ensure_intact!(largest < entry_count.into(), "the dictionary has no entry {largest}");
        Ok(&self.low[..count])
    }

    /// Encodes numbers that are known to fit 32 bits.
    #[inline(always)]
    fn encode_narrow(&mut self, numbers: impl ExactSizeIterator<Item = i32>, output: &mut Vec<u8>) -> Numbers {
        let count = numbers.len();
        vectorised!(self.simd, self.low.iter_mut().zip(numbers).for_each(|(low, number)| *low = number as u32));
        self.encode_low(count, output)
    }

    /// Encodes any numbers, by the faster narrow path if they fit it.
    #[inline(always)]
    fn encode(&mut self, numbers: impl ExactSizeIterator<Item = i64>, output: &mut Vec<u8>) -> Numbers {
        let count = numbers.len();
        vectorised!(self.simd, self.wide.iter_mut().zip(numbers).for_each(|(wide, number)| *wide = number as u64));
        self.encode_wide(count, output)
    }

    fn encode_low(&mut self, count: usize, output: &mut Vec<u8>) -> Numbers {
        let (scale, codes) = scale::to_codes(self.simd, self.allowed, &mut self.low[..count]);
        let numbers = scale.write(false, output);
        self.planes.encode(&mut self.low, count, codes, output);
        numbers
    }

    fn encode_wide(&mut self, count: usize, output: &mut Vec<u8>) -> Numbers {
        if self.split_wide(count) {
            return self.encode_low(count, output);
        }
        let (scale, codes) = scale::to_codes(self.simd, self.allowed, &mut self.wide[..count]);
        let two_planes = !self.split_wide(count);
        let numbers = scale.write(two_planes, output);
        if two_planes {
            let halves = self.high.iter_mut().zip(&self.wide[..count]);
            vectorised!(self.simd, halves.for_each(|(high, wide)| *high = (wide >> 32) as u32));
            for plane in [&mut self.low, &mut self.high] {
                let range = Range::of(self.simd, &plane[..count]);
                self.planes.encode(plane, count, range, output);
            }
        } else {
            self.planes.encode(&mut self.low, count, Range { min: 0, max: codes.max as u32 }, output);
        }
        numbers
    }

    /// Copies the low halves of the wide numbers, and returns whether that is all of them.
    fn split_wide(&mut self, count: usize) -> bool {
        let past_32_bits = |past: u64, (low, &wide): (&mut u32, &u64)| {
            *low = wide as u32;
            past | wide.wrapping_add(1 << 31)
        };
        vectorised!(self.simd, self.low.iter_mut().zip(&self.wide[..count]).fold(0, past_32_bits)) >> 32 == 0
    }

    /// Decodes one number for each of `values`, and has `store` turn it into that value's bytes.
    #[inline(always)]
    fn decode<const N: usize>(
        &mut self,
        reader: &mut WordReader,
        numbers: Numbers,
        values: &mut [u8],
        store: impl Fn(u64, &mut [u8; N]),
    ) -> Result<()> {
        let values = values.as_chunks_mut().0;
        let scale = Scale::read(reader, numbers)?;
        self.planes.decode(reader, &mut self.low, values.len())?;
        if numbers.two_planes {
            self.planes.decode(reader, &mut self.high, values.len())?;
        }
        let (lows, highs) = (values.iter_mut().zip(&self.low), &self.high);
        vectorised!(self.simd, {
            if numbers.two_planes {
                let code = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
                lows.zip(highs).for_each(|((value, &low), &high)| store(scale.apply(code(low, high)), value));
            } else if numbers.scale_words > 0 {
                lows.for_each(|(value, &low)| store(scale.apply(low as i32 as u64), value));
            } else {
                lows.for_each(|(value, &low)| store(low as i32 as u64, value));
            }
        });
        Ok(())
    }
}
