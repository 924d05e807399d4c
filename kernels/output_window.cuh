// A stretch of the output in shared memory, where lanes put bytes at any place, and from which they leave 16 at a time.
// Every lane holds the same cursor. All 32 call each method but `merge`.
#pragma once

#include "memory.cuh"

struct OutputWindow {
  static constexpr u32 kWords = 1152;
  // One spare quad takes what a lane merges past its last byte.
  static constexpr u32 kCapacity = 4 * kWords - sizeof(Quad);

  u32* words;
  u8* base;   // Where the window's first byte belongs, aligned to 16.
  u32 start;  // The bytes before this one are a neighbour's.
  u32 filled;

  DEVICE static OutputWindow open(u32* words, u8* output) {
    for (u32 quad = lane_index(); quad < kWords / 4; quad += kLanes) reinterpret_cast<Quad*>(words)[quad] = {};
    sync_warp();
    const u32 start = reinterpret_cast<u64>(output) % sizeof(Quad);
    return {words, output - start, start, start};
  }

  // The window is zeros until then, and neighbours may share a word.
  DEVICE void merge(u32 word_index, u32 bits) const { atomic_or(words + word_index, bits); }

  // Writes out the whole quads, and moves what is left to the front. Orders memory on both sides.
  DEVICE void flush() {
    sync_warp();
    const u32 quad_count = filled / sizeof(Quad);
    if (quad_count == 0) return;
    if (start > 0) write_first_bytes(sizeof(Quad));
    Quad* quads = reinterpret_cast<Quad*>(words);
    const Quad rest = quads[quad_count];
    sync_warp();
#pragma unroll 2
    for (u32 quad = lane_index(); quad <= quad_count; quad += kLanes) {
      if (quad < quad_count && (quad > 0 || start == 0)) reinterpret_cast<Quad*>(base)[quad] = quads[quad];
      quads[quad] = {};
    }
    if (lane_index() == 0) quads[0] = rest;
    sync_warp();
    base += quad_count * sizeof(Quad);
    start = 0;
    filled %= sizeof(Quad);
  }

  DEVICE void close() {
    flush();
    write_first_bytes(filled);
  }

 private:
  DEVICE void write_first_bytes(u32 end) const {
    if (lane_index() >= start && lane_index() < end) base[lane_index()] = reinterpret_cast<u8*>(words)[lane_index()];
  }
};
