// Collectives of a block of several warps. Each is called by all of its threads.
#pragma once

#include "memory.cuh"

// Of every kernel whose block is more than one warp, but for the one that builds dictionaries of strings.
constexpr u32 kBlockThreads = 256;
constexpr u32 kBlockWarps = kBlockThreads / kLanes;

DEVICE u32 warp_index() { return thread_index() / kLanes; }

template <class T>
struct BlockSums {
  T before;  // Of the threads below this one.
  T total;   // Of all threads.
};

// Holds block barriers, so it orders memory too.
template <class T>
DEVICE BlockSums<T> block_sums(T value) {
  SHARED T warp_totals[kLanes];
  const T running = warp_running_sum(value);
  sync_block();  // The last call's readers are done.
  if (lane_index() == kLanes - 1) warp_totals[warp_index()] = running;
  sync_block();
  const T warp_total = lane_index() < block_threads() / kLanes ? warp_totals[lane_index()] : 0;
  const T warps_so_far = warp_running_sum(warp_total);
  return {from_lane(warps_so_far - warp_total, warp_index()) + running - value, from_lane(warps_so_far, kLanes - 1)};
}

// Sets `count` words of shared memory, a multiple of 4 at an address aligned to 16. No barrier.
DEVICE void block_fill(u32* words, u32 count, u32 value) {
#pragma unroll 1
  for (u32 quad = thread_index(); quad < count / 4; quad += block_threads()) {
    reinterpret_cast<Quad*>(words)[quad] = {{value, value, value, value}};
  }
}
