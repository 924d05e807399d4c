// Reductions, scans and searches across one warp. Each is called by all 32 lanes, and none orders memory.
#pragma once

#include "intrinsics.cuh"

template <class T>
DEVICE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
DEVICE T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
DEVICE T divide_up(T value, u32 divisor) {
  return (value + (divisor - 1)) / divisor;
}

// How many lanes below this one are in `lanes`.
DEVICE u32 rank_among(u32 lanes) { return count_ones(lanes & low_bits(lane_index())); }

// Valid in every lane, as are the three that follow.
template <class T, class Combine>
DEVICE T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (u32 flip = kLanes / 2; flip > 0; flip /= 2) value = combine(value, from_lane_xor(value, flip));
  return value;
}

template <class T>
DEVICE T warp_min(T value) {
  return warp_reduce(value, [](T a, T b) { return smaller(a, b); });
}

template <class T>
DEVICE T warp_max(T value) {
  return warp_reduce(value, [](T a, T b) { return larger(a, b); });
}

template <class T>
DEVICE T warp_sum(T value) {
  return warp_reduce(value, [](T a, T b) { return a + b; });
}

// The sum of this lane's value and those of the lanes below it.
template <class T>
DEVICE T warp_running_sum(T value) {
#pragma unroll
  for (u32 distance = 1; distance < kLanes; distance *= 2) {
    const T below = from_lane_below(value, distance);
    if (lane_index() >= distance) value += below;
  }
  return value;
}
