// The second step of decompression: decodes every tile or chunk of a batch straight into the outputs.
//
// A block is one warp. Of a frame with n blocks it takes every nth tile, which spreads a slow column over all of them.
// Damage sets the buffer's failure and never traps, because a trap would end every task in the process.
#pragma once

#include "../lz4/decode.cuh"
#include "../numbers/tile.cuh"
#include "plan.cuh"

union DecodeSpace {
  ValueSpace values;
  Lz4DecodeSpace lz4;
};

// Returns whether the tile is sound. Called by all 32 lanes; valid in every lane.
DEVICE bool decode_tile(WordReader reader, DecodeSpace& space, Kind kind, u8* output, u32 length) {
  const TileHeader header{reader.next()};
  const Encoding encoding = header.encoding();
  bool is_sound = false;
  if ((encoding == Encoding::kIntegers && is_numeric(kind)) || (encoding == Encoding::kDecimals && is_float(kind))) {
    is_sound = decode_numeric_tile(reader, space.values, kind, header, output, length);
  } else if (encoding == Encoding::kLz4) {
    const u8* block = reinterpret_cast<const u8*>(reader.take(words_for_bytes(header.block_bytes())));
    is_sound = reader.is_sound() && lz4_decode(block, header.block_bytes(), output, length, space.lz4);
  } else if (encoding == Encoding::kStored) {
    is_sound = reader.take_bytes(output, length);
  }
  return is_sound && reader.is_finished();
}

// Called by all 32 lanes.
DEVICE void decode_frame_share(const BufferTask& task, BufferState& state, DecodeSpace& space) {
  const u32* frame = task.words();
  const u32 piece_count = frame[3], head_words = kHeaderWords + 2 * piece_count, end_word = frame[2] - kChecksumWords;
  const u32 tile_count = state.tile_count, first_tile_word = head_words + tile_count;
  u64 checksum = 0;
#pragma unroll 1
  for (u32 tile = block_index() - task.first_block; tile < tile_count; tile += task.block_count()) {
    const u32 start = tile == 0 ? first_tile_word : frame[head_words + tile - 1], end = frame[head_words + tile];
    const u32 piece =
        warp_find_first(piece_count, [&](u32 index) { return entry_before(frame, index + 1).end_tile() > tile; });
    const PieceEntry before = entry_before(frame, piece), entry = entry_before(frame, piece + 1);
    const u32 shift = tile_shift(entry.kind());
    const u64 first_byte = before.end_byte() + (u64(tile - before.end_tile()) << shift);
    const u32 length = u32(smaller(entry.end_byte() - first_byte, 1ull << shift));

    bool is_sound = start < end && end <= end_word && end - start <= kMaxTileWords;
    if (is_sound) {
      // This pass also brings the tile into the cache, with coalesced loads that are all in flight together.
      const u32* words = frame + start;
      if (lane_index() == 0) checksum += checksum_term(end, head_words + tile);
      warp_stream<4>(
          end - start, [&](u64 index) { return words[index]; },
          [&](u64 index, u32 word) { checksum += checksum_term(word, start + u32(index)); });
      sync_warp();  // The last tile is done with the space.
      is_sound = decode_tile({words, end - start, 0}, space, entry.kind(), global_pointer<u8>(task.output + first_byte),
                             length);
    }
    if (!is_sound) {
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
