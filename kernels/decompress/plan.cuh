// What the host and the decompression kernels tell each other. rust/cuda/src/decompress/records.rs declares the same.
#pragma once

#include "../format.cuh"
#include "../memory.cuh"

struct BufferTask {
  u64 input;
  u64 input_bytes;
  u64 aligned_input;  // `input`, or a place in scratch to copy it to if it is not aligned to 4 bytes.
  u64 output;
  u64 output_bytes;
  u32 first_block;  // Of `decode_buffers`. The host sees no directory, so it deals out blocks by `output_bytes`.
  u32 end_block;

  DEVICE const u32* words() const { return global_pointer<const u32>(aligned_input); }
  DEVICE u32 block_count() const { return end_block - first_block; }
};
static_assert(sizeof(BufferTask) == 48);

// Each comes with one number. Of several failures in a buffer, the last in this list is reported.
enum class Failure : u32 {
  kNone,
  kTile,         // Which.
  kChunk,        // Which.
  kChunkTable,   // How many chunks it should have.
  kOutputBytes,  // What the frame holds.
  kDirectory,    // How many pieces it claims.
  kFrameBytes,   // What the header claims.
  kVersion,      // The frame's.
  kMagic,        // Nothing.
};

DEVICE u64 failure_word(Failure failure, u64 number) { return u64(failure) << 56 | number; }

enum class Contents : u32 { kNothingToDecode, kFrame, kStockChunks };

struct BufferState {
  u64 failure;         // A `failure_word`, or 0.
  u64 checksum_error;  // The sum so far, less the frame's own. It must come to 0.
  Contents contents;
  u32 tile_count;

  DEVICE void fail(Failure kind, u64 number) { atomic_max(&failure, failure_word(kind, number)); }
};
static_assert(sizeof(BufferState) == 24);

// How the chunks of a stock buffer are dealt to its blocks: each takes `per_block` in a row.
struct StockChunks {
  u64 count, per_block;

  DEVICE static StockChunks of(const BufferTask& task, u32 chunk_bytes) {
    const u64 count = divide_up(task.output_bytes, chunk_bytes);
    return {count, divide_up(count, larger(task.block_count(), 1u))};
  }
};
