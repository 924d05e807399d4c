// Text at any address, loaded as the aligned quads that hold it and then shifted. Loading its bytes one by one
// would make the encoder three times slower.
#pragma once

#include "../memory.cuh"

// Positions count from the quad that holds the text's first byte, which lies in the same allocation.
struct SkewedText {
  const u8* bytes;
  u32 skew;
  u32 end;

  DEVICE static SkewedText of(const u8* text, u32 length) {
    const u32 skew = reinterpret_cast<u64>(text) % sizeof(Quad);
    return {text - skew, skew, skew + length};
  }

  DEVICE const Quad* quads_at(u32 position) const { return reinterpret_cast<const Quad*>(bytes + position); }
  // With zeros from the end on.
  DEVICE Quad any_quad(u32 position) const { return load_quad_within(bytes, position, end); }

  // The text's 16 bytes that start in `low`, and go on in the next quad.
  DEVICE Quad shifted(Quad low, Quad high) const {
    u32 words[8];
#pragma unroll
    for (u32 j = 0; j < 4; ++j) words[j] = low.word[j], words[4 + j] = high.word[j];
#pragma unroll
    for (u32 j = 0; j < 6; ++j) words[j] = skew & 8 ? words[j + 2] : words[j];
#pragma unroll
    for (u32 j = 0; j < 5; ++j) words[j] = skew & 4 ? words[j + 1] : words[j];
    Quad quad;
#pragma unroll
    for (u32 j = 0; j < 4; ++j) quad.word[j] = funnel_right(words[j], words[j + 1], 8 * skew);
    return quad;
  }
};
