// Loads and stores at addresses that the caller chose, and so may have any alignment.
#pragma once

#include "warp.cuh"

DEVICE bool is_aligned(const void* pointer, u32 bytes) { return reinterpret_cast<u64>(pointer) % bytes == 0; }

DEVICE u64 join(u32 low, u32 high) {
  const Pair words{{low, high}};
  return reinterpret_cast<const u64&>(words);
}

// The 8 bytes at any byte `position` of `words`. Three words are loaded.
DEVICE u64 eight_bytes_at(const u32* words, u32 position) {
  const u32* at = words + position / 4;
  return join(funnel_right(at[0], at[1], 8 * position), funnel_right(at[1], at[2], 8 * position));
}

// The same for words that `load_constant` may take.
DEVICE u64 eight_constant_bytes_at(const u32* words, u32 position) {
  const u32* at = words + position / 4;
  const u32 loaded[3] = {load_constant(at), load_constant(at + 1), load_constant(at + 2)};
  return join(funnel_right(loaded[0], loaded[1], 8 * position), funnel_right(loaded[1], loaded[2], 8 * position));
}

// The little-endian integer in the `count` bytes at `bytes`. Here and below, a source in device memory is one that
// nothing writes during the kernel.
template <class T>
DEVICE T load_bytes(const u8* bytes, u32 count = sizeof(T)) {
  u64 value = 0;
#pragma unroll
  for (u32 index = 0; index < sizeof(T); ++index) {
    if (index < count) value |= u64(load_constant(bytes + index)) << 8 * index;
  }
  return T(value);
}

// The 16 bytes at `position`, a multiple of 16, with zeros for those from `length` on.
DEVICE Quad load_quad_within(const u8* bytes, u32 position, u32 length) {
  if (is_aligned(bytes, sizeof(Quad)) && position + sizeof(Quad) <= length) {
    return load_constant(reinterpret_cast<const Quad*>(bytes + position));
  }
  u64 low = 0, high = 0;
#pragma unroll 1
  for (u32 index = smaller<u32>(position + sizeof(Quad), length); index > position; --index) {
    high = high << 8 | low >> 56;
    low = low << 8 | load_constant(bytes + index - 1);
  }
  return {{u32(low), u32(low >> 32), u32(high), u32(high >> 32)}};
}

template <class T>
DEVICE void store_bytes(u8* bytes, T value) {
#pragma unroll
  for (u32 index = 0; index < sizeof(T); ++index) store_global(bytes + index, u8(u64(value) >> 8 * index));
}

template <class T>
DEVICE void store_anywhere(u8* bytes, T value) {
  if (is_aligned(bytes, sizeof(T))) {
    store_global(reinterpret_cast<T*>(bytes), value);
  } else {
    store_bytes(bytes, value);
  }
}

// Calls `use(index, load(index))` for each index below `count`, spread over the lanes. `kDepth` loads are issued
// before the first use, which the compiler would not do by itself once `use` stores. Called by all 32 lanes.
template <u32 kDepth, class Load, class Use>
DEVICE void warp_stream(u32 count, Load load, Use use) {
  u32 index = lane_index();
#pragma unroll 1
  for (; index + (kDepth - 1) * kLanes < count; index += kDepth * kLanes) {
    decltype(load(u64())) loaded[kDepth];
#pragma unroll
    for (u32 step = 0; step < kDepth; ++step) loaded[step] = load(u64(index) + step * kLanes);
#pragma unroll
    for (u32 step = 0; step < kDepth; ++step) use(u64(index) + step * kLanes, loaded[step]);
  }
  if (index >= count) return;
  decltype(load(u64())) loaded[kDepth];
#pragma unroll
  for (u32 step = 0; step + 1 < kDepth; ++step) loaded[step] = load(u64(smaller(index + step * kLanes, count - 1)));
#pragma unroll
  for (u32 step = 0; step + 1 < kDepth; ++step) {
    if (index + step * kLanes >= count) return;
    use(u64(index) + step * kLanes, loaded[step]);
  }
}

// Stores whole words of the target, each from the one or two words of the source that hold its bytes. Called by all 32
// lanes.
DEVICE void warp_copy(u8* target, const u8* source, u32 bytes) {
  // The bytes at either end go alone, so that no load reaches outside the source.
  const u32 first_bytes = smaller(4 + u32(-reinterpret_cast<u64>(target) % 4), bytes);
  const u32 word_count = larger((bytes - first_bytes) / 4, 1u) - 1;
  const u32 edge = lane_index() < first_bytes ? lane_index() : lane_index() + 4 * word_count;
  if (edge < bytes) store_global(target + edge, load_constant(source + edge));

  const u32 skew = reinterpret_cast<u64>(source + first_bytes) % 4;
  const u32* words = reinterpret_cast<const u32*>(source + first_bytes - skew);
  warp_stream<8>(
      word_count, [&](u64 index) { return Pair{{load_constant(words + index), load_constant(words + index + 1)}}; },
      [&](u64 index, Pair loaded) {
        const u32 word = funnel_right(loaded.word[0], loaded.word[1], 8 * skew);
        store_global(reinterpret_cast<u32*>(target + first_bytes) + index, word);
      });
}

// Copies `count` bytes to whole words, with zeros to fill the last. Called by all 32 lanes.
DEVICE void warp_copy_to_words(u32* words, const u8* bytes, u32 count) {
  const u32 whole = is_aligned(bytes, 4) ? count / 4 : 0;
  warp_stream<8>(
      whole, [&](u64 index) { return load_constant(reinterpret_cast<const u32*>(bytes) + index); },
      [&](u64 index, u32 word) { store_global(words + index, word); });
#pragma unroll 1
  for (u32 index = whole + lane_index(); 4 * index < count; index += kLanes) {
    store_global(words + index, load_bytes<u32>(bytes + 4 * index, count - 4 * index));
  }
}

// Copies the first `count` bytes of `words`. Called by all 32 lanes.
DEVICE void warp_copy_from_words(u8* bytes, const u32* words, u32 count) {
  const u32 whole = is_aligned(bytes, 4) ? count / 4 : 0;
  warp_stream<8>(
      whole, [&](u64 index) { return load_constant(words + index); },
      [&](u64 index, u32 word) { store_global(reinterpret_cast<u32*>(bytes) + index, word); });
  const u8* rest = reinterpret_cast<const u8*>(words + whole);
  warp_stream<4>(
      count - 4 * whole, [&](u64 index) { return load_constant(rest + index); },
      [&](u64 index, u8 byte) { store_global(bytes + 4 * whole + index, byte); });
}
