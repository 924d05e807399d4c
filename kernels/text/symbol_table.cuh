// A table of up to 255 symbols in shared memory, arranged so that the longest match takes three probes and no search.
#pragma once

#include "../words.cuh"

// From 1 to 8 bytes, the first in the lowest bits and zeros past the last.
struct Symbol {
  u64 bytes;
  u32 length;

  // As much of the two together as a symbol holds. This one must leave room.
  DEVICE Symbol followed_by(Symbol next) const {
    return {bytes | next.bytes << 8 * length, smaller(length + next.length, kMaxSymbolBytes)};
  }
};

// What each code stands for.
struct Symbols {
  u64 bytes[256];
  alignas(4) u8 lengths[256];

  DEVICE Symbol operator[](u32 code) const { return {bytes[code], lengths[code]}; }

  DEVICE void set(u32 code, Symbol symbol) {
    bytes[code] = symbol.bytes;
    lengths[code] = symbol.length;
  }

  // Reads a codebook; the codes past its last get a length of 0. Returns whether it is sound, valid in every lane.
  // Called by all 32 lanes, which take eight symbols each. Orders memory afterwards.
  DEVICE bool load(WordReader codebook) {
    const u32 count = field(codebook.next(), 0, 8), first = 8 * lane_index();
    const u32* length_words = codebook.take(divide_up(count, 8));
    if (!codebook.is_sound()) return false;
    const u32 in_use = first < count ? low_bits(4 * (count - first)) : 0;
    const u32 nibbles = ((in_use ? length_words[lane_index()] : 0) & 0x77777777) + 0x11111111 & in_use;
    const u32 my_bytes = ((nibbles & 0x0f0f0f0f) + (nibbles >> 4 & 0x0f0f0f0f)) * 0x01010101 >> 24;
    const u32 so_far = warp_running_sum(my_bytes);
    const u32* words = codebook.take(words_for_bytes(from_lane(so_far, kLanes - 1)));
    if (!codebook.is_sound()) return false;
    u32 start = so_far - my_bytes;
#pragma unroll
    for (u32 j = 0; j < 8; ++j) {
      const u32 length = field(nibbles, 4 * j, 4);
      set(first + j, {length == 0 ? 0 : eight_bytes_at(words, start) & ~0ull >> (64 - 8 * length), length});
      start += length;
    }
    sync_warp();
    return true;
  }
};

struct Match {
  u32 code;  // The escape if no symbol matches.
  u32 length;
};

struct SymbolTable {
  static constexpr u32 kLongSlots = 1024, kPairSlots = 1024, kSlots = kLongSlots + kPairSlots + 256;

  Symbols symbols;
  // The code of the symbol in each slot, or the escape. Two symbols that want the same slot cannot both be here.
  alignas(16) u8 codes[kSlots];

  // By the first three bytes.
  DEVICE static u32 long_slot(u32 bytes) { return bytes * (0x9e3779b1 << 8) >> 22; }
  // Linear, so that the pairs of a small alphabet rarely collide.
  DEVICE static u32 pair_slot(u32 bytes) { return kLongSlots + dot_bytes(bytes, 1 << 8 | 81, 0) % kPairSlots; }
  DEVICE static u32 byte_slot(u32 bytes) { return kLongSlots + kPairSlots + (bytes & 255); }

  DEVICE static u32 slot_of(Symbol symbol) {
    const u32 bytes = u32(symbol.bytes);
    return symbol.length == 1 ? byte_slot(bytes) : symbol.length == 2 ? pair_slot(bytes) : long_slot(bytes);
  }

  // The longest symbol in the first `left` bytes of `window`.
  DEVICE Match longest(u64 window, u32 left) const {
    const u32 front = u32(window);
    const u32 long_code = codes[long_slot(front)], pair_code = codes[pair_slot(front)],
              byte_code = codes[byte_slot(front)];
    const Symbol candidate = symbols[long_code];
    const u32 pair = u32(symbols.bytes[pair_code]);
    // The escape's length is 0, which never fits.
    const bool is_long =
        (candidate.length - 1 < left) & ((window ^ candidate.bytes) << ((64 - 8 * candidate.length) & 63) == 0);
    const bool is_pair = (pair_code != kEscape) & (left >= 2) & (u16(front) == pair);
    return {is_long ? long_code : is_pair ? pair_code : byte_code, is_long ? candidate.length : 1u + is_pair};
  }
};
