use std::time::Instant;

use anyhow::Result;
use shufflepack_cuda::{Codec, CompressPlan, DecompressPlan, DeviceBuffer, DeviceSliceMut, Transfer};
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Format, Layout};

use super::clock::Clock;
use super::pool::Pool;
use super::resident::{Resident, STREAM};
use crate::trial::{Call, Trial};

/// Whole calls by the host's clock: from the packed metadata until the outputs are written.
pub struct Ours<'a> {
    resident: Resident<'a>,
    format: Format,
    runner: PlanRunner<'a>,
    pools: Vec<Pool<'a>>,
}

impl<'a> Ours<'a> {
    pub fn new(resident: Resident<'a>, format: Format) -> Result<Self> {
        let Resident { gpu, workload, .. } = resident;
        let mut worst_cases = Vec::new();
        for (range, metadata) in workload.ranges(0).zip(&workload.metadata) {
            worst_cases.push(format.max_compressed_bytes(&Layout::from_metadata(metadata, range.len() as u64)?));
        }
        let runner = PlanRunner { clock: Clock::new(gpu)?, scratch: gpu.allocate(0)? };
        Ok(Ours { pools: Pool::for_each_copy(&resident, worst_cases)?, resident, format, runner })
    }
}

impl Trial for Ours<'_> {
    fn compress(&mut self, copy: usize) -> Result<Call> {
        let metadata = self.resident.workload.metadata.iter().map(Vec::as_slice);
        let tables: Vec<_> =
            self.resident.inputs(self.resident.workload.ranges(copy))?.into_iter().zip(metadata).collect();
        let start = Instant::now();
        let plan = CompressPlan::from_metadata(&tables, self.format)?.of_partitions();
        self.runner.run(start, plan.scratch_bytes(), |scratch| {
            let encoded = Codec::current()?.compress(plan, scratch, STREAM)?;
            let mut outputs = self.pools[copy].take(encoded.lengths().iter().copied())?;
            Ok(encoded.write_to(&mut outputs)?)
        })
    }

    fn decompress(&mut self, copy: usize) -> Result<Call> {
        let inputs = self.pools[copy].taken()?;
        let start = Instant::now();
        let outputs = self.resident.outputs(self.resident.workload.ranges(copy))?;
        let transfers = inputs.into_iter().zip(outputs).map(|(input, output)| Transfer { input, output });
        let plan = DecompressPlan::new(transfers, ChunkSize::default())?;
        self.runner.run(
            start,
            plan.scratch_bytes(),
            |scratch| Ok(Codec::current()?.decompress(&plan, scratch, STREAM)?),
        )
    }

    fn compressed_bytes(&self) -> u64 {
        self.pools[0].taken_bytes()
    }

    fn into_restored(self: Box<Self>) -> Result<Vec<u8>> {
        self.resident.download_restored()
    }
}

/// Lends scratch to a plan's work, and times it.
struct PlanRunner<'a> {
    clock: Clock<'a>,
    /// Grows during the warm-up, and so costs the timed calls nothing.
    scratch: DeviceBuffer<'a>,
}

impl PlanRunner<'_> {
    /// Finishes a call whose planning began at `start`, and has just ended.
    fn run(
        &mut self,
        start: Instant,
        scratch_bytes: u64,
        work: impl FnOnce(DeviceSliceMut) -> Result<()>,
    ) -> Result<Call> {
        let host_time = Some(start.elapsed());
        let scratch = self.scratch.at_least(scratch_bytes)?;
        let stream_time = Some(self.clock.time(|| work(scratch))?);
        Ok(Call { time: start.elapsed(), host_time, stream_time, scratch_bytes: Some(scratch_bytes) })
    }
}
