// Estimates from a sample how much of a text LZ4 would find again.
#pragma once

#include "../block.cuh"

constexpr u32 kSeenWords = 4096;

// The share of places in the middle 8 KiB, as much as LZ4 sees at once, whose next 16 bytes occur at no other that was
// counted first. `seen` is kSeenWords of shared memory. Called by all threads; holds barriers; valid in every thread.
DEVICE float novel_share(u32* seen, const u8* text, u32 length) {
  constexpr u32 kSampleBytes = 8 << 10;
  const u32 start = (length - smaller(length, kSampleBytes)) / 32 * 16, end = smaller(length, start + kSampleBytes);
  block_fill(seen, kSeenWords, 0);
  sync_block();
  u32 repeat_count = 0;
#pragma unroll 1
  for (u32 position = start + 16 * thread_index(); position + 32 <= end; position += 16 * kBlockThreads) {
    const Quad quads[2] = {load_quad_within(text, position, end), load_quad_within(text, position + 16, end)};
    const auto word_at = [&](u32 byte) {
      return funnel_right(quads[byte / 16].word[byte / 4 % 4], quads[(byte + 4) / 16].word[(byte / 4 + 1) % 4],
                          8 * byte);
    };
#pragma unroll
    for (u32 byte = 0; byte < 16; ++byte) {
      const u32 hash = word_at(byte) * 0x9e3779b1 + word_at(byte + 4) * 0x85ebca6b + word_at(byte + 8) * 0xc2b2ae3d +
                       word_at(byte + 12) * 0x27d4eb2f;
      const u32 bit = hash >> 15;
      repeat_count += atomic_or(seen + bit / 32, 1u << bit % 32) >> bit % 32 & 1;
    }
  }
  const float places = float(end - start), novel = places - float(block_sums(repeat_count).total);
  // So many places find their bit set by another's.
  const float by_chance = multiply_rounded(novel, novel) / (2 * 32 * kSeenWords);
  return smaller(1.0f, (novel + by_chance) / places);
}
