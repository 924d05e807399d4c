// Many copies in one launch, each at any alignment and with a number to add to its words. It lays out the parts of Kudo
// records for the encoders, and finishes the records that were decoded.
#pragma once

#include "../block.cuh"

// Called by all 32 lanes.
DEVICE void warp_add_to_words(u8* target, const u8* source, u32 bytes, u32 addend) {
  if (!is_aligned(target, 4) || !is_aligned(source, 4)) {
#pragma unroll 1
    for (u32 start = 4 * lane_index(); start < bytes; start += 4 * kLanes) {
      store_bytes(target + start, load_bytes<u32>(source + start) + addend);
    }
    return;
  }
  warp_stream<8>(
      bytes / 4, [&](u64 index) { return load_global(reinterpret_cast<const u32*>(source) + index); },
      [&](u64 index, u32 word) { store_global(reinterpret_cast<u32*>(target) + index, word + addend); });
}

// Stores whole words of the target, each from the one or two words of the source that hold its bytes. Called by all 32
// lanes.
DEVICE void warp_copy(u8* target, const u8* source, u32 bytes) {
  // The bytes at either end go alone, so that no load reaches outside the source.
  const u32 first_bytes = smaller(4 + u32(-reinterpret_cast<u64>(target) % 4), bytes);
  const u32 word_count = larger((bytes - first_bytes) / 4, 1u) - 1;
  const u32 edge = lane_index() < first_bytes ? lane_index() : lane_index() + 4 * word_count;
  if (edge < bytes) store_global(target + edge, load_constant(source + edge));

  const u32 skew = reinterpret_cast<u64>(source + first_bytes) % 4;
  const u32* words = reinterpret_cast<const u32*>(source + first_bytes - skew);
  warp_stream<8>(
      word_count, [&](u64 index) { return Pair{{load_constant(words + index), load_constant(words + index + 1)}}; },
      [&](u64 index, Pair loaded) {
        const u32 word = funnel_right(loaded.word[0], loaded.word[1], 8 * skew);
        store_global(reinterpret_cast<u32*>(target + first_bytes) + index, word);
      });
}

// A warp takes kMoveWarpBytes of one move.
KERNEL(kBlockThreads) move_parts(const Move* moves, u32 move_count) {
  const u32 warp = block_index() * kBlockWarps + warp_index();
  const Move move = moves[warp_find_first(move_count, [&](u32 index) { return moves[index].end_warp > warp; })];
  if (warp >= move.end_warp) return;
  const u64 start = (divide_up(move.bytes, kMoveWarpBytes) - (move.end_warp - warp)) * kMoveWarpBytes;
  const u32 bytes = u32(smaller<u64>(move.bytes - start, kMoveWarpBytes));
  u8* target = global_pointer<u8>(move.target + start);
  const u8* source = global_pointer<const u8>(move.source + start);
  if (move.addend != 0) {
    warp_add_to_words(target, source, bytes, move.addend);
  } else {
    warp_copy(target, source, bytes);
  }
}
