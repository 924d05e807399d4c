//! Compression: encode into scratch, wait once for the lengths, then fill the caller's exact buffers.

mod plan;
mod records;

use bytemuck::cast_slice;
use shufflepack_format::{Error, Format, Result};

pub use self::plan::{CompressPlan, Table};
use self::plan::{PieceList, Work, chunk_slot_bytes};
use crate::codec::Kernel;
use crate::scratch::Scratch;
use crate::{Codec, DeviceSlice, Stream};

impl Codec {
    /// Encodes a batch into `scratch` and waits for `stream`. The tables' buffers are not needed after that.
    pub fn compress<'s>(&self, plan: CompressPlan, scratch: DeviceSlice<'s>, stream: Stream) -> Result<Encoded<'s>> {
        let mut plan = plan.work;
        let scratch = plan.scratch.place(scratch)?;
        upload_pieces(&mut plan, scratch, stream)?;

        let (regions, table_count) = (&plan.regions, plan.fill_tasks.len() as u32);
        let records = scratch.address(regions.records);
        let tasks = |list: &PieceList| [scratch.address(list.region), list.tasks.len() as u64, records];
        let (numeric, bytes) = (&plan.numeric_pieces, &plan.byte_pieces);
        // SAFETY: the plan sized every region and slot for these kernels, and the inputs outlive this call's wait.
        unsafe {
            if let Format::Lz4(chunk_size) = plan.format {
                let ([pieces, count, _], chunk_bytes) = (tasks(bytes), chunk_size.bytes().into());
                let arguments = [pieces, count, records, chunk_bytes, chunk_slot_bytes(chunk_bytes)];
                self.launch(Kernel::EncodeStockChunks, bytes.block_count(), stream, arguments)?;
            } else {
                self.launch(Kernel::EncodeByteTiles, bytes.block_count(), stream, tasks(bytes))?;
                self.launch(Kernel::EncodeNumericTiles, numeric.block_count(), stream, tasks(numeric))?;
            }
            let arguments = [scratch.address(regions.first_records), records, scratch.address(regions.totals)];
            self.launch(Kernel::MeasureTables, table_count, stream, arguments)?;
        }

        let totals = scratch.download::<u64>(regions.totals, stream)?;
        let lengths = totals.into_iter().enumerate().map(|(table, total)| plan.settle_length(table, total)).collect();
        Ok(Encoded { codec: *self, plan, scratch, stream, lengths })
    }
}

fn upload_pieces(plan: &mut Work, scratch: Scratch, stream: Stream) -> Result<()> {
    let slots = scratch.address(plan.regions.slots);
    plan.numeric_pieces.tasks.iter_mut().chain(&mut plan.byte_pieces.tasks).for_each(|task| task.slots += slots);
    let first_records: Vec<u32> =
        plan.fill_tasks.iter().map(|task| task.first_record).chain([plan.record_count]).collect();
    let parts = [
        (plan.numeric_pieces.region, cast_slice(&plan.numeric_pieces.tasks)),
        (plan.byte_pieces.region, cast_slice(&plan.byte_pieces.tasks)),
        (plan.regions.first_records, cast_slice(&first_records)),
    ];
    scratch.upload(&parts, stream)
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
    pub fn write_to(mut self, outputs: &[DeviceSlice]) -> Result<()> {
        if outputs.len() != self.lengths.len() {
            let message = format!("{} outputs were given for {} tables", outputs.len(), self.lengths.len());
            return Err(Error::InvalidArgument(message));
        }
        for ((task, output), &length) in self.plan.fill_tasks.iter_mut().zip(outputs).zip(&self.lengths) {
            task.output = output.part(0, length)?.address();
        }
        let Encoded { codec, plan, scratch, stream, .. } = self;
        let regions = &plan.regions;
        let parts = [(regions.fill_tasks, cast_slice(&plan.fill_tasks)), (regions.heads, cast_slice(&plan.heads))];
        scratch.upload(&parts, stream)?;

        let [tasks, records, heads] =
            [regions.fill_tasks, regions.records, regions.heads].map(|at| scratch.address(at));
        let (count, blocks) = (outputs.len() as u64, plan.fill_block_count());
        // SAFETY: the records are as `compress` left them, and each output has room for what they add up to.
        unsafe {
            match plan.format {
                Format::Frame => codec.launch(Kernel::FillFrames, blocks, stream, [tasks, count, records, heads]),
                Format::Lz4(_) => codec.launch(Kernel::FillStockBuffers, blocks, stream, [tasks, count, records]),
            }
        }
    }
}
