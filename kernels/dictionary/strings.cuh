// The strings of a group of rows, each read by one lane.
#pragma once

#include "distinct.cuh"

// Some bytes of a string, with zeros past its end. Most dictionaries are of short strings, which take one word or two.
template <u32 kWords>
struct Chunk {
  u32 word[kWords];

  // Zeros add nothing, so a string has the same hash in chunks of any length.
  DEVICE u64 add_to_hash(u64 hash) const {
    constexpr u32 kFactors[] = {kHashA, kHashB, kHashC, kHashD};
#pragma unroll
    for (u32 j = 0; j < kWords; ++j) hash += u64(word[j]) * kFactors[j];
    return hash;
  }

  DEVICE u32 differing_bits(Chunk other) const {
    u32 bits = 0;
#pragma unroll
    for (u32 j = 0; j < kWords; ++j) bits |= word[j] ^ other.word[j];
    return bits;
  }
};

constexpr u32 kLongChunkWords = 4, kLongChunkBytes = 4 * kLongChunkWords;

// If `kIsPadded`, kStringOverread bytes may be read after the text. If not, its last strings are read byte by byte.
template <bool kIsPadded>
struct String {
  const u8* bytes;
  u32 length;
  const u8* text_end;

  // `start` is a multiple of 8. The loads are in flight together.
  template <u32 kWords = kLongChunkWords>
  DEVICE Chunk<kWords> chunk_at(u32 start) const {
    if (!kIsPadded && text_end - (bytes + start) < kStringOverread) {
      const Quad exact = load_quad_within(bytes + start, 0, length - start);
      return reinterpret_cast<const Chunk<kWords>&>(exact);
    }
    const u64 address = reinterpret_cast<u64>(bytes) + start;
    u32 words[kLongChunkWords + 1];
    if (kWords < kLongChunkWords) {
#pragma unroll
      for (u32 j = 0; j <= kWords; ++j) words[j] = load_constant(reinterpret_cast<const u32*>(address & ~3ull) + j);
    } else {
      // A load costs by the cache lines that its lanes touch and not by its width.
      const Pair* pairs = reinterpret_cast<const Pair*>(address & ~7ull);
      const bool needs_third = u32(address) % 8 + length - start > 16;
      const Pair loaded[3] = {load_constant(pairs), load_constant(pairs + 1),
                              needs_third ? load_constant(pairs + 2) : Pair{}};
      const bool starts_high = (u32(address) & 4) != 0;
#pragma unroll
      for (u32 j = 0; j <= kLongChunkWords; ++j) {
        words[j] = starts_high ? loaded[(j + 1) / 2].word[(j + 1) % 2] : loaded[j / 2].word[j % 2];
      }
    }
    const u32 bits = 8 * (length - start);
    Chunk<kWords> chunk;
#pragma unroll
    for (u32 j = 0; j < kWords; ++j) {
      chunk.word[j] = funnel_right(words[j], words[j + 1], 8 * u32(address)) & low_bits(larger<i32>(bits - 32 * j, 0));
    }
    return chunk;
  }

  // `head` is its first chunk, here and below. If that is a short one, it is the whole string.
  template <u32 kWords>
  DEVICE u32 hash(Chunk<kWords> head) const {
    const auto fold = [](u64 sum) { return (u32(sum) ^ u32(sum >> 32)) * kHashMix; };
    u32 hash = fold(head.add_to_hash(length));
#pragma unroll 1
    for (u32 start = kLongChunkBytes; kWords == kLongChunkWords && start < length; start += kLongChunkBytes) {
      hash = fold(chunk_at(start).add_to_hash(hash));
    }
    return hash;
  }

  // The other string must be as long.
  template <u32 kWords>
  DEVICE bool equals(Chunk<kWords> head, const u8* other_bytes) const {
    const String other{other_bytes, length, text_end};
    u32 bits = head.differing_bits(other.chunk_at<kWords>(0));
#pragma unroll 1
    for (u32 start = kLongChunkBytes; kWords == kLongChunkWords && start < length; start += kLongChunkBytes) {
      bits |= chunk_at(start).differing_bits(other.chunk_at(start));
    }
    return bits == 0;
  }

  DEVICE void copy_to(u8* target) const {
    constexpr u32 kWords = 2;
#pragma unroll 1
    for (u32 start = 0; start < length; start += 4 * kWords) {
      const Chunk<kWords> chunk = chunk_at<kWords>(start);
#pragma unroll
      for (u32 byte = 0; byte < 4 * kWords; ++byte) {
        if (start + byte < length) store_global(target + start + byte, u8(chunk.word[byte / 4] >> byte % 4 * 8));
      }
    }
  }
};

// The low words of a string's two offsets.
struct Bounds {
  u32 start, end;
};

// What a thread counts of its rows, for the estimates. Tallies can be added up by their bits.
struct RowTally {
  u32 bits;

  DEVICE void add(bool is_change, u32 length) { bits += is_change + (smaller(length, 1u) << 16); }
  // The rows whose string is not the one before.
  DEVICE u32 change_count() const { return bits & 0xffff; }
  DEVICE u32 nonempty_count() const { return bits >> 16; }
};

// The rows of a group, whose offsets are aligned and whose text is shorter than 2 GiB.
template <u32 kOffsetWords, bool kIsPadded>
struct StringRows {
  const u8* text;  // From the first row's string on.
  u32 text_bytes;
  const u32* offsets;
  u64 first_offset;
  u32 count;

  DEVICE Bounds bounds(u32 row) const {
    const u32* offset = offsets + row * kOffsetWords;
    return {load_constant(offset), load_constant(offset + kOffsetWords)};
  }

  template <u32 kCount>
  DEVICE void consecutive_bounds(u32 first_row, Bounds (&bounds)[kCount]) const {
    const u32* offset = offsets + first_row * kOffsetWords;
    u32 start = load_constant(offset);
#pragma unroll
    for (u32 j = 0; j < kCount; start = bounds[j++].end)
      bounds[j] = {start, load_constant(offset + (j + 1) * kOffsetWords)};
  }

  DEVICE bool is_sound(Bounds bounds) const {
    const u32 start = bounds.start - u32(first_offset), end = bounds.end - u32(first_offset);
    return (start <= end) & (end <= text_bytes) & (end - start <= kMaxStringBytes);
  }

  // Of 64-bit offsets, `bounds` reads the low words alone. This tells whether the high one of `row` goes with that.
  DEVICE bool has_sound_high_word(u32 row) const {
    if (kOffsetWords == 1) return true;
    return (join(load_constant(offsets + 2 * row), load_constant(offsets + 2 * row + 1)) - first_offset) >> 32 == 0;
  }

  // Safe only for sound bounds.
  DEVICE String<kIsPadded> string(Bounds bounds) const {
    return {text + (bounds.start - u32(first_offset)), bounds.end - bounds.start, text + text_bytes};
  }
  DEVICE String<kIsPadded> operator[](u32 row) const { return string(bounds(row)); }
  DEVICE const u8* start_of(u32 row) const {
    return text + (load_constant(offsets + row * kOffsetWords) - u32(first_offset));
  }
};
