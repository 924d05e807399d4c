use std::marker::PhantomData;

use shufflepack_format::codebook::Groups;
use shufflepack_format::frame;
use shufflepack_format::stock::{ChunkSize, LENGTH_ENTRY_BYTES};
use shufflepack_format::tile::TILE_HEADER_BYTES;
use shufflepack_format::{Encodings, Format, Kind, Layout, Position, Result};

use super::records::{FILL_BLOCK_RECORDS, FillTask, PieceTask, Record, Stage, Total, shape};
use crate::DeviceSlice;
use crate::codec::grid_count;
use crate::scratch::{Region, ScratchPlan};

/// A buffer to compress.
#[derive(Clone, Debug)]
pub struct Table<'a> {
    /// Its bytes.
    pub buffer: DeviceSlice<'a>,
    /// How to cut them into pieces. The stock format does without.
    pub layout: Layout,
    /// Its frame's place in a stream.
    pub position: Position,
}

impl<'a> Table<'a> {
    /// A table whose frame stands alone.
    pub fn new(buffer: DeviceSlice<'a>, layout: Layout) -> Self {
        Table { buffer, layout, position: Position::ALONE }
    }
}

/// The room after the last slot of a piece of offsets, for the padding of its text.
const TEXT_PADDING_SLOT_BYTES: u64 = 96;

/// Where the arrays of a compression lie in scratch.
#[derive(Debug, Default)]
pub(super) struct Regions {
    pub pieces: Region,
    pub first_records: Region,
    pub fill_tasks: Region,
    pub totals: Region,
    pub records: Region,
    pub slots: Region,
}

/// The work of compressing a batch, worked out on the host alone.
#[derive(Debug)]
pub struct CompressPlan<'a> {
    pub(super) work: Work,
    inputs: PhantomData<DeviceSlice<'a>>,
}

impl<'a> CompressPlan<'a> {
    /// Plans to compress each of `tables` into a buffer of its own.
    pub fn new(tables: &[Table<'a>], format: Format) -> Result<Self> {
        let mut work = Work { format, ..Default::default() };
        work.pieces.reserve(2 + tables.iter().map(|table| table.layout.pieces().len()).sum::<usize>());
        // The kernels look at a piece's neighbours, so the list starts and ends with one that has no work.
        work.pieces.push(PieceTask::default());
        for table in tables {
            table.layout.check_describes(table.buffer.bytes())?;
            let (first_piece, first_record) = (work.pieces.len(), work.record_count);
            match format {
                Format::Frame => work.add_frame(table)?,
                Format::Lz4(chunk_size) => work.add_stock_buffer(table.buffer, chunk_size)?,
            }
            work.add_fill_task(table.position, first_piece, first_record)?;
        }
        work.pieces.push(PieceTask::default());
        work.add_up_blocks();
        work.reserve_scratch();
        Ok(CompressPlan { work, inputs: PhantomData })
    }

    /// The same plan, choosing only among `allowed`. The stock format has no choice.
    #[must_use]
    pub fn with_encodings(mut self, allowed: Encodings) -> Self {
        self.work.allowed = allowed;
        self
    }

    /// The device memory that [`Codec::compress`](crate::Codec::compress) needs: a little more than the input.
    pub fn scratch_bytes(&self) -> u64 {
        self.work.scratch.bytes()
    }
}

/// A plan without its borrow of the inputs, which ends before the plan's use does.
#[derive(Debug, Default)]
pub(super) struct Work {
    pub format: Format,
    pub allowed: Encodings,
    /// Until the scratch is known, a piece's slots count from the start of [`Regions::slots`].
    pub pieces: Vec<PieceTask>,
    /// One for each table, as yet without its output.
    pub fill_tasks: Vec<FillTask>,
    pub regions: Regions,
    pub scratch: ScratchPlan,
    /// Of any group of offsets.
    pub most_string_tiles: u64,
    pub record_count: u32,
    slot_bytes: u64,
}

impl Work {
    fn add_frame(&mut self, table: &Table) -> Result<()> {
        let mut input = table.buffer.address();
        for piece in table.layout.pieces() {
            let (mut groups, tile_count) = (Groups::of(piece), piece.tile_count());
            if piece.kind == Kind::Int32 && piece.bytes < Kind::Int32.tile_bytes() as u64 {
                // So few narrow integers seldom pay for a dictionary, and small tables are full of them.
                groups.count = 0;
            }
            let (tile_stage, group_stage, extra_bytes) = match piece.kind {
                Kind::Bytes | Kind::Text => (Stage::OtherTile, Stage::Group, 0),
                kind if kind.is_offsets() => {
                    self.most_string_tiles = self.most_string_tiles.max(groups.group_tiles);
                    (Stage::OtherTile, Stage::StringGroup, TEXT_PADDING_SLOT_BYTES)
                }
                _ => (Stage::NumberTile, Stage::Group, 0),
            };
            self.slot_bytes += groups.count * groups.spare_bytes;
            self.add_piece(input, shape(piece, groups), [(tile_stage, tile_count), (group_stage, groups.count)])?;
            self.slot_bytes += piece.bytes.next_multiple_of(4) + tile_count * TILE_HEADER_BYTES as u64 + extra_bytes;
            input += piece.bytes;
        }
        Ok(())
    }

    fn add_stock_buffer(&mut self, buffer: DeviceSlice, chunk_size: ChunkSize) -> Result<()> {
        let Some(full_chunks) = chunk_size.chunk_count(buffer.bytes()).checked_sub(1) else { return Ok(()) };
        // The shape of plain bytes is their number.
        self.add_piece(buffer.address(), buffer.bytes(), [(Stage::OtherTile, full_chunks + 1)])?;
        let last_chunk_bytes = buffer.bytes() - full_chunks * u64::from(chunk_size.bytes());
        self.slot_bytes +=
            full_chunks * chunk_slot_bytes(chunk_size.bytes().into()) + chunk_slot_bytes(last_chunk_bytes);
        Ok(())
    }

    /// Each of the piece's blocks makes one record.
    #[inline(always)]
    fn add_piece<const N: usize>(&mut self, input: u64, shape: u64, blocks: [(Stage, u64); N]) -> Result<()> {
        let block_count: u64 = blocks.iter().map(|&(_, count)| count).sum();
        self.record_count = grid_count(u64::from(self.record_count) + block_count)?;
        self.pieces.push(PieceTask { input, slots: self.slot_bytes, shape, ..Default::default() });
        let piece = self.pieces.last_mut().expect("one was just added");
        for (stage, count) in blocks {
            piece.end_block[stage as usize] = count as u32;
        }
        Ok(())
    }

    /// Turns each piece's counts of blocks into ends. A pass of its own keeps the sums in a register.
    fn add_up_blocks(&mut self) {
        let mut ends = [0; 4];
        for piece in &mut self.pieces {
            ends = std::array::from_fn(|stage| ends[stage] + piece.end_block[stage]);
            piece.end_block = ends;
        }
    }

    pub fn block_count(&self, stage: Stage) -> u32 {
        self.pieces.last().map_or(0, |piece| piece.end_block[stage as usize])
    }

    fn add_fill_task(&mut self, position: Position, first_piece: usize, first_record: u32) -> Result<()> {
        let record_count = self.record_count - first_record;
        let block_count = record_count.div_ceil(FILL_BLOCK_RECORDS).max(1);
        self.fill_tasks.push(FillTask {
            end_block: grid_count(u64::from(self.fill_block_count()) + u64::from(block_count))?,
            first_record,
            record_count,
            first_piece: first_piece as u32,
            piece_count: (self.pieces.len() - first_piece) as u32,
            position: position.to_word(),
            ..Default::default()
        });
        Ok(())
    }

    fn reserve_scratch(&mut self) {
        let (scratch, table_count) = (&mut self.scratch, self.fill_tasks.len() as u64);
        self.regions = Regions {
            pieces: scratch.reserve::<PieceTask>(self.pieces.len() as u64),
            first_records: scratch.reserve::<u32>(table_count + 1),
            fill_tasks: scratch.reserve::<FillTask>(table_count),
            totals: scratch.reserve::<Total>(table_count),
            records: scratch.reserve::<Record>(self.record_count.into()),
            slots: scratch.reserve::<u8>(self.slot_bytes),
        };
    }

    pub fn fill_block_count(&self) -> u32 {
        self.fill_tasks.last().map_or(0, |task| task.end_block)
    }

    /// The length of the output of a table whose records came to `total`.
    pub fn output_bytes(&self, task: &FillTask, total: Total) -> u64 {
        match self.format {
            Format::Frame => frame::framing_bytes(task.piece_count.into(), total.tile_count()) + total.bytes(),
            Format::Lz4(_) => u64::from(task.record_count) * LENGTH_ENTRY_BYTES as u64 + total.bytes(),
        }
    }
}

/// The room in scratch for a stock chunk of `chunk_bytes`: LZ4's worst case, in whole words.
pub(super) fn chunk_slot_bytes(chunk_bytes: u64) -> u64 {
    (chunk_bytes + chunk_bytes / 255 + 16).next_multiple_of(4)
}
