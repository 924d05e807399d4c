// Long copies by a whole warp, a byte to a lane, so that alignment does not matter and no other byte is touched.
#pragma once

#include "../warp.cuh"

namespace lz4 {

// The ranges must not overlap. Called by all 32 lanes. Does not order memory.
DEVICE void warp_copy(u8* to, const u8* from, u32 count) {
  // A load cannot pass a store that may alias it, so several go first and share one wait.
  constexpr u32 kDepth = 8;
  u32 at = lane_index();
#pragma unroll 1
  for (u32 left = count / (kDepth * kLanes); left > 0; --left, at += kDepth * kLanes) {
    u8 bytes[kDepth];
#pragma unroll
    for (u32 i = 0; i < kDepth; ++i) bytes[i] = (from + at)[i * kLanes];
#pragma unroll
    for (u32 i = 0; i < kDepth; ++i) (to + at)[i * kLanes] = bytes[i];
  }
#pragma unroll 1
  for (; at < count; at += kLanes) to[at] = from[at];
}

// Writes `count` bytes that repeat the `period` bytes before `to`. Only those are read, so no lane waits for another.
// Called by all 32 lanes. Does not order memory.
DEVICE void warp_repeat(u8* to, u32 period, u32 count) {
  const u8* pattern = to - period;
  if (period >= count) return warp_copy(to, pattern, count);
  const u32 step = kLanes % period;
  u32 phase = lane_index() % period;
#pragma unroll 1
  for (u32 at = lane_index(); at < count; at += kLanes) {
    to[at] = pattern[phase];
    phase += step;
    if (phase >= period) phase -= period;
  }
}

}  // namespace lz4
