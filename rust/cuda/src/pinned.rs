//! Pinned host memory, for programs that have no pool of their own.

use std::ops::{Deref, DerefMut};

use shufflepack_format::Result;

use crate::scratch::{Region, ScratchPlan};
use crate::staging::Staging;
use crate::{Codec, Gpu};

/// Host memory that copies cross the bus to at its full speed. Once dropped it is kept for reuse, and never freed.
#[derive(Debug)]
pub struct PinnedBuffer {
    staging: Staging,
    region: Region,
}

impl Gpu {
    /// Takes `bytes` of pinned memory, which are zeros at first.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<PinnedBuffer> {
        self.context.require_current()?;
        let mut plan = ScratchPlan::default();
        let region = plan.reserve::<u8>(bytes as u64);
        let mut buffer = PinnedBuffer { staging: Codec::current()?.staging(&plan)?, region };
        buffer.fill(0);
        Ok(buffer)
    }
}

impl Deref for PinnedBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.staging.array(self.region)
    }
}

impl DerefMut for PinnedBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.staging.array_mut(self.region)
    }
}
