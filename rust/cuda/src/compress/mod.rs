//! Compression: encode into scratch, wait for the lengths, then fill the caller's exact buffers.

mod counts;
mod encode;
mod plan;

use shufflepack_format::{Error, Format, Result};

use self::encode::Encoder;
use self::plan::Work;
pub use self::plan::{CompressPlan, PieceInput, Table};
use crate::abi::compress::{Batch, FILL_BLOCK_RECORDS, FillTask};
use crate::abi::kernel::Kernel;
use crate::scratch::{Scratch, ScratchPlan};
use crate::{Codec, DeviceSliceMut, Stream};

impl Codec {
    /// Encodes a batch into `scratch` and waits for `stream`. The tables' buffers are not needed after that.
    ///
    /// The result keeps `scratch` borrowed, because the last kernel follows addresses that it finds there.
    ///
    /// ```compile_fail,E0499
    /// # use shufflepack_cuda::*;
    /// fn overwrite_scratch(codec: Codec, plan: CompressPlan, scratch: &mut DeviceBuffer, output: DeviceSliceMut) {
    ///     let encoded = codec.compress(plan, scratch.slice_mut(), Stream::PER_THREAD).unwrap();
    ///     Stream::PER_THREAD.upload(&[0u8; 64], scratch.slice_mut());
    ///     encoded.write_to(&mut [output]);
    /// }
    /// ```
    ///
    /// Nor can scratch be an input.
    ///
    /// ```compile_fail,E0502
    /// # use shufflepack_cuda::*;
    /// # use shufflepack_format::{Format, Layout};
    /// fn compress_scratch(codec: Codec, buffer: &mut DeviceBuffer, layout: Layout) {
    ///     let plan = CompressPlan::new(&[Table::new(buffer.slice(), layout)], Format::Frame).unwrap();
    ///     codec.compress(plan, buffer.slice_mut(), Stream::PER_THREAD);
    /// }
    /// ```
    pub fn compress<'s>(&self, plan: CompressPlan, scratch: DeviceSliceMut<'s>, stream: Stream) -> Result<Encoded<'s>> {
        self.check_context([plan.inputs, scratch.loan()])?;
        let plan = plan.work;
        let mut scratch = plan.scratch.place(scratch)?;
        let batch = Batch::in_scratch(&plan, &scratch);
        let lengths = Encoder { codec: self, plan: &plan, batch, stream }.run(&mut scratch)?;
        Ok(Encoded { codec: *self, plan, scratch, stream, lengths })
    }
}

impl Batch {
    fn in_scratch(plan: &Work, scratch: &Scratch) -> Batch {
        let regions = &plan.regions;
        Batch {
            tables: scratch.address(regions.tables),
            pieces: scratch.address(regions.pieces),
            states: scratch.address(regions.states),
            records: scratch.address(regions.records),
            ends: scratch.address(regions.ends),
            jobs: scratch.address(regions.jobs),
            lz4_jobs: scratch.address(regions.lz4_jobs),
            lz4_job_count: scratch.address(regions.lz4_job_count),
            allowed: plan.allowed.bits(),
            table_count: plan.tables.len() as u32,
            first_model_piece: plan.first_model_piece,
            unused: 0,
        }
    }
}

/// A batch that is encoded and waits in scratch for its outputs. It borrows the scratch alone.
#[derive(Debug)]
#[must_use = "nothing is written until `write_to` is called"]
pub struct Encoded<'s> {
    codec: Codec,
    plan: Work,
    scratch: Scratch<'s>,
    stream: Stream,
    lengths: Vec<u64>,
}

impl Encoded<'_> {
    /// The exact length of each table's output.
    pub fn lengths(&self) -> &[u64] {
        &self.lengths
    }

    /// Queues one launch that fills the start of each output, and returns without waiting for it.
    ///
    /// ```compile_fail,E0499
    /// # use shufflepack_cuda::*;
    /// fn write_into_scratch(codec: Codec, plan: CompressPlan, scratch: &mut DeviceBuffer) {
    ///     let encoded = codec.compress(plan, scratch.slice_mut(), Stream::PER_THREAD).unwrap();
    ///     encoded.write_to(&mut [scratch.slice_mut()]);
    /// }
    /// ```
    pub fn write_to(self, outputs: &mut [DeviceSliceMut]) -> Result<()> {
        self.codec.check_context(outputs.iter().map(DeviceSliceMut::loan))?;
        if outputs.len() != self.lengths.len() {
            let message = format!("{} outputs were given for {} tables", outputs.len(), self.lengths.len());
            return Err(Error::InvalidArgument(message));
        }
        let fitted = outputs.iter().zip(&self.lengths).map(|(output, &bytes)| output.as_slice().part(0, bytes));
        let addresses = fitted.map(|output| Ok(Some(output?.address()))).collect::<Result<Vec<_>>>()?;
        // SAFETY: the outputs are borrowed exclusively, in this context, and are long enough.
        unsafe { self.write_at(&addresses) }
    }

    /// The same for one address a table, or none for a table that is not wanted after all.
    ///
    /// # Safety
    /// Each must have room for its table's length, and overlap nothing else that is in use.
    pub(crate) unsafe fn write_at(self, outputs: &[Option<u64>]) -> Result<()> {
        if outputs.iter().all(Option::is_none) {
            return Ok(());
        }
        let Encoded { codec, plan, mut scratch, stream, .. } = self;
        let regions = &plan.regions;

        let mut staged = ScratchPlan::default();
        let staged_tasks = staged.reserve::<FillTask>(outputs.len() as u64);
        let mut staging = codec.staging(&staged)?;
        let mut block_count = 0;
        for (index, task) in staging.array_mut(staged_tasks).iter_mut().enumerate() {
            let table = &plan.tables[index];
            if outputs[index].is_some() {
                block_count += table.record_count.div_ceil(FILL_BLOCK_RECORDS).max(1);
            }
            *task = FillTask {
                output: outputs[index].unwrap_or(0),
                end_block: block_count,
                first_record: table.first_record,
                record_count: table.record_count,
                first_piece: table.first_piece,
                piece_count: table.piece_count,
                position: table.position,
                ..Default::default()
            };
        }
        staging.lend(stream).upload(staged_tasks, scratch.part(regions.fill_tasks)?)?;

        let kernel = if plan.format == Format::Frame { Kernel::FillFrames } else { Kernel::FillStockBuffers };
        let arguments = [scratch.address(regions.fill_tasks)];
        // SAFETY: the records are as `compress` left them, and each output has room for what they add up to.
        unsafe { codec.launch(kernel.blocks(block_count), stream, &Batch::in_scratch(&plan, &scratch), &arguments) }
    }
}
