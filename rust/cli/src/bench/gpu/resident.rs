use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use shufflepack_cuda::{DeviceBuffer, DeviceSlice, Event, Gpu, Stream};

use crate::bench::workload::{BUFFER_ALIGNMENT, Workload};

/// The stream of all the benchmark's work.
pub const STREAM: Stream = Stream::PER_THREAD;

/// A workload in device memory, with room to restore it and a clock.
pub struct Resident<'a> {
    pub gpu: &'a Gpu,
    pub workload: &'a Workload,
    originals: DeviceBuffer<'a>,
    restored: DeviceBuffer<'a>,
    start: Event<'a>,
    end: Event<'a>,
}

impl<'a> Resident<'a> {
    pub fn new(gpu: &'a Gpu, workload: &'a Workload) -> Result<Self> {
        let (originals, restored) = (gpu.upload(workload.memory())?, gpu.upload(&workload.blank_memory())?);
        STREAM.wait()?;
        Ok(Resident { gpu, workload, originals, restored, start: gpu.event()?, end: gpu.event()? })
    }

    /// The tables of a copy.
    pub fn inputs(&self, copy: usize) -> Vec<DeviceSlice<'_>> {
        self.workload.ranges(copy).map(|range| part(&self.originals, range)).collect()
    }

    /// Where to restore them.
    pub fn outputs(&self, copy: usize) -> Vec<DeviceSlice<'_>> {
        self.workload.ranges(copy).map(|range| part(&self.restored, range)).collect()
    }

    /// All the tables of a copy, with the gaps between them.
    pub fn whole_input(&self, copy: usize) -> DeviceSlice<'_> {
        part(&self.originals, self.workload.span(copy))
    }

    pub fn whole_output(&self, copy: usize) -> DeviceSlice<'_> {
        part(&self.restored, self.workload.span(copy))
    }

    pub fn download_restored(&self) -> Result<Cow<'static, [u8]>> {
        Ok(self.restored.download()?.into())
    }

    /// A buffer for each copy, from which [`carve`] can take `lengths`.
    pub fn allocate_pools(&self, lengths: impl Iterator<Item = u64>) -> Result<Vec<DeviceBuffer<'a>>> {
        let bytes = lengths.map(|length| length.next_multiple_of(BUFFER_ALIGNMENT)).sum();
        (0..self.workload.copies()).map(|_| Ok(self.gpu.allocate(bytes)?)).collect()
    }

    /// Waits for the work that `queue` puts on the stream, and returns how long it took by the GPU's clock.
    pub fn time(&self, queue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.start.record(STREAM)?;
        queue()?;
        self.end.record(STREAM)?;
        Ok(self.end.since(&self.start)?)
    }
}

fn part<'m>(memory: &'m DeviceBuffer, range: Range<usize>) -> DeviceSlice<'m> {
    memory.slice().part(range.start as u64, range.len() as u64).expect("the memory is as long as the workload's")
}

/// Takes aligned buffers from the start of `pool`, as a pool allocator would hand them out.
pub fn carve<'p>(pool: &'p DeviceBuffer, lengths: impl IntoIterator<Item = u64>) -> Result<Vec<DeviceSlice<'p>>> {
    let mut end = 0u64;
    let take = |length| {
        let start = end.next_multiple_of(BUFFER_ALIGNMENT);
        end = start + length;
        Ok(pool.slice().part(start, length)?)
    };
    lengths.into_iter().map(take).collect()
}
