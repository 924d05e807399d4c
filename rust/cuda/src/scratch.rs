//! Divides the caller's scratch memory, or a staging buffer, among the arrays that the kernels use.

use std::ops::Range;

use shufflepack_format::{Error, Result};

use crate::DeviceSliceMut;

const ALIGNMENT: u64 = 16;

/// An array's place in scratch, or in a staging buffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Region {
    offset: u64,
    bytes: u64,
}

impl Region {
    pub fn bytes(self) -> u64 {
        self.bytes
    }

    pub fn range(self) -> Range<usize> {
        self.offset as usize..(self.offset + self.bytes) as usize
    }

    /// The region from this one to the end of `last`, so that one copy can carry all between.
    pub fn through(self, last: Region) -> Region {
        Region { offset: self.offset, bytes: last.offset + last.bytes - self.offset }
    }
}

/// Hands out regions one after another, before there is any memory.
#[derive(Debug, Default)]
pub struct ScratchPlan {
    used: u64,
}

impl ScratchPlan {
    /// A plan in which `last` and all the regions before it lie as they do in their own.
    pub fn ending_with(last: Region) -> ScratchPlan {
        ScratchPlan { used: (last.offset + last.bytes).next_multiple_of(ALIGNMENT) }
    }

    pub fn reserve<T>(&mut self, count: u64) -> Region {
        let region = Region { offset: self.used, bytes: count * size_of::<T>() as u64 };
        self.used += region.bytes.next_multiple_of(ALIGNMENT);
        region
    }

    /// The bytes to ask for, with room to align them.
    pub fn bytes(&self) -> u64 {
        if self.used == 0 { 0 } else { self.used + ALIGNMENT - 1 }
    }

    pub fn place<'a>(&self, memory: DeviceSliceMut<'a>) -> Result<Scratch<'a>> {
        if memory.bytes() < self.bytes() {
            let message = format!("scratch of {} bytes is less than the {} needed", memory.bytes(), self.bytes());
            return Err(Error::InvalidArgument(message));
        }
        let skipped = if self.used == 0 { 0 } else { memory.address().wrapping_neg() % ALIGNMENT };
        memory.part(skipped, self.used).map(Scratch)
    }
}

/// Memory that holds all the regions of a plan.
#[derive(Debug)]
pub struct Scratch<'a>(DeviceSliceMut<'a>);

impl<'a> Scratch<'a> {
    pub fn address(&self, region: Region) -> u64 {
        self.0.address() + region.offset
    }

    pub fn part(&mut self, region: Region) -> Result<DeviceSliceMut<'_>> {
        self.0.reborrow().part(region.offset, region.bytes)
    }

    /// Several regions, in the order of their plan, to be used at once.
    pub fn into_parts<const N: usize>(self, regions: [Region; N]) -> Result<[DeviceSliceMut<'a>; N]> {
        let parts = self.0.into_parts(regions.map(|region| region.offset..region.offset + region.bytes))?;
        Ok(parts.try_into().expect("there is a part for each range"))
    }
}
