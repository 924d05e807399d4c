use std::marker::PhantomData;

use shufflepack_format::frame;
use shufflepack_format::stock::{ChunkSize, LENGTH_ENTRY_BYTES};
use shufflepack_format::tile::TILE_HEADER_BYTES;
use shufflepack_format::{Format, Header, Kind, Layout, Piece, Position, Result};

use super::records::{FILL_BLOCK_TILES, FillTask, PieceTask, TileRecord};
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

/// The pieces for one kernel.
#[derive(Debug, Default)]
pub(super) struct PieceList {
    pub tasks: Vec<PieceTask>,
    pub region: Region,
}

impl PieceList {
    pub fn block_count(&self) -> u32 {
        self.tasks.last().map_or(0, |task| task.end_block)
    }
}

/// Where the other arrays of a compression lie in scratch.
#[derive(Debug, Default)]
pub(super) struct Regions {
    pub first_records: Region,
    pub fill_tasks: Region,
    pub heads: Region,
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

/// A plan without its borrow of the inputs, which ends before the plan's use does.
#[derive(Debug, Default)]
pub(super) struct Work {
    pub format: Format,
    /// Until the scratch is known, a task's slots count from the start of [`Regions::slots`].
    pub numeric_pieces: PieceList,
    pub byte_pieces: PieceList,
    /// One for each table, as yet without its output.
    pub fill_tasks: Vec<FillTask>,
    /// Each frame's header, as yet without its length, and its pieces' entries.
    pub heads: Vec<u32>,
    pub record_count: u32,
    pub regions: Regions,
    pub scratch: ScratchPlan,
    slot_bytes: u64,
}

impl<'a> CompressPlan<'a> {
    /// Plans to compress each of `tables` into a buffer of its own.
    pub fn new(tables: &[Table<'a>], format: Format) -> Result<Self> {
        let mut plan = Work { format, ..Default::default() };
        for table in tables {
            table.layout.check_describes(table.buffer.bytes())?;
            let (first_record, first_head_word) = (plan.record_count, plan.heads.len());
            match format {
                Format::Frame => plan.add_frame(table)?,
                Format::Lz4(chunk_size) => plan.add_stock_buffer(table.buffer, chunk_size)?,
            }
            plan.add_fill_task(first_record, first_head_word)?;
        }
        plan.reserve_scratch();
        Ok(CompressPlan { work: plan, inputs: PhantomData })
    }

    /// The device memory that [`Codec::compress`](crate::Codec::compress) needs: a little more than the input.
    pub fn scratch_bytes(&self) -> u64 {
        self.work.scratch.bytes()
    }
}

impl Work {
    fn add_frame(&mut self, table: &Table) -> Result<()> {
        let pieces = table.layout.pieces();
        let header = Header { position: table.position, frame_words: 0, piece_count: pieces.len() as u32 };
        self.heads.extend(header.to_words());
        self.heads.extend(frame::piece_entries(&table.layout).flat_map(|entry| [entry as u32, (entry >> 32) as u32]));
        let mut input = table.buffer.address();
        for piece in pieces {
            let slot_bytes = piece.bytes.next_multiple_of(4) + piece.tile_count() * TILE_HEADER_BYTES as u64;
            self.add_piece(piece, input, piece.tile_count(), slot_bytes)?;
            input += piece.bytes;
        }
        Ok(())
    }

    fn add_stock_buffer(&mut self, buffer: DeviceSlice, chunk_size: ChunkSize) -> Result<()> {
        let Some(full_chunks) = chunk_size.chunk_count(buffer.bytes()).checked_sub(1) else { return Ok(()) };
        let last_chunk_bytes = buffer.bytes() - full_chunks * u64::from(chunk_size.bytes());
        let slot_bytes = full_chunks * chunk_slot_bytes(chunk_size.bytes().into()) + chunk_slot_bytes(last_chunk_bytes);
        let piece = Piece { kind: Kind::Bytes, bytes: buffer.bytes(), tail_bytes: 0 };
        self.add_piece(&piece, buffer.address(), full_chunks + 1, slot_bytes)
    }

    fn add_piece(&mut self, piece: &Piece, input: u64, tile_count: u64, slot_bytes: u64) -> Result<()> {
        self.record_count = grid_count(u64::from(self.record_count) + tile_count)?;
        let list = if piece.kind.is_numeric() { &mut self.numeric_pieces } else { &mut self.byte_pieces };
        list.tasks.push(PieceTask {
            input,
            slots: self.slot_bytes,
            shape: piece.bytes | u64::from(piece.tail_bytes) << 48 | (piece.kind as u64) << 56,
            end_block: list.block_count() + tile_count as u32,
            end_record: self.record_count,
        });
        self.slot_bytes += slot_bytes;
        Ok(())
    }

    fn add_fill_task(&mut self, first_record: u32, first_head_word: usize) -> Result<()> {
        let tile_count = self.record_count - first_record;
        let block_count = tile_count.div_ceil(FILL_BLOCK_TILES).max(1);
        self.fill_tasks.push(FillTask {
            output: 0,
            checksum: 0,
            finished_blocks: 0,
            end_block: grid_count(u64::from(self.fill_block_count()) + u64::from(block_count))?,
            first_record,
            tile_count,
            first_head_word: grid_count(first_head_word as u64)?,
            head_words: (self.heads.len() - first_head_word) as u32,
        });
        Ok(())
    }

    fn reserve_scratch(&mut self) {
        let (scratch, table_count) = (&mut self.scratch, self.fill_tasks.len() as u64);
        for list in [&mut self.numeric_pieces, &mut self.byte_pieces] {
            list.region = scratch.reserve::<PieceTask>(list.tasks.len() as u64);
        }
        self.regions = Regions {
            first_records: scratch.reserve::<u32>(table_count + 1),
            fill_tasks: scratch.reserve::<FillTask>(table_count),
            heads: scratch.reserve::<u32>(self.heads.len() as u64),
            totals: scratch.reserve::<u64>(table_count),
            records: scratch.reserve::<TileRecord>(self.record_count.into()),
            slots: scratch.reserve::<u8>(self.slot_bytes),
        };
    }

    pub fn fill_block_count(&self) -> u32 {
        self.fill_tasks.last().map_or(0, |task| task.end_block)
    }

    /// Notes that a table's tiles came to `tile_bytes`, and returns the length of its output.
    pub fn settle_length(&mut self, table: usize, tile_bytes: u64) -> u64 {
        let task = &self.fill_tasks[table];
        let (head_words, tile_count) = (u64::from(task.head_words), u64::from(task.tile_count));
        if let Format::Lz4(_) = self.format {
            return tile_count * LENGTH_ENTRY_BYTES as u64 + tile_bytes;
        }
        let length = 4 * head_words + tile_count * frame::TILE_ENTRY_BYTES as u64 + tile_bytes;
        let length = length + frame::CHECKSUM_BYTES as u64;
        self.heads[task.first_head_word as usize + frame::FRAME_LENGTH_WORD] = (length / 4) as u32;
        length
    }
}

/// The room in scratch for a stock chunk of `chunk_bytes`: LZ4's worst case, in whole words.
pub(super) fn chunk_slot_bytes(chunk_bytes: u64) -> u64 {
    (chunk_bytes + chunk_bytes / 255 + 16).next_multiple_of(4)
}
