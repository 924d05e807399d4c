//! The executor that is taken to write the shuffle. Its open streams share a part of its heap, as in `WindowBudget.java`.

use std::fmt;
use std::num::NonZeroUsize;

use bytesize::ByteSize;
use shufflepack_stream::LEAST_WINDOW_BYTES;

const HEAP_DIVISOR: u64 = 32;
const MOST_BUDGET_BYTES: u64 = 64 << 20;
/// Spark's default for `spark.shuffle.sort.bypassMergeThreshold`. Up to it, a task has all its streams open at once.
const BYPASS_PARTITIONS: usize = 200;

#[derive(Clone, Copy, clap::Args)]
pub struct Executor {
    /// The tasks that an executor runs at once; they share the codec's buffers
    #[arg(long = "executor-cores", value_name = "COUNT", default_value = "4")]
    pub cores: NonZeroUsize,
    /// An executor's heap, which limits those buffers
    #[arg(long = "executor-memory", value_name = "SIZE", default_value = "8GiB")]
    memory: ByteSize,
}

/// The longest windows that our codec can afford to gather of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Windows {
    pub first_bytes: usize,
    pub later_bytes: usize,
}

impl Executor {
    /// For a partition of `own_bytes`, in a task whose partitions have those uncompressed bytes.
    pub fn windows(&self, own_bytes: u64, partition_bytes: impl ExactSizeIterator<Item = u64> + Clone) -> Windows {
        let budget_bytes = (self.memory.as_u64() / HEAP_DIVISOR).min(MOST_BUDGET_BYTES) as usize;
        let share_among_those_over = |least_bytes: u64| {
            let streams_per_task = match partition_bytes.len() {
                ..=BYPASS_PARTITIONS => partition_bytes.clone().filter(|&bytes| bytes > least_bytes).count().max(1),
                _ => 1,
            };
            (budget_bytes / streams_per_task / self.cores.get()).checked_ilog2().map_or(0, |bits| 1 << bits)
        };
        let later_bytes = share_among_those_over(LEAST_WINDOW_BYTES as u64);
        // A stream first asks when only the longer ones have, and asks again once its buffer has doubled.
        let first_bytes = share_among_those_over(own_bytes.saturating_sub(1)).min(2 * LEAST_WINDOW_BYTES);
        Windows { first_bytes: first_bytes.max(later_bytes), later_bytes }
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Executor { cores, memory } = self;
        write!(formatter, "Assumed: executors of {cores} cores and {memory} (--executor-cores, --executor-memory).")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Executor {
        pub const SMALL: Executor = Executor { cores: NonZeroUsize::new(2).unwrap(), memory: ByteSize::gib(1) };
    }

    #[test]
    fn only_long_streams_that_are_open_together_share_the_budget() {
        let window =
            |partitions, bytes| Executor::SMALL.windows(bytes, std::iter::repeat_n(bytes, partitions)).later_bytes;
        assert_eq!(window(12, 5 << 20), 1 << 20);
        assert_eq!(window(12, 1000), 16 << 20);
        assert_eq!(window(201, 5 << 20), 16 << 20);
    }

    #[test]
    fn the_streams_that_grow_soonest_get_a_longer_first_window() {
        let windows =
            |own_bytes| Executor::SMALL.windows(own_bytes, (0..128u32).map(|index| 200_000 + u64::from(index)));
        assert_eq!(windows(200_127), Windows { first_bytes: 256 << 10, later_bytes: 128 << 10 });
        assert_eq!(windows(200_000), Windows { first_bytes: 128 << 10, later_bytes: 128 << 10 });
    }
}
