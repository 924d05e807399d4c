//! The kernels, and the threads of their blocks.

use std::ffi::CStr;

pub const WARP_THREADS: u32 = 32;
/// Of a block of several warps, unless its kernel says otherwise.
pub const BLOCK_THREADS: u32 = 256;
pub const TEXT_THREADS: u32 = 128;
pub const DICTIONARY_THREADS: u32 = 1024;
pub const SHORT_DICTIONARY_THREADS: u32 = 128;

macro_rules! kernels {
    ($($kernel:ident: $entry:literal, $threads:expr;)*) => {
        with_cuda_twin! { pub enum Kernel { $($kernel,)* } }

        impl Kernel {
            /// Its name in the PTX.
            pub fn entry(self) -> &'static CStr {
                match self { $(Kernel::$kernel => $entry,)* }
            }

            pub fn blocks(self, block_count: u32) -> Grid {
                Grid { kernel: self, block_count, block_threads: match self { $(Kernel::$kernel => $threads,)* } }
            }
        }
    };
}

kernels! {
    PlanTables: c"plan_tables", BLOCK_THREADS;
    EncodeNumberTiles: c"encode_number_tiles", WARP_THREADS;
    BuildShortStringDictionaries: c"build_short_string_dictionaries", SHORT_DICTIONARY_THREADS;
    BuildStringDictionaries: c"build_string_dictionaries", DICTIONARY_THREADS;
    BuildUnpaddedStringDictionaries: c"build_unpadded_string_dictionaries", DICTIONARY_THREADS / 2;
    BuildCodebooks: c"build_codebooks", BLOCK_THREADS;
    EncodeStringTiles: c"encode_string_tiles", TEXT_THREADS;
    MeasureLz4Tiles: c"measure_lz4_tiles", BLOCK_THREADS;
    WriteLz4Tiles: c"write_lz4_tiles", BLOCK_THREADS;
    EncodeStockChunks: c"encode_stock_chunks", BLOCK_THREADS;
    MeasureTables: c"measure_tables", BLOCK_THREADS;
    FillFrames: c"fill_frames", BLOCK_THREADS;
    FillStockBuffers: c"fill_stock_buffers", BLOCK_THREADS;
    DecodeBuffers: c"decode_buffers", WARP_THREADS;
    DecodeLz4Blocks: c"decode_lz4_blocks", BLOCK_THREADS;
    WalkRecords: c"walk_records", WARP_THREADS;
    MoveParts: c"move_parts", BLOCK_THREADS;
}

/// The blocks of a kernel to launch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub kernel: Kernel,
    pub block_count: u32,
    pub block_threads: u32,
}
