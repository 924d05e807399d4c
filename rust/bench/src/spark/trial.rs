use std::time::Instant;

use anyhow::{Result, bail, ensure};

use super::codecs::{Enough, Ours, SparkLz4, SparkZstd, StreamCodec};
use crate::codec::Codec;
use crate::trial::{Call, Trial};
use crate::workload::Workload;

/// For a workload of streams, on one core.
pub fn prepare(codec: Codec, workload: &Workload) -> Result<Box<dyn Trial + '_>> {
    let codec: Box<dyn StreamCodec> = match codec {
        Codec::Shufflepack => Box::new(Ours::new()),
        Codec::Liblz4 => Box::new(SparkLz4::new()),
        Codec::Zstd1 => Box::new(SparkZstd { level: 1 }),
        Codec::Zstd3 => Box::new(SparkZstd { level: 3 }),
        _ => bail!("it is no codec of Spark's"),
    };
    Ok(Box::new(StreamTrial { codec, workload, compressed: Vec::new(), restored: Vec::new() }))
}

struct StreamTrial<'a> {
    codec: Box<dyn StreamCodec>,
    workload: &'a Workload,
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
        self.compressed.len() as u64
    }

    fn into_restored(self: Box<Self>) -> Result<Vec<u8>> {
        Ok(self.restored)
    }
}
