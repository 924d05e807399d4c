//! What the host and the compression kernels tell each other.

use bytemuck::{Pod, Zeroable};
use shufflepack_format::tile::MAX_TAIL_BYTES;
use shufflepack_format::{MAX_BUFFER_BYTES, Piece};

/// A batch of small tables waits for its slowest block, so a text of up to this many tiles gets a block for each.
pub const SHORT_TEXT_TILES: u64 = 8;
/// A longer one's blocks take a run of tiles, and load their symbols once for it.
pub const TEXT_RUN_TILES: u64 = 4;
/// The tiles of offsets in a group that `build_short_string_dictionaries` can take.
pub const SHORT_GROUP_TILES: u64 = 2;
/// The planes of 32-bit codes that fit in a block of `encode_string_tiles`.
pub const STRING_TILE_PLANES: u32 = 6;
/// One for each warp of a block.
pub const FILL_BLOCK_RECORDS: u32 = 8;

/// The words that a tile adds to the Bloom filter in which its 64 KiB look for repeats.
pub const NUMBER_FILTER_WORDS: u64 = 8;
pub const TEXT_FILTER_WORDS: u64 = 32;
/// A piece of up to this many tiles has twice those, as a few false repeats would mislead there.
pub const SHORT_PIECE_TILES: u64 = 16;
/// The words that a tile adds to the filter in which a group of numbers samples its values.
pub const SAMPLE_FILTER_WORDS: u64 = 8;
/// The last tile of offsets also holds the padding of their text.
pub const TEXT_PADDING_SLOT_BYTES: u64 = 96;
/// Dictionaries load whole aligned pairs of words, up to this far from where a string is read.
pub const STRING_OVERREAD: u32 = 24;

pub const SHAPE_TAIL_SHIFT: u32 = MAX_BUFFER_BYTES.ilog2() + 1;
pub const SHAPE_KIND_SHIFT: u32 = SHAPE_TAIL_SHIFT + MAX_TAIL_BYTES.ilog2() + 1;

/// A piece as the host sends it: its bytes, and above them its tail and its kind.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct PieceShape(u64);

impl PieceShape {
    pub fn of(&Piece { kind, bytes, tail_bytes }: &Piece) -> PieceShape {
        PieceShape(bytes | u64::from(tail_bytes) << SHAPE_TAIL_SHIFT | (kind as u64) << SHAPE_KIND_SHIFT)
    }

    /// Not 0 if their kinds differ.
    pub fn differing_kind_bits(self, other: PieceShape) -> u64 {
        (self.0 ^ other.0) >> SHAPE_KIND_SHIFT
    }
}

with_cuda_twin! {
    /// The lists of jobs. The host may give two neighbours to one launch. Each of the first three jobs is a block's.
    pub enum Stage {
        StringGroup,
        /// Of text or of numbers.
        Group,
        /// One or a few tiles of text or bytes.
        TextRun,
        NumberTile,
        /// Of a column of numbers that has no other.
        OnlyTile,
        OffsetTile,
    }
}

pub const STAGE_COUNT: usize = Stage::ALL.len();

with_cuda_twin! {
    /// A table to compress. Its pieces, records and jobs are ranges of the batch's.
    pub struct TableTask {
        /// 0 if each piece has an input of its own.
        pub input: u64,
        pub input_bytes: u64,
        /// Its part of scratch. For a frame it is aligned to 16 bytes.
        pub slots: u64,
        pub first_piece: u32,
        pub piece_count: u32,
        pub first_record: u32,
        pub record_count: u32,
        pub first_job: [u32; STAGE_COUNT],
        /// Its frame's first word.
        pub position: u32,
        /// Whether its pieces have the kinds of the batch's model table, whose symbols it may then use.
        pub follows_model: u32,
    }
}

pub const RECORD_END_BYTE_BITS: u32 = 36;

with_cuda_twin! {
    /// What the host learns of a table.
    pub struct TableTotal {
        /// The bytes of its records, and above [`RECORD_END_BYTE_BITS`] how many of those have any.
        pub end: u64,
        /// If there are any, the total may not be final.
        pub lz4_jobs: u32,
        /// Whether some of them must be measured before any is written.
        pub has_long_trial: u8,
        /// Whether offsets must be coded again if some of them win.
        pub has_dictionary: u8,
        /// If not, the frame is sound without them, and no larger than the stock format.
        pub needs_lz4: u8,
        /// About the most that they could save of the frame.
        pub saved_percent: u8,
    }
}

with_cuda_twin! {
    /// An output to fill.
    pub struct FillTask {
        pub output: u64,
        /// The sum so far.
        pub checksum: u64,
        pub finished_blocks: u32,
        pub end_block: u32,
        pub first_record: u32,
        pub record_count: u32,
        pub first_piece: u32,
        pub piece_count: u32,
        pub position: u32,
        pub unused: u32,
    }
}

// The host only makes room for these, which `kernels/compress/plan.cuh` defines.
pub type Record = [u8; 16];
pub type RecordEnd = [u8; 8];
pub type JobId = [u8; 8];
pub type PieceTask = [u8; 32];
pub type PieceState = [u8; 64];

with_cuda_twin! {
    /// The arrays of a batch, which every kernel is given.
    pub struct Batch {
        pub tables: u64 as "TableTask*",
        pub pieces: u64 as "struct PieceTask*",
        pub states: u64 as "struct PieceState*",
        pub records: u64 as "struct Record*",
        pub ends: u64 as "struct RecordEnd*",
        pub jobs: u64 as "struct JobId*",
        pub lz4_jobs: u64 as "struct JobId*",
        pub lz4_job_count: u64 as "u32*",
        pub allowed: u32 as "Encodings",
        pub table_count: u32,
        /// Of the table whose jobs train symbols for those that follow it.
        pub first_model_piece: u32,
        pub unused: u32,
    }
}
