// The strings of a group of rows, each read by one lane, 16 bytes at a time.
#pragma once

#include "distinct.cuh"

// Whole aligned pairs of words are loaded, so this many bytes must follow the text.
constexpr u32 kStringOverread = 24;

struct String {
  const u8* bytes;
  u32 length;

  // The 16 bytes from `start` on, with zeros past the end. Their three loads are in flight together.
  DEVICE Quad quad_at(u32 start) const {
    const u32 skew = reinterpret_cast<u64>(bytes) % sizeof(Pair);
    const Pair* pairs = reinterpret_cast<const Pair*>(bytes + start - skew);
    const Pair loaded[3] = {pairs[0], pairs[1], pairs[2]};
    u32 words[5];
#pragma unroll
    for (u32 j = 0; j < 5; ++j) words[j] = skew < 4 ? loaded[j / 2].word[j % 2] : loaded[(j + 1) / 2].word[(j + 1) % 2];
    const i32 bits = 8 * (length - start);
    Quad quad;
#pragma unroll
    for (i32 j = 0; j < 4; ++j) {
      quad.word[j] = funnel_right(words[j], words[j + 1], 8 * skew) & low_bits(larger(bits - 32 * j, 0));
    }
    return quad;
  }

  // `head` is `quad_at(0)`, here and below.
  DEVICE u32 hash(Quad head) const {
    u32 hash = mix_quad(length, head);
#pragma unroll 1
    for (u32 start = sizeof(Quad); start < length; start += sizeof(Quad)) hash = mix_quad(hash, quad_at(start));
    return finish_hash(hash);
  }

  DEVICE bool equals(Quad head, String other) const {
    if (length != other.length) return false;
    other.length = length;  // Lets the compiler share the masks.
    u32 bits = differing_bits(head, other.quad_at(0));
#pragma unroll 1
    for (u32 start = sizeof(Quad); start < length; start += sizeof(Quad)) {
      bits |= differing_bits(quad_at(start), other.quad_at(start));
    }
    return bits == 0;
  }

  DEVICE void copy_to(u8* target) const {
#pragma unroll 1
    for (u32 start = 0; start < length; start += sizeof(Quad)) {
      const Quad quad = quad_at(start);
#pragma unroll
      for (u32 byte = 0; byte < sizeof(Quad); ++byte) {
        if (start + byte < length) target[start + byte] = u8(quad.word[byte / 4] >> byte % 4 * 8);
      }
    }
  }

 private:
  DEVICE static u32 mix_quad(u32 hash, Quad quad) {
    return mix_hash(mix_hash(mix_hash(mix_hash(hash, quad.word[0]), quad.word[1]), quad.word[2]), quad.word[3]);
  }

  DEVICE static u32 differing_bits(Quad a, Quad b) {
    return (a.word[0] ^ b.word[0]) | (a.word[1] ^ b.word[1]) | (a.word[2] ^ b.word[2]) | (a.word[3] ^ b.word[3]);
  }
};

// The low words of a string's two offsets.
struct Bounds {
  u32 start, end;
};

// The rows of a group, whose offsets are aligned and whose text is shorter than 2 GiB.
struct StringRows {
  const u8* text;  // From the first row's string on.
  u32 text_bytes;
  const u32* offsets;
  u32 offset_words;
  u64 first_offset;
  u32 count;

  DEVICE Bounds bounds(u32 row) const {
    const u32* offset = offsets + row * offset_words;
    return {offset[0], offset[offset_words]};
  }

  DEVICE bool is_sound(u32 row, Bounds bounds) const {
    if (offset_words == 2 && (join(offsets[2 * row], offsets[2 * row + 1]) - first_offset) >> 32 != 0) return false;
    const u32 start = bounds.start - u32(first_offset), end = bounds.end - u32(first_offset);
    return (start <= end) & (end <= text_bytes) & (end - start <= kMaxStringBytes);
  }

  // Safe only for sound bounds.
  DEVICE String string(Bounds bounds) const {
    return {text + (bounds.start - u32(first_offset)), bounds.end - bounds.start};
  }
  DEVICE String operator[](u32 row) const { return string(bounds(row)); }
};
