//! The structs of `kernels/compress/plan.cuh`, which documents their fields.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct PieceTask {
    pub input: u64,
    pub slots: u64,
    pub shape: u64,
    pub end_block: u32,
    pub end_record: u32,
}

/// Only the kernels read and write these.
pub type TileRecord = [u64; 2];

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct FillTask {
    pub output: u64,
    pub checksum: u64,
    pub finished_blocks: u32,
    pub end_block: u32,
    pub first_record: u32,
    pub tile_count: u32,
    pub first_head_word: u32,
    pub head_words: u32,
}

pub const FILL_BLOCK_TILES: u32 = 16;

const _: () = assert!(size_of::<PieceTask>() == 32 && size_of::<FillTask>() == 40);
