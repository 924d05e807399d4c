//! Compression: encode into scratch, wait once for the lengths, then fill the caller's exact buffers.

mod plan;
mod records;

use bytemuck::cast_slice;
use shufflepack_format::{Error, Format, Result};

pub use self::plan::{CompressPlan, Table};
use self::plan::{Work, chunk_slot_bytes};
use self::records::{Stage, Total};
use crate::codec::Kernel;
use crate::scratch::Scratch;
use crate::{Codec, DeviceSlice, Stream};

impl Codec {
    /// Encodes a batch into `scratch` and waits for `stream`. The tables' buffers are not needed after that.
    ///
    /// Nothing else may use `scratch` until [`Encoded::write_to`] returns, and it must overlap no table.
    pub fn compress<'s>(&self, plan: CompressPlan, scratch: DeviceSlice<'s>, stream: Stream) -> Result<Encoded<'s>> {
        let mut plan = plan.work;
        let scratch = plan.scratch.place(scratch)?;
        upload_pieces(&mut plan, scratch, stream)?;

        let (regions, table_count) = (&plan.regions, plan.fill_tasks.len() as u32);
        let [pieces, records] = [regions.pieces, regions.records].map(|region| scratch.address(region));
        let piece_count = plan.pieces.len() as u64;
        // SAFETY: the plan sized every region and slot for these kernels, and the inputs outlive this call's wait.
        unsafe {
            if let Format::Lz4(chunk_size) = plan.format {
                let chunk_bytes = chunk_size.bytes().into();
                let arguments = [pieces, piece_count, records, chunk_bytes, chunk_slot_bytes(chunk_bytes)];
                self.launch(Kernel::EncodeStockChunks, plan.block_count(Stage::OtherTile), stream, arguments)?;
            } else {
                // Long groups of strings get more threads, so that no block holds up the batch.
                let threads = (plan.most_string_tiles as u32 * 128).next_power_of_two().clamp(256, 1024);
                let stages = [
                    (Kernel::EncodeTiles, Stage::NumberTile),
                    (Kernel::BuildStringDictionaries { threads }, Stage::StringGroup),
                    (Kernel::BuildCodebooks, Stage::Group),
                    (Kernel::EncodeTiles, Stage::OtherTile),
                ];
                for (kernel, stage) in stages {
                    // Only the kernel that serves two stages has the last parameter.
                    let arguments = [pieces, piece_count, records, plan.allowed.bits().into(), stage as u64];
                    self.launch(kernel, plan.block_count(stage), stream, arguments)?;
                }
            }
            let arguments = [scratch.address(regions.first_records), records, scratch.address(regions.totals)];
            self.launch(Kernel::MeasureTables, table_count, stream, arguments)?;
        }

        let totals = scratch.download::<Total>(regions.totals, stream)?;
        let lengths = plan.fill_tasks.iter().zip(totals).map(|(task, total)| plan.output_bytes(task, total)).collect();
        Ok(Encoded { codec: *self, plan, scratch, stream, lengths })
    }
}

fn upload_pieces(plan: &mut Work, scratch: Scratch, stream: Stream) -> Result<()> {
    let slots = scratch.address(plan.regions.slots);
    plan.pieces.iter_mut().for_each(|piece| piece.slots += slots);
    let first_records: Vec<u32> =
        plan.fill_tasks.iter().map(|task| task.first_record).chain([plan.record_count]).collect();
    let parts =
        [(plan.regions.pieces, cast_slice(&plan.pieces)), (plan.regions.first_records, cast_slice(&first_records))];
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
    ///
    /// The outputs must overlap neither each other nor the scratch.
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
        scratch.upload(&[(regions.fill_tasks, cast_slice(&plan.fill_tasks))], stream)?;

        let [tasks, records, pieces] =
            [regions.fill_tasks, regions.records, regions.pieces].map(|at| scratch.address(at));
        let (count, blocks) = (outputs.len() as u64, plan.fill_block_count());
        // SAFETY: the records are as `compress` left them, and each output has room for what they add up to.
        unsafe {
            match plan.format {
                Format::Frame => codec.launch(Kernel::FillFrames, blocks, stream, [tasks, count, records, pieces]),
                Format::Lz4(_) => codec.launch(Kernel::FillStockBuffers, blocks, stream, [tasks, count, records]),
            }
        }
    }
}
