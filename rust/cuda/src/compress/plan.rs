use shufflepack_format::stock::{ChunkSize, LENGTH_ENTRY_BYTES};
use shufflepack_format::{Encodings, Format, Kind, Layout, LayoutReader, Position, Result, frame};

use super::counts::Counts;
use crate::DeviceSlice;
use crate::abi::compress::*;
use crate::codec::grid_count;
use crate::memory::Loan;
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

/// A piece of a table that does not lie in one buffer, such as one of Arrow's buffers.
#[derive(Clone, Copy, Debug)]
pub struct PieceInput<'a> {
    /// What it holds.
    pub kind: Kind,
    /// Whole values of that kind.
    pub bytes: DeviceSlice<'a>,
}

/// Where the arrays of a compression lie in scratch.
#[derive(Debug, Default)]
pub(super) struct Regions {
    pub tables: Region,
    pub fill_tasks: Region,
    pub pieces: Region,
    pub states: Region,
    pub records: Region,
    pub ends: Region,
    pub jobs: Region,
    pub lz4_jobs: Region,
    pub lz4_job_count: Region,
    pub slots: Region,
}

/// The work of compressing a batch, worked out on the host alone.
#[derive(Debug)]
pub struct CompressPlan<'a> {
    pub(super) work: Work,
    pub(super) inputs: Loan<'a>,
}

impl<'a> CompressPlan<'a> {
    /// Plans to compress each of `tables` into a buffer of its own.
    pub fn new(tables: &[Table<'a>], format: Format) -> Result<Self> {
        let mut plan = Self::empty(format, tables.len());
        for table in tables {
            table.layout.check_describes(table.buffer.bytes())?;
            plan.add_buffer(table.buffer, &table.layout, table.position)?;
        }
        plan.finish()
    }

    /// The same for tables that cuDF packed, each with its metadata as [`Layout::from_metadata`] takes it.
    ///
    /// This reads their schema once and keeps no layouts, so it is the faster way to plan hundreds of tables.
    pub fn from_metadata(tables: &[(DeviceSlice<'a>, &[u8])], format: Format) -> Result<Self> {
        let mut plan = Self::empty(format, tables.len());
        let mut layouts = LayoutReader::default();
        for &(buffer, metadata) in tables {
            let layout = layouts.read(if format == Format::Frame { metadata } else { &[] }, buffer.bytes())?;
            plan.add_buffer(buffer, layout, Position::ALONE)?;
        }
        plan.finish()
    }

    /// Plans a frame for each table, of its pieces one after another. They are read where they lie.
    pub fn from_pieces(tables: &[(&[PieceInput<'a>], Position)]) -> Result<Self> {
        let mut plan = Self::empty(Format::Frame, tables.len());
        plan.work.has_unpadded_text = true;
        for &(pieces, position) in tables {
            let layout = Layout::from_pieces(pieces.iter().map(|piece| (piece.kind, piece.bytes.bytes())))?;
            plan.work.add_table(0, &layout, position)?;
            for slice in pieces.iter().map(|piece| piece.bytes).filter(|slice| slice.bytes() > 0) {
                plan.inputs = plan.inputs.join(slice.loan())?;
                plan.work.piece_inputs.push(slice.address());
            }
        }
        plan.finish()
    }

    /// Plans a frame for each layout, before it is known where their pieces will lie.
    pub(crate) fn from_layouts(layouts: impl Iterator<Item = Result<Layout>>) -> Result<Self> {
        let mut plan = Self::empty(Format::Frame, 0);
        for layout in layouts {
            plan.work.add_table(0, &layout?, Position::ALONE)?;
        }
        plan.finish()
    }

    /// Tells a plan from [`Self::from_layouts`] the address of each piece.
    ///
    /// # Safety
    /// They must lie there until the plan has been carried out. The [`STRING_OVERREAD`] bytes after a text that has
    /// offsets must be readable.
    pub(crate) unsafe fn with_pieces_at(mut self, addresses: Vec<u64>) -> Self {
        assert_eq!(addresses.len(), self.work.shapes.len());
        self.work.piece_inputs = addresses;
        self
    }

    fn empty(format: Format, table_count: usize) -> Self {
        let work = Work { format, tables: Vec::with_capacity(table_count), ..Default::default() };
        CompressPlan { work, inputs: Loan::default() }
    }

    fn add_buffer(&mut self, buffer: DeviceSlice<'a>, layout: &Layout, position: Position) -> Result<()> {
        self.inputs = self.inputs.join(buffer.loan())?;
        self.work.add_table(buffer.address(), layout, position)
    }

    fn finish(mut self) -> Result<Self> {
        self.work.reserve_scratch().map(|()| self)
    }

    /// The same plan, choosing only among `allowed`. The stock format has no choice.
    #[must_use]
    pub fn with_encodings(mut self, allowed: Encodings) -> Self {
        self.work.allowed = allowed;
        self
    }

    /// The same plan, for tables that are partitions of one table.
    ///
    /// A column's short texts then share one table of symbols, which is trained once on all of them. That makes a
    /// batch of small tables much faster. Each frame still stands alone, but its symbols, of up to 8 bytes each, may
    /// come from the text of any other. LZ4 is tried on small tables only if their mean would gain, or one needs it.
    #[must_use]
    pub fn of_partitions(mut self) -> Self {
        // Fewer blocks all train at once anyway, and each learns its own text better.
        const LEAST_TABLES: usize = 32;
        self.work.has_many_partitions = self.work.tables.len() >= LEAST_TABLES;
        if self.work.has_many_partitions {
            self.work.choose_model_table();
        }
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
    /// Until the scratch is known, a table's slots count from the start of [`Regions::slots`], and its jobs from the
    /// first of their stage.
    pub tables: Vec<TableTask>,
    pub shapes: Vec<PieceShape>,
    /// The address of each piece, or none if each table is one buffer.
    pub piece_inputs: Vec<u64>,
    /// Whether the bytes after a text may lie outside its allocation.
    pub has_unpadded_text: bool,
    pub regions: Regions,
    pub scratch: ScratchPlan,
    /// Its jobs and records fit 32 bits.
    pub counts: Counts,
    /// Whether the tables are partitions of one, and enough to be judged together.
    pub has_many_partitions: bool,
    pub first_model_piece: u32,
}

impl Work {
    fn add_table(&mut self, input: u64, layout: &Layout, position: Position) -> Result<()> {
        let before = self.counts;
        let first_piece = self.shapes.len();
        match self.format {
            Format::Frame => self.add_pieces(layout),
            Format::Lz4(chunk_size) => self.add_chunks(layout.buffer_bytes(), chunk_size),
        }
        // No piece or job is without a record, so this bounds them too.
        let end_record = grid_count(self.counts.records)?;
        self.tables.push(TableTask {
            input,
            input_bytes: layout.buffer_bytes(),
            slots: before.slot_bytes,
            first_piece: first_piece as u32,
            piece_count: (self.shapes.len() - first_piece) as u32,
            first_record: before.records as u32,
            record_count: end_record - before.records as u32,
            first_job: before.jobs.map(|count| count as u32),
            position: position.to_word(),
            follows_model: 0,
        });
        Ok(())
    }

    fn add_pieces(&mut self, layout: &Layout) {
        if self.tables.is_empty() {
            // Tables are mostly alike, but one wide one among many others must not make this guess huge.
            const MOST_GUESSED_PIECES: usize = 1 << 20;
            self.shapes.reserve((self.tables.capacity() * layout.pieces().len()).min(MOST_GUESSED_PIECES));
        }
        self.counts = self.counts.with_table(layout);
        self.shapes.extend(layout.pieces().iter().map(PieceShape::of));
    }

    fn add_chunks(&mut self, buffer_bytes: u64, chunk_size: ChunkSize) {
        let Some(full_chunks) = chunk_size.chunk_count(buffer_bytes).checked_sub(1) else { return };
        let chunk_bytes = u64::from(chunk_size.bytes());
        let last_chunk_bytes = buffer_bytes - full_chunks * chunk_bytes;
        self.counts.slot_bytes += full_chunks * chunk_slot_bytes(chunk_bytes) + chunk_slot_bytes(last_chunk_bytes);
        self.counts.records += full_chunks + 1;
    }

    /// The model is the table of middling length. Those whose pieces have the same kinds follow it.
    fn choose_model_table(&mut self) {
        let mut lengths: Vec<(u64, usize)> = self.tables.iter().map(|table| table.input_bytes).zip(0..).collect();
        let (_, &mut (_, index), _) = lengths.select_nth_unstable(self.tables.len() / 2);
        let shapes_of = |table: &TableTask| &self.shapes[table.first_piece as usize..][..table.piece_count as usize];
        let model = self.tables[index];
        for table in self.tables.iter_mut().filter(|table| table.piece_count == model.piece_count) {
            let pairs = shapes_of(table).iter().zip(shapes_of(&model));
            let differing_bits = pairs.fold(0, |bits, (own, &other)| bits | own.differing_kind_bits(other));
            table.follows_model = (differing_bits == 0).into();
        }
        self.first_model_piece = model.first_piece;
    }

    fn reserve_scratch(&mut self) -> Result<()> {
        let table_count = self.tables.len() as u64;
        let piece_count = self.shapes.len() as u64;
        let Counts { records: record_count, slot_bytes, jobs, .. } = self.counts;
        // Every table has a block that fills it, if only with a header.
        grid_count(table_count + record_count / u64::from(FILL_BLOCK_RECORDS))?;
        let most_lz4_jobs = if piece_count == 0 { 0 } else { piece_count + Kind::Bytes.tile_count(slot_bytes) };
        let scratch = &mut self.scratch;
        self.regions = Regions {
            tables: scratch.reserve::<TableTask>(table_count),
            fill_tasks: scratch.reserve::<FillTask>(table_count),
            pieces: scratch.reserve::<PieceTask>(piece_count),
            states: scratch.reserve::<PieceState>(piece_count),
            records: scratch.reserve::<Record>(record_count),
            ends: scratch.reserve::<RecordEnd>(record_count),
            jobs: scratch.reserve::<JobId>(jobs.iter().sum()),
            lz4_jobs: scratch.reserve::<JobId>(most_lz4_jobs),
            lz4_job_count: scratch.reserve::<u32>(table_count.min(1)),
            slots: scratch.reserve::<u8>(slot_bytes),
        };
        Ok(())
    }

    pub fn job_count(&self, stage: Stage) -> u32 {
        self.counts.jobs[stage as usize] as u32
    }

    /// Of `first` and the stages after it.
    pub fn job_count_from(&self, first: Stage) -> u32 {
        self.counts.jobs[first as usize..].iter().sum::<u64>() as u32
    }

    /// Where each stage's jobs start among all.
    pub fn first_jobs(&self) -> [u32; STAGE_COUNT] {
        std::array::from_fn(|stage| self.counts.jobs[..stage].iter().sum::<u64>() as u32)
    }

    /// The length of the output of a table whose records came to `total`.
    pub fn output_bytes(&self, task: &TableTask, total: TableTotal) -> u64 {
        let bytes = total.end % (1 << RECORD_END_BYTE_BITS);
        match self.format {
            Format::Frame => frame::framing_bytes(task.piece_count.into(), total.end >> RECORD_END_BYTE_BITS) + bytes,
            Format::Lz4(_) => u64::from(task.record_count) * LENGTH_ENTRY_BYTES as u64 + bytes,
        }
    }
}

/// The room in scratch for a stock chunk of `chunk_bytes`: LZ4's worst case, in whole words.
pub(super) fn chunk_slot_bytes(chunk_bytes: u64) -> u64 {
    (chunk_bytes + chunk_bytes / 255 + 16).next_multiple_of(4)
}
