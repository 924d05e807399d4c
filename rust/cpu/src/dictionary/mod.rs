//! Dictionaries of numbers and of strings.

mod distinct;
pub mod numbers;
mod string_keys;
pub mod string_reader;
pub mod strings;

pub use self::distinct::Distinct;

/// The longest sample by which a column with too many distinct values is given up on.
const MAX_SAMPLE_SIZE: usize = 512;

/// The bits that the codes of `entry_count` entries take each.
fn code_bits(entry_count: usize) -> usize {
    entry_count.next_power_of_two().trailing_zeros() as usize
}

/// A sample that shows whether a column can have as few as `entry_count` distinct values.
#[derive(Clone, Copy)]
struct Sample {
    size: usize,
    /// The distance between two of its values, times 2^16.
    stride: usize,
}

impl Sample {
    /// Among s samples of d equally likely values, about s * s / 2d repeat an earlier one: here 12.
    fn of(value_count: usize, entry_count: usize) -> Sample {
        let size = (5 * entry_count.isqrt()).min(value_count).clamp(1, MAX_SAMPLE_SIZE);
        Sample { size, stride: (value_count << 16) / size }
    }

    /// With a jitter, so that a period in the data does not hide in the stride.
    #[inline(always)]
    fn indexes(self) -> impl Iterator<Item = usize> {
        (0..self.size).map(move |index| ((32 * index + index * 13 % 32) * self.stride) >> (16 + 5))
    }
}
