// The second step of decompression: decodes every tile or chunk of a batch straight into the outputs.
//
// A block is one warp. Of a frame with n blocks it takes every nth tile, which spreads a slow column over all of them.
// Damage sets the buffer's failure and never traps, because a trap would end every task in the process.
#pragma once

#include "plan.cuh"
#include "tile.cuh"

// Called by all 32 lanes.
DEVICE void decode_frame_share(const BufferTask& task, BufferState& state, DecodeSpace& space) {
  const Directory directory = Directory::of(task.words(), state.tile_count);
  u64 checksum = 0;
#pragma unroll 1
  for (u32 tile = block_index() - task.first_block; tile < directory.tile_count; tile += task.block_count()) {
    const WordReader reader = directory.tile(tile);
    const Piece piece = directory.piece_of(tile);
    // This pass also brings the tile into the cache, with coalesced loads that are in flight together.
    const u32 start = u32(reader.words - directory.frame);
    if (lane_index() == 0) checksum += checksum_term(start + reader.count, directory.head_words + tile);
    warp_stream<4>(
        reader.count, [&](u64 index) { return reader.words[index]; },
        [&](u64 index, u32 word) { checksum += checksum_term(word, start + u32(index)); });
    sync_warp();  // The last tile is done with the space.

    const bool is_codebook = tile >= piece.first_codebook;
    if (reader.count == 0 || (!is_codebook && !decode_tile(reader, space, directory, piece, tile, task.output))) {
      if (lane_index() == 0) state.fail(Failure::kTile, tile);
      return;
    }
  }
  checksum = warp_sum(checksum);
  if (lane_index() == 0) atomic_add(&state.checksum_error, checksum);
}

// `block_starts` is as `open_buffers` left it. Called by all 32 lanes.
DEVICE void decode_stock_share(const BufferTask& task, BufferState& state, DecodeSpace& space, u32 chunk_bytes,
                               const u64* block_starts) {
  const StockChunks chunks = StockChunks::of(task, chunk_bytes);
  const u64 first = (block_index() - task.first_block) * chunks.per_block;
  if (first >= chunks.count) return;
  const u8* block = global_pointer<const u8>(task.aligned_input + block_starts[block_index()]);
#pragma unroll 1
  for (u64 chunk = first; chunk < smaller(first + chunks.per_block, chunks.count); ++chunk) {
    const u64 block_bytes = load_two_words(task.words() + 2 * chunk), start = chunk * chunk_bytes;
    const u32 length = u32(smaller<u64>(task.output_bytes - start, chunk_bytes));
    sync_warp();
    if (block_bytes > 2 * u64(chunk_bytes) + 16 ||
        !lz4_decode(block, u32(block_bytes), global_pointer<u8>(task.output + start), length, space.lz4)) {
      if (lane_index() == 0) state.fail(Failure::kChunk, chunk);
      return;
    }
    block += block_bytes;
  }
}

KERNEL(kLanes)
decode_buffers(const BufferTask* tasks, u32 task_count, BufferState* states, const u64* block_starts, u32 chunk_bytes) {
  SHARED DecodeSpace space;
  const u32 buffer = warp_find_first(task_count, [&](u32 index) { return tasks[index].end_block > block_index(); });
  const BufferTask task = tasks[buffer];
  BufferState& state = states[buffer];
  if (state.contents == Contents::kFrame) {
    decode_frame_share(task, state, space);
  } else if (state.contents == Contents::kStockChunks) {
    decode_stock_share(task, state, space, chunk_bytes, block_starts);
  }
}
