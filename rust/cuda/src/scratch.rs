//! Divides the caller's scratch memory among the arrays that the kernels use.

use bytemuck::Pod;
use shufflepack_format::{Error, Result};

use crate::{DeviceSlice, Stream};

const ALIGNMENT: u64 = 16;

/// An array's place in scratch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Region {
    offset: u64,
    bytes: u64,
}

/// Hands out regions one after another, before there is any memory.
#[derive(Debug, Default)]
pub struct ScratchPlan {
    used: u64,
}

impl ScratchPlan {
    pub fn reserve<T>(&mut self, count: u64) -> Region {
        let region = Region { offset: self.used, bytes: count * size_of::<T>() as u64 };
        self.used += region.bytes.next_multiple_of(ALIGNMENT);
        region
    }

    /// The bytes to ask for, with room to align them.
    pub fn bytes(&self) -> u64 {
        if self.used == 0 { 0 } else { self.used + ALIGNMENT - 1 }
    }

    pub fn place<'a>(&self, memory: DeviceSlice<'a>) -> Result<Scratch<'a>> {
        if memory.bytes() < self.bytes() {
            let message = format!("scratch of {} bytes is less than the {} needed", memory.bytes(), self.bytes());
            return Err(Error::InvalidArgument(message));
        }
        let skipped = if self.used == 0 { 0 } else { memory.address().wrapping_neg() % ALIGNMENT };
        memory.part(skipped, self.used).map(Scratch)
    }
}

/// Memory that holds all the regions of a plan.
#[derive(Clone, Copy, Debug)]
pub struct Scratch<'a>(DeviceSlice<'a>);

impl Scratch<'_> {
    pub fn address(self, region: Region) -> u64 {
        self.0.address() + region.offset
    }

    /// Waits for the stream and returns what a region then holds.
    pub fn download<T: Pod>(self, region: Region, stream: Stream) -> Result<Vec<T>> {
        stream.download(self.0.part(region.offset, region.bytes)?)
    }

    /// Fills regions that were reserved one after another, in one copy.
    pub fn upload(self, parts: &[(Region, &[u8])], stream: Stream) -> Result<()> {
        let start = parts.first().map_or(0, |(region, _)| region.offset);
        let mut image = Vec::with_capacity(parts.iter().map(|(_, bytes)| bytes.len() + ALIGNMENT as usize).sum());
        for (region, bytes) in parts {
            assert_eq!(region.bytes, bytes.len() as u64, "an array differs from its region");
            image.resize((region.offset - start) as usize, 0);
            image.extend_from_slice(bytes);
        }
        stream.upload(&image, self.0.part(start, image.len() as u64)?)
    }
}
