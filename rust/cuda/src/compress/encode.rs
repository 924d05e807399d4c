//! The launches that encode a batch into scratch.
//!
//! One round encodes every piece by its kind, and finds those that LZ4 may suit better. Most batches have none. For the
//! others the host starts a second round, with a block for each 64 KiB of those pieces.

use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Encodings, Format, Result};

use super::plan::{Work, chunk_slot_bytes};
use crate::abi::compress::*;
use crate::abi::kernel::{DICTIONARY_THREADS, Grid, Kernel, TEXT_THREADS, WARP_THREADS};
use crate::scratch::{Region, Scratch, ScratchPlan};
use crate::staging::{Lent, Staging};
use crate::{Codec, Stream};

pub struct Encoder<'a> {
    pub codec: &'a Codec,
    pub plan: &'a Work,
    /// The plan's arrays in the scratch that [`Self::run`] is given.
    pub batch: Batch,
    pub stream: Stream,
}

/// Where the arrays that cross the bus lie in pinned memory.
#[derive(Clone, Copy)]
struct Staged {
    tables: Region,
    shapes: Region,
    piece_inputs: Region,
    totals: Region,
}

impl Encoder<'_> {
    /// Returns the length of each table's output.
    pub fn run(&self, scratch: &mut Scratch) -> Result<Vec<u64>> {
        let plan = self.plan;
        let (staging, staged) = self.stage(scratch.address(plan.regions.slots))?;
        let lent = staging.lend(self.stream);
        match plan.format {
            Format::Frame => self.encode_by_kind(&lent, staged)?,
            Format::Lz4(chunk_size) => {
                lent.upload(staged.tables, scratch.part(plan.regions.tables)?)?;
                self.encode_stock_chunks(chunk_size)?;
            }
        }
        let mut staging = self.measure(lent, staged, plan.allowed.has(Encodings::LZ4))?;

        if self.is_worth_a_second_round(staging.array(staged.totals)) {
            self.try_lz4(staging.array(staged.totals))?;
            staging = self.measure(staging.lend(self.stream), staged, false)?;
        }
        let totals = staging.array::<TableTotal>(staged.totals);
        Ok(plan.tables.iter().zip(totals).map(|(task, &total)| plan.output_bytes(task, total)).collect())
    }

    fn stage(&self, slots_address: u64) -> Result<(Staging, Staged)> {
        let Work { tables, shapes, piece_inputs, .. } = self.plan;
        let mut arrays = ScratchPlan::default();
        let staged = Staged {
            tables: arrays.reserve::<TableTask>(tables.len() as u64),
            shapes: arrays.reserve::<PieceShape>(shapes.len() as u64),
            piece_inputs: arrays.reserve::<u64>(piece_inputs.len() as u64),
            totals: arrays.reserve::<TableTotal>(tables.len() as u64),
        };
        let mut staging = self.codec.staging(&arrays)?;
        let first_jobs = self.plan.first_jobs();
        for (placed, task) in staging.array_mut(staged.tables).iter_mut().zip(tables) {
            let first_job = std::array::from_fn(|stage| first_jobs[stage] + task.first_job[stage]);
            *placed = TableTask { slots: slots_address + task.slots, first_job, ..*task };
        }
        staging.array_mut(staged.shapes).copy_from_slice(shapes);
        staging.array_mut(staged.piece_inputs).copy_from_slice(piece_inputs);
        Ok((staging, staged))
    }

    fn encode_by_kind(&self, lent: &Lent, staged: Staged) -> Result<()> {
        let piece_inputs = if self.plan.piece_inputs.is_empty() { 0 } else { lent.address(staged.piece_inputs) };
        let host_arrays = [lent.address(staged.tables), lent.address(staged.shapes), piece_inputs];
        self.launch(self.planning_grid(), &host_arrays)?;
        let job_count = |stage| self.plan.job_count(stage);
        // Nothing waits for a column's only tile, so those join the last launch if that spares one. Fewer of its warps
        // fit on the card, which costs thousands of tiles more than a launch does.
        const MOST_LATE_TILES: u32 = 4096;
        let are_only_tiles_late = job_count(Stage::NumberTile) == 0
            && job_count(Stage::TextRun) > 0
            && job_count(Stage::OnlyTile) <= MOST_LATE_TILES;
        let early_tiles =
            if are_only_tiles_late { 0 } else { job_count(Stage::NumberTile) + job_count(Stage::OnlyTile) };
        let grids = [
            (Stage::NumberTile, Kernel::EncodeNumberTiles.blocks(early_tiles)),
            (Stage::StringGroup, self.string_dictionary_grid()),
            (Stage::Group, Kernel::BuildCodebooks.blocks(job_count(Stage::Group))),
        ];
        grids.into_iter().try_for_each(|(stage, grid)| self.launch(grid, &[self.jobs(stage)]))?;
        let first_late_stage = if are_only_tiles_late { Stage::OnlyTile } else { Stage::OffsetTile };
        self.encode_string_tiles(job_count(Stage::TextRun), first_late_stage, false)
    }

    /// One warp plans a table of a few MiB in a few microseconds, and every further one reads it across the bus again.
    fn planning_grid(&self) -> Grid {
        const WARP_RECORDS: u32 = 1024;
        let grid = Kernel::PlanTables.blocks(self.batch.table_count);
        let most_records = self.plan.tables.iter().map(|table| table.record_count).max().unwrap_or(0);
        let warp_count = 1 + most_records / WARP_RECORDS;
        Grid { block_threads: grid.block_threads.min(warp_count * WARP_THREADS), ..grid }
    }

    /// Groups of many or of long strings get more threads, so that no block holds up the batch.
    fn string_dictionary_grid(&self) -> Grid {
        const MOST_SHORT_TEXT_TILES: u64 = 16;
        const MOST_TILES_FOR_HALF: u64 = 4;
        let block_count = self.plan.job_count(Stage::StringGroup);
        let grid = Kernel::BuildStringDictionaries.blocks(block_count);
        match self.plan.counts.most_offset_tiles {
            _ if self.plan.has_unpadded_text => Kernel::BuildUnpaddedStringDictionaries.blocks(block_count),
            ..=SHORT_GROUP_TILES if self.plan.counts.most_text_tiles <= MOST_SHORT_TEXT_TILES => {
                Kernel::BuildShortStringDictionaries.blocks(block_count)
            }
            ..=MOST_TILES_FOR_HALF => Grid { block_threads: DICTIONARY_THREADS / 2, ..grid },
            _ => grid,
        }
    }

    /// Takes the tiles of all the stages from `first_stage` on.
    fn encode_string_tiles(&self, run_count: u32, first_stage: Stage, is_second_round: bool) -> Result<()> {
        let tile_count = self.plan.job_count_from(first_stage);
        // Tiles of 32-bit offsets take half the shared memory of others.
        let are_all_narrow = matches!(first_stage, Stage::OffsetTile) && !self.plan.counts.has_wide_offsets;
        let block_tiles = if are_all_narrow { TEXT_THREADS / WARP_THREADS } else { STRING_TILE_PLANES / 2 };
        let grid = Kernel::EncodeStringTiles.blocks(run_count + tile_count.div_ceil(block_tiles));
        let runs = self.jobs(Stage::TextRun);
        let tiles = self.jobs(first_stage);
        let arguments = [runs, run_count.into(), tiles, tile_count.into(), block_tiles.into(), is_second_round.into()];
        self.launch(grid, &arguments)
    }

    fn encode_stock_chunks(&self, chunk_size: ChunkSize) -> Result<()> {
        let chunk_bytes = chunk_size.bytes().into();
        let arguments = [chunk_bytes, chunk_slot_bytes(chunk_bytes)];
        self.launch(Kernel::EncodeStockChunks.blocks(self.plan.counts.records as u32), &arguments)
    }

    /// It takes as long for one table as for all. Among many partitions chance alone makes a few look repetitive, so
    /// those are judged by their mean, unless one could otherwise be larger than the stock format.
    fn is_worth_a_second_round(&self, totals: &[TableTotal]) -> bool {
        const LEAST_MEAN_PERCENT: usize = 3;
        let mut tried = totals.iter().filter(|total| total.lz4_jobs > 0);
        if !self.plan.has_many_partitions {
            return tried.next().is_some();
        }
        let percent_sum: usize = tried.clone().map(|total| usize::from(total.saved_percent)).sum();
        percent_sum >= LEAST_MEAN_PERCENT * totals.len() || tried.any(|total| total.needs_lz4 != 0)
    }

    fn try_lz4(&self, totals: &[TableTotal]) -> Result<()> {
        let job_count = totals.iter().map(|total| total.lz4_jobs).sum();
        if totals.iter().any(|total| total.has_long_trial != 0) {
            self.launch(Kernel::MeasureLz4Tiles.blocks(job_count), &[])?;
        }
        self.launch(Kernel::WriteLz4Tiles.blocks(job_count), &[])?;
        if totals.iter().any(|total| total.has_dictionary != 0) {
            self.encode_string_tiles(0, Stage::OffsetTile, true)?;
        }
        Ok(())
    }

    /// Waits for the tables' totals.
    fn measure(&self, lent: Lent, staged: Staged, lists_trials: bool) -> Result<Staging> {
        let arguments = [lent.address(staged.totals), lists_trials.into()];
        self.launch(Kernel::MeasureTables.blocks(self.batch.table_count), &arguments)?;
        lent.wait()
    }

    /// The address of a stage's jobs.
    fn jobs(&self, stage: Stage) -> u64 {
        self.batch.jobs + u64::from(self.plan.first_jobs()[stage as usize]) * size_of::<JobId>() as u64
    }

    fn launch(&self, grid: Grid, arguments: &[u64]) -> Result<()> {
        // SAFETY: every launch in this file gives its kernel's parameters, in the order in which they need each other.
        // The plan sized every region and slot for them, and the inputs outlive the waits of `run`. After an
        // error work may still be queued, which safe code cannot overtake, as it has only this stream.
        unsafe { self.codec.launch(grid, self.stream, &self.batch, arguments) }
    }
}
