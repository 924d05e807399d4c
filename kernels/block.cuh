// Collectives of a block of several warps. Each is called by all of its threads.
#pragma once

#include "memory.cuh"

constexpr u32 kBlockThreads = 256;
constexpr u32 kBlockWarps = kBlockThreads / kLanes;

DEVICE u32 warp_index() { return thread_index() / kLanes; }

struct BlockSums {
  u64 before;  // Of the threads below this one.
  u64 total;   // Of all threads.
};

// Holds block barriers, so it orders memory too.
template <u32 kThreads = kBlockThreads>
DEVICE BlockSums block_sums(u64 value) {
  constexpr u32 kWarps = kThreads / kLanes;
  SHARED u64 warp_totals[kWarps];
  const u64 running = warp_running_sum(value);
  sync_block();  // The last call's readers are done.
  if (lane_index() == kLanes - 1) warp_totals[warp_index()] = running;
  sync_block();
  BlockSums sums{running - value, 0};
#pragma unroll
  for (u32 warp = 0; warp < kWarps; ++warp) {
    if (warp < warp_index()) sums.before += warp_totals[warp];
    sums.total += warp_totals[warp];
  }
  return sums;
}

// Sets `count` words of shared memory, a multiple of 4 at an address aligned to 16. No barrier.
template <u32 kThreads>
DEVICE void block_fill(u32* words, u32 count, u32 value) {
  for (u32 quad = thread_index(); quad < count / 4; quad += kThreads) {
    reinterpret_cast<Quad*>(words)[quad] = {{value, value, value, value}};
  }
}
