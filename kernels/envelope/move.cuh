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
