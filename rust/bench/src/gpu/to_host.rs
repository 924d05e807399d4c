//! RAPIDS' default shuffle: a batch of Kudo records leaves the GPU for pinned host memory, and comes back.

use std::time::Instant;

use anyhow::Result;
use shufflepack_cuda::{Codec, DeviceBuffer, Gpu, OpenPlan, PinnedBuffer, WAVE_BYTES};

use super::clock::Clock;
use super::resident::STREAM;
use crate::trial::{Call, Trial};
use crate::workload::Workload;

/// Copies the records as they are, which is what RAPIDS does alone.
pub struct Plain<'a> {
    gpu: &'a Gpu,
    workload: &'a Workload,
    clock: Clock<'a>,
    /// The records, back to back.
    originals: DeviceBuffer<'a>,
    offsets: Vec<u64>,
    host: PinnedBuffer,
    restored: DeviceBuffer<'a>,
}

impl<'a> Plain<'a> {
    pub fn new(gpu: &'a Gpu, workload: &'a Workload) -> Result<Self> {
        let (mut records, mut offsets) = (Vec::new(), vec![0]);
        for range in workload.ranges(0) {
            records.extend_from_slice(&workload.memory[range]);
            offsets.push(records.len() as u64);
        }
        let (originals, host) = (gpu.upload(&records)?, gpu.allocate_pinned(records.len())?);
        records.iter_mut().for_each(|byte| *byte = !*byte);
        Ok(Plain { gpu, workload, clock: Clock::new(gpu)?, originals, offsets, host, restored: gpu.upload(&records)? })
    }
}

/// Times `work` by the host's clock and by the GPU's.
fn timed(clock: &Clock, work: impl FnOnce() -> Result<()>) -> Result<Call> {
    let start = Instant::now();
    let stream_time = Some(clock.time(work)?);
    Ok(Call { time: start.elapsed(), stream_time, ..Call::default() })
}

impl Trial for Plain<'_> {
    fn compress(&mut self, _: usize) -> Result<Call> {
        timed(&self.clock, || Ok(STREAM.download_to(self.originals.slice(), &mut self.host)?))
    }

    fn decompress(&mut self, _: usize) -> Result<Call> {
        timed(&self.clock, || Ok(STREAM.upload(&self.host, self.restored.slice_mut())?))
    }

    fn compressed_bytes(&self) -> u64 {
        self.workload.bytes()
    }

    fn into_restored(self: Box<Self>) -> Result<Vec<u8>> {
        let (records, mut memory) = (self.restored.download()?, self.workload.blank_memory());
        for (range, &start) in self.workload.ranges(0).zip(&self.offsets) {
            memory[range.clone()].copy_from_slice(&records[start as usize..][..range.len()]);
        }
        Ok(memory)
    }
}

/// Seals the records on the GPU and copies the envelopes.
pub struct Sealed<'a> {
    plain: Plain<'a>,
    /// Where the records are sealed, and where the envelopes come back to.
    buffer: DeviceBuffer<'a>,
    sealed_offsets: Vec<u64>,
    /// Grows during the warm-up, and so costs the timed calls nothing.
    scratch: DeviceBuffer<'a>,
}

impl<'a> Sealed<'a> {
    pub fn new(plain: Plain<'a>) -> Result<Self> {
        let (buffer, scratch) = (plain.gpu.allocate(plain.workload.bytes())?, plain.gpu.allocate(0)?);
        Ok(Sealed { plain, buffer, sealed_offsets: Vec::new(), scratch })
    }
}

impl Trial for Sealed<'_> {
    fn compress(&mut self, _: usize) -> Result<Call> {
        let Plain { gpu, workload, clock, originals, offsets, host, .. } = &mut self.plain;
        gpu.copy(originals.slice(), self.buffer.slice_mut())?;
        STREAM.wait()?;
        let mut scratch_bytes = 0;
        let call = timed(clock, || {
            let codec = Codec::current()?;
            let plan = codec.plan_seal(self.buffer.slice_mut(), offsets, &workload.kudo_schema, WAVE_BYTES, STREAM)?;
            scratch_bytes = plan.scratch_bytes();
            self.sealed_offsets = codec.seal(plan, self.scratch.at_least(scratch_bytes)?, STREAM)?;
            let sealed_bytes = self.sealed_offsets[offsets.len() - 1];
            Ok(STREAM.download_to(self.buffer.slice().part(0, sealed_bytes)?, host)?)
        })?;
        Ok(Call { scratch_bytes: Some(scratch_bytes), ..call })
    }

    fn decompress(&mut self, _: usize) -> Result<Call> {
        let envelopes = &self.plain.host[..self.compressed_bytes() as usize];
        let mut scratch_bytes = 0;
        let call = timed(&self.plain.clock, || {
            STREAM.upload(envelopes, self.buffer.slice_mut())?;
            let output = self.plain.restored.slice_mut();
            let plan = OpenPlan::new(envelopes, &self.sealed_offsets, self.buffer.slice(), output)?;
            scratch_bytes = plan.scratch_bytes();
            Ok(Codec::current()?.open(&plan, self.scratch.at_least(scratch_bytes)?, STREAM)?)
        })?;
        Ok(Call { scratch_bytes: Some(scratch_bytes), ..call })
    }

    fn compressed_bytes(&self) -> u64 {
        self.sealed_offsets.last().copied().unwrap_or(0)
    }

    fn into_restored(self: Box<Self>) -> Result<Vec<u8>> {
        Box::new(self.plain).into_restored()
    }
}

/// Copies the plain records, and gives them to one of Spark's codecs on one core.
pub struct ThenOnOneCore<'a> {
    pub copy: Plain<'a>,
    pub codec: Box<dyn Trial + 'a>,
}

impl Trial for ThenOnOneCore<'_> {
    fn compress(&mut self, copy: usize) -> Result<Call> {
        Ok(Call { time: self.copy.compress(copy)?.time + self.codec.compress(copy)?.time, ..Call::default() })
    }

    fn decompress(&mut self, copy: usize) -> Result<Call> {
        Ok(Call { time: self.codec.decompress(copy)?.time + self.copy.decompress(copy)?.time, ..Call::default() })
    }

    fn compressed_bytes(&self) -> u64 {
        self.codec.compressed_bytes()
    }

    fn into_restored(self: Box<Self>) -> Result<Vec<u8>> {
        self.codec.into_restored()
    }
}
