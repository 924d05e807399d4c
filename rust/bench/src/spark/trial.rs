use std::time::Instant;

use anyhow::{Result, bail, ensure};

use super::codecs::{Enough, Ours, SparkLz4, SparkZstd, StreamCodec};
use crate::codec::Codec;
use crate::trial::{Call, Trial};
use crate::workload::Workload;

/// After this much input, the size is measured as if by another thread.
const THREAD_BYTES: usize = 8 << 20;

/// For a workload of streams, on one core.
pub fn prepare(codec: Codec, workload: &Workload) -> Result<Box<dyn Trial + '_>> {
    let expected_bytes = (codec == Codec::Shufflepack).then(|| bytes_by_many_threads(workload)).transpose()?;
    let codec: Box<dyn StreamCodec> = match codec {
        Codec::Shufflepack => Box::new(Ours::new()),
        Codec::Liblz4 => Box::new(SparkLz4::new()),
        Codec::Zstd1 => Box::new(SparkZstd { level: 1 }),
        Codec::Zstd3 => Box::new(SparkZstd { level: 3 }),
        _ => bail!("it is no codec of Spark's"),
    };
    Ok(Box::new(StreamTrial { codec, workload, expected_bytes, compressed: Vec::new(), restored: Vec::new() }))
}

/// An encoder keeps to what it chose for one block, and on short ones chance can move that by a tenth of the bytes. A job
/// has many threads' choices, while the timed passes have one.
fn bytes_by_many_threads(workload: &Workload) -> Result<u64> {
    let mut ours = Ours::new();
    let mut thread_start = 0;
    let mut compressed = Vec::new();
    for (range, &windows) in workload.ranges(0).zip(&workload.windows) {
        if range.start >= thread_start + THREAD_BYTES {
            (ours, thread_start) = (Ours::new(), range.start);
        }
        ours.compress(&workload.memory[range], windows, &mut compressed)?;
    }
    Ok(compressed.len() as u64)
}

struct StreamTrial<'a> {
    codec: Box<dyn StreamCodec>,
    workload: &'a Workload,
    /// What a job would write, where one pass does not tell.
    expected_bytes: Option<u64>,
    /// All the streams, back to back.
    compressed: Vec<u8>,
    restored: Vec<u8>,
}

impl Trial for StreamTrial<'_> {
    fn compress(&mut self, copy: usize) -> Result<Call> {
        self.compressed.clear();
        let start = Instant::now();
        for (range, &windows) in self.workload.ranges(copy).zip(&self.workload.windows) {
            self.codec.compress(&self.workload.memory[range], windows, &mut self.compressed)?;
        }
        Ok(Call { time: start.elapsed(), ..Call::default() })
    }

    fn decompress(&mut self, copy: usize) -> Result<Call> {
        self.restored.clear();
        let mut input = self.compressed.as_slice();
        let start = Instant::now();
        for range in self.workload.ranges(copy) {
            self.restored.resize(range.start, 0);
            self.codec.decompress(&mut input, &mut self.restored, Enough::NEVER)?;
            ensure!(self.restored.len() == range.end, "a stream came back with another length");
        }
        Ok(Call { time: start.elapsed(), ..Call::default() })
    }

    fn compressed_bytes(&self) -> u64 {
        self.expected_bytes.unwrap_or(self.compressed.len() as u64)
    }

    fn into_restored(self: Box<Self>) -> Result<Vec<u8>> {
        Ok(self.restored)
    }
}
