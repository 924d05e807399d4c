//! The structs of `kernels/compress/plan.cuh`, which documents their fields.

use bytemuck::{Pod, Zeroable};
use shufflepack_format::Piece;
use shufflepack_format::codebook::Groups;

/// The steps of encoding, by what one block takes.
#[derive(Clone, Copy, Debug)]
pub enum Stage {
    NumberTile,
    StringGroup,
    Group,
    OtherTile,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PieceTask {
    pub input: u64,
    pub slots: u64,
    pub shape: u64,
    pub estimate: u64,
    pub end_block: [u32; 4],
}

pub fn shape(piece: &Piece, groups: Groups) -> u64 {
    let group_tiles = if groups.count == 0 { 0 } else { groups.group_tiles };
    piece.bytes
        | u64::from(piece.tail_bytes) << 34
        | (piece.kind as u64) << 40
        | group_tiles << 44
        | groups.spare_bytes << 52
}

/// Only the kernels read and write these.
pub type Record = [u64; 2];

/// What a table's records add up to.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Total(u64);

impl Total {
    const BYTE_BITS: u32 = 36;

    pub fn bytes(self) -> u64 {
        self.0 & ((1 << Self::BYTE_BITS) - 1)
    }

    /// The records that have any bytes.
    pub fn tile_count(self) -> u64 {
        self.0 >> Self::BYTE_BITS
    }
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct FillTask {
    pub output: u64,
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

pub const FILL_BLOCK_RECORDS: u32 = 8;

const _: () = assert!(size_of::<PieceTask>() == 48 && size_of::<FillTask>() == 48);
