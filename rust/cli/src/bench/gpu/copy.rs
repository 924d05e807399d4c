use std::borrow::Cow;

use anyhow::Result;
use shufflepack_cuda::{DeviceBuffer, DeviceSlice};

use super::resident::Resident;
use crate::bench::trial::{Call, Trial};

/// Copies a whole batch in one call each way: the speed of the GPU's memory.
pub struct PlainCopy<'a> {
    resident: Resident<'a>,
    copies: Vec<DeviceBuffer<'a>>,
}

impl<'a> PlainCopy<'a> {
    pub fn new(resident: Resident<'a>) -> Result<Self> {
        let copies = resident.allocate_pools([resident.whole_input(0).bytes()].into_iter())?;
        Ok(PlainCopy { resident, copies })
    }

    fn copy(&self, source: DeviceSlice, target: DeviceSlice) -> Result<Call> {
        let time = self.resident.time(|| Ok(self.resident.gpu.copy(source, target)?))?;
        Ok(Call { time, stream_time: Some(time), ..Call::default() })
    }
}

impl Trial for PlainCopy<'_> {
    fn compress(&mut self, copy: usize) -> Result<Call> {
        self.copy(self.resident.whole_input(copy), self.copies[copy].slice())
    }

    fn decompress(&mut self, copy: usize) -> Result<Call> {
        self.copy(self.copies[copy].slice(), self.resident.whole_output(copy))
    }

    fn compressed_bytes(&self) -> u64 {
        self.resident.workload.bytes()
    }

    fn restored(&self) -> Result<Cow<'_, [u8]>> {
        self.resident.download_restored()
    }
}
