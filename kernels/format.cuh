// The frame of docs/format.md. rust/format says the same for the host, and the tests that cross every encoder with
// every decoder hold the two together.
#pragma once

#include "warp.cuh"

constexpr u32 kMagic = 0x4b5053;  // "SPK", in the low bytes of the second word.
constexpr u32 kVersion = 1;
constexpr u32 kHeaderWords = 4;
constexpr u32 kChecksumWords = 2;
constexpr u32 kMaxPieces = 1 << 20;
constexpr u32 kTileValues = 1024;
// No sound tile comes near this length.
constexpr u32 kMaxTileWords = 1 << 15;

DEVICE u32 field(u32 word, u32 first, u32 count) { return word >> first & ((1u << count) - 1); }

DEVICE u32 words_for_bytes(u32 bytes) { return divide_up(bytes, 4); }
DEVICE u32 words_for_bits(u32 bits) { return divide_up(bits, 32); }

// What the word at `index` of a frame adds to its checksum.
DEVICE u64 checksum_term(u32 word, u32 index) {
  const u32 key = (2 * index + 1) * 0x9e3779b1;
  const u32 mixed = (word ^ key) * 0x85ebca6b;
  return u64(mixed ^ mixed >> 15) * key;
}

enum class Kind : u32 { kBytes, kText, kValidity, kInt8, kInt16, kInt32, kInt64, kInt128, kFloat32, kFloat64, kCount };

DEVICE bool is_numeric(Kind kind) { return kind > Kind::kText; }
DEVICE bool is_float(Kind kind) { return kind == Kind::kFloat32 || kind == Kind::kFloat64; }

// The base-2 logarithms of a value's bytes and a full tile's. Each hex digit is one kind's, the first kind's lowest.
DEVICE u32 value_shift(Kind kind) { return 0x3243210000ull >> 4 * u32(kind) & 15; }
DEVICE u32 tile_shift(Kind kind) { return 10 + u32(0x3243210046ull >> 4 * u32(kind) & 15); }

struct PieceEntry {
  u64 bits;

  DEVICE u64 end_byte() const { return bits & ((1ull << 34) - 1); }
  DEVICE u32 end_tile() const { return field(u32(bits >> 32), 2, 25); }
  DEVICE Kind kind() const { return Kind(bits >> 59); }
};

// How a sequence of 64-bit numbers is stored: as base + step * code, with the codes in planes of 32 bits.
struct Numbers {
  u32 scale_words;
  bool zero_apart;
  bool two_planes;

  DEVICE static Numbers from_bits(u32 bits) { return {bits & 3, (bits & 4) != 0, (bits & 8) != 0}; }
  DEVICE u32 bits() const { return scale_words | u32(zero_apart) << 2 | u32(two_planes) << 3; }
};

enum class Encoding : u32 { kStored, kLz4, kIntegers, kDecimals };

constexpr u32 kMaxExponent = 18;
constexpr u32 kMaxExceptions = 255;

struct TileHeader {
  u32 word;

  DEVICE static TileHeader stored() { return {u32(Encoding::kStored)}; }
  DEVICE static TileHeader lz4(u32 block_bytes) { return {u32(Encoding::kLz4) | block_bytes << 4}; }
  DEVICE static TileHeader integers(u32 tail_bytes) { return {u32(Encoding::kIntegers) | tail_bytes << 4}; }
  DEVICE static TileHeader decimals(u32 tail_bytes, u32 exponent, u32 exception_count) {
    return {u32(Encoding::kDecimals) | tail_bytes << 4 | exponent << 14 | exception_count << 19};
  }
  // Part 0 is the values, or the low halves of 128-bit ones. Part 1 is the high halves.
  DEVICE void set_numbers(u32 part, Numbers numbers) { word |= numbers.bits() << (10 + 5 * part) | part << 14; }

  DEVICE Encoding encoding() const { return Encoding(field(word, 0, 4)); }
  DEVICE u32 block_bytes() const { return word >> 4; }
  DEVICE u32 tail_bytes() const { return field(word, 4, 6); }
  DEVICE Numbers numbers(u32 part) const { return Numbers::from_bits(word >> (10 + 5 * part)); }
  DEVICE bool has_high_halves() const { return field(word, 14, 1); }
  DEVICE u32 exponent() const { return field(word, 14, 5); }
  DEVICE u32 exception_count() const { return field(word, 19, 8); }
};

enum class Selection : u32 { kAll, kRuns, kSparse, kCount };

constexpr u32 kMaxPatches = 255;
constexpr u32 kPatchIndexBits = 10;

struct PlaneHeader {
  u32 word;

  DEVICE static PlaneHeader of(u32 width_bits, Selection selection, bool delta, u32 patch_count, u32 reference) {
    const bool is_short = i32(reference << 18) >> 18 == i32(reference);
    return {width_bits | u32(selection) << 6 | u32(delta) << 8 | patch_count << 9 |
            (is_short ? reference << 18 : 1 << 17)};
  }

  DEVICE u32 width_bits() const { return field(word, 0, 6); }
  DEVICE Selection selection() const { return Selection(field(word, 6, 2)); }
  DEVICE bool delta() const { return field(word, 8, 1); }
  DEVICE u32 patch_count() const { return field(word, 9, 8); }
  DEVICE bool has_long_reference() const { return field(word, 17, 1); }
  DEVICE u32 short_reference() const { return i32(word) >> 18; }
};
