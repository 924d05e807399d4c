//! Decompression: open every buffer, decode them all, and wait once for what the kernels found.

mod records;

use std::marker::PhantomData;

use bytemuck::cast_slice;
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Result, check_buffer_bytes};

use self::records::{BufferState, BufferTask};
use crate::codec::{Kernel, grid_count};
use crate::scratch::{Region, ScratchPlan};
use crate::{Codec, DeviceSlice, Stream};

/// The output for which a buffer gets one block. Enough to pay for finding the buffer, and no more than a tile of text.
const BLOCK_OUTPUT_BYTES: u64 = 8 << 10;

/// A buffer to decompress.
#[derive(Clone, Copy, Debug)]
pub struct Transfer<'a> {
    /// Exactly one frame, or one buffer in the stock format.
    pub input: DeviceSlice<'a>,
    /// Exactly as long as the uncompressed bytes. It must overlap nothing else in the batch.
    pub output: DeviceSlice<'a>,
}

/// The work of decompressing a batch, worked out on the host alone.
#[derive(Debug)]
pub struct DecompressPlan<'a> {
    tasks: Vec<BufferTask>,
    chunk_size: ChunkSize,
    /// The place for an aligned copy of each input that needs one, with its index.
    realigned: Vec<(usize, Region)>,
    task_region: Region,
    states: Region,
    block_starts: Region,
    scratch: ScratchPlan,
    buffers: PhantomData<DeviceSlice<'a>>,
}

impl<'a> DecompressPlan<'a> {
    /// Plans a batch, which may mix the two formats. `chunk_size` is the one with which stock buffers were written.
    pub fn new(transfers: &[Transfer<'a>], chunk_size: ChunkSize) -> Result<Self> {
        let mut scratch = ScratchPlan::default();
        let (mut tasks, mut realigned, mut block_count) = (Vec::with_capacity(transfers.len()), Vec::new(), 0);
        for (index, Transfer { input, output }) in transfers.iter().enumerate() {
            check_buffer_bytes(output.bytes())?;
            if !input.address().is_multiple_of(4) {
                realigned.push((index, scratch.reserve::<u8>(input.bytes())));
            }
            let first_block = block_count;
            block_count = grid_count(u64::from(block_count) + output.bytes().div_ceil(BLOCK_OUTPUT_BYTES))?;
            tasks.push(BufferTask {
                input: input.address(),
                input_bytes: input.bytes(),
                aligned_input: input.address(),
                output: output.address(),
                output_bytes: output.bytes(),
                first_block,
                end_block: block_count,
            });
        }
        let task_region = scratch.reserve::<BufferTask>(tasks.len() as u64);
        let states = scratch.reserve::<BufferState>(tasks.len() as u64);
        let block_starts = scratch.reserve::<u64>(block_count.into());
        let buffers = PhantomData;
        Ok(DecompressPlan { tasks, chunk_size, realigned, task_region, states, block_starts, scratch, buffers })
    }

    /// The device memory that [`Codec::decompress`] needs: about a thousandth of the output, and a copy of any input
    /// whose address is no multiple of 4.
    pub fn scratch_bytes(&self) -> u64 {
        self.scratch.bytes()
    }
}

impl Codec {
    /// Decodes a batch and waits for `stream`.
    ///
    /// The error names the first damaged buffer. Its output then holds rubbish, and no other memory is harmed.
    pub fn decompress(&self, plan: &DecompressPlan, scratch: DeviceSlice, stream: Stream) -> Result<()> {
        let scratch = plan.scratch.place(scratch)?;
        let mut tasks = plan.tasks.clone();
        for &(index, region) in &plan.realigned {
            tasks[index].aligned_input = scratch.address(region);
        }
        scratch.upload(&[(plan.task_region, cast_slice(&tasks))], stream)?;

        let [tasks_at, states, starts] =
            [plan.task_region, plan.states, plan.block_starts].map(|at| scratch.address(at));
        let (count, chunk_bytes) = (grid_count(tasks.len() as u64)?, plan.chunk_size.bytes().into());
        let block_count = tasks.last().map_or(0, |task| task.end_block);
        // SAFETY: the plan sized every region, and the kernels check what they read against the tasks' lengths.
        unsafe {
            self.launch(Kernel::OpenBuffers, count, stream, [tasks_at, states, starts, chunk_bytes])?;
            let arguments = [tasks_at, count.into(), states, starts, chunk_bytes];
            self.launch(Kernel::DecodeBuffers, block_count, stream, arguments)?;
        }

        let states = scratch.download::<BufferState>(plan.states, stream)?;
        states.iter().zip(&tasks).enumerate().try_for_each(|(index, (state, task))| {
            state.check(task, plan.chunk_size).map_err(|error| error.within(format_args!("buffer {index}")))
        })
    }
}
