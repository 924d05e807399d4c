// Sums across a block of several warps. Each is called by all of its threads, and holds block barriers.
#pragma once

#include "warp.cuh"

constexpr u32 kBlockThreads = 256;
constexpr u32 kBlockWarps = kBlockThreads / kLanes;

DEVICE u32 warp_index() { return thread_index() / kLanes; }

struct BlockSums {
  u64 before;  // Of the threads below this one.
  u64 total;   // Of all threads.
};

DEVICE BlockSums block_sums(u64 value) {
  SHARED u64 warp_totals[kBlockWarps];
  const u64 running = warp_running_sum(value);
  sync_block();  // The last call's readers are done.
  if (lane_index() == kLanes - 1) warp_totals[warp_index()] = running;
  sync_block();
  BlockSums sums{running - value, 0};
#pragma unroll
  for (u32 warp = 0; warp < kBlockWarps; ++warp) {
    if (warp < warp_index()) sums.before += warp_totals[warp];
    sums.total += warp_totals[warp];
  }
  return sums;
}
