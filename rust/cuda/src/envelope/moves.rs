//! Copies within device memory that share one launch.

use bytemuck::cast_slice;
use shufflepack_format::Result;

use crate::abi::envelope::{MOVE_WARP_BYTES, Move};
use crate::abi::kernel::{BLOCK_THREADS, Kernel, WARP_THREADS};
use crate::codec::grid_count;
use crate::scratch::ScratchPlan;
use crate::{Codec, DeviceSliceMut, Stream};

#[derive(Debug, Default)]
pub struct Moves(Vec<Move>);

impl Moves {
    /// Adds a copy, as part of the last if it goes on where that ends.
    pub fn copy(&mut self, source: u64, target: u64, bytes: u64) -> Result<()> {
        let goes_on = |last: &mut Move| {
            last.addend == 0 && last.source + last.bytes == source && last.target + last.bytes == target
        };
        match self.0.pop_if(goes_on) {
            Some(last) => self.add(last.source, last.target, last.bytes + bytes, 0),
            None => self.add(source, target, bytes, 0),
        }
    }

    /// Adds a copy that adds `addend` to each word.
    pub fn add(&mut self, source: u64, target: u64, bytes: u64, addend: u32) -> Result<()> {
        if bytes > 0 {
            let end_warp = grid_count(u64::from(self.warp_count()) + bytes.div_ceil(MOVE_WARP_BYTES.into()))?;
            self.0.push(Move { source, target, bytes, addend, end_warp });
        }
        Ok(())
    }

    /// The list as the kernel reads it.
    pub fn as_bytes(&self) -> &[u8] {
        cast_slice(&self.0)
    }

    /// Queues the copies.
    ///
    /// # Safety
    /// The list must have been sent to `list_address`. Each source must be readable and each target writable, and they
    /// must overlap only as [`Move`] allows.
    pub unsafe fn launch(&self, codec: &Codec, list_address: u64, stream: Stream) -> Result<()> {
        let grid = Kernel::MoveParts.blocks(self.warp_count().div_ceil(BLOCK_THREADS / WARP_THREADS));
        // SAFETY: these are the kernel's parameters, and the caller answers for the memory.
        unsafe { codec.launch(grid, stream, &list_address, &[self.0.len() as u64]) }
    }

    fn warp_count(&self) -> u32 {
        self.0.last().map_or(0, |last| last.end_warp)
    }
}

/// Queues one copy of `arrays` to the start of `target`, and returns where each will lie.
pub fn send<const N: usize>(
    codec: &Codec,
    arrays: [&[u8]; N],
    target: DeviceSliceMut,
    stream: Stream,
) -> Result<[u64; N]> {
    let mut plan = ScratchPlan::default();
    let regions = arrays.map(|bytes| plan.reserve::<u8>(bytes.len() as u64));
    let addresses = regions.map(|region| target.address() + region.range().start as u64);
    let all = regions[0].through(regions[N - 1]);
    if all.bytes() > 0 {
        let mut staging = codec.staging(&plan)?;
        regions.iter().zip(arrays).for_each(|(&region, bytes)| staging.array_mut(region).copy_from_slice(bytes));
        staging.lend(stream).upload(all, target)?;
    }
    Ok(addresses)
}
