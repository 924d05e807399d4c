// The frame of docs/format.md. rust/format says the same for the host, and the tests that cross every encoder with
// every decoder hold the two together.
#pragma once

#include "warp.cuh"

constexpr u32 kMagic = 0x4b5053;  // "SPK", in the low bytes of the second word.
constexpr u32 kVersion = 1;
constexpr u32 kHeaderWords = 4;
constexpr u32 kChecksumWords = 2;
constexpr u32 kMaxPieces = 1 << 18;
constexpr u32 kTileValues = 1024;
constexpr u32 kMaxTileWords = 1 << 19;

DEVICE u32 field(u32 word, u32 first, u32 count) { return word >> first & ((1u << count) - 1); }

DEVICE u32 words_for_bytes(u32 bytes) { return divide_up(bytes, 4); }
DEVICE u32 words_for_bits(u32 bits) { return divide_up(bits, 32); }

// What the word at `index` of a frame adds to its checksum.
DEVICE u64 checksum_term(u32 word, u32 index) {
  const u32 key = (2 * index + 1) * 0x9e3779b1;
  const u32 mixed = (word ^ key) * 0x85ebca6b;
  return u64(mixed ^ mixed >> 15) * key;
}

enum class Kind : u32 {
  kBytes,
  kText,
  kValidity,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kFloat32,
  kFloat64,
  kOffsets32,
  kOffsets64,
  kCount
};

DEVICE bool is_numeric(Kind kind) { return kind > Kind::kText; }
DEVICE bool is_float(Kind kind) { return kind == Kind::kFloat32 || kind == Kind::kFloat64; }
DEVICE bool is_offsets(Kind kind) { return kind == Kind::kOffsets32 || kind == Kind::kOffsets64; }
DEVICE bool has_dictionaries(Kind kind) { return kind == Kind::kInt32 || kind == Kind::kInt64 || is_float(kind); }

// The base-2 logarithms of a value's bytes and a full tile's. Each hex digit is one kind's, the first kind's lowest.
DEVICE u32 value_shift(Kind kind) { return 0x323243210000ull >> 4 * u32(kind) & 15; }
DEVICE u32 tile_shift(Kind kind) { return 10 + u32(0x323243210036ull >> 4 * u32(kind) & 15); }

// The tiles in a piece of `bytes`, which is not 0.
DEVICE u32 count_tiles(Kind kind, u64 bytes) { return u32((bytes - 1) >> tile_shift(kind)) + 1; }

struct PieceEntry {
  u64 bits;

  DEVICE static PieceEntry of(Kind kind, u64 end_byte, u64 end_tile) {
    return {end_byte | end_tile << 34 | u64(kind) << 59};
  }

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

enum class Encoding : u32 { kStored, kLz4, kIntegers, kDecimals, kDictionary, kSymbols };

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
  DEVICE static TileHeader dictionary(u32 tail_bytes, u32 codebook) {
    return {u32(Encoding::kDictionary) | tail_bytes << 4 | codebook << 10};
  }
  DEVICE static TileHeader symbols(u32 codebook) { return {u32(Encoding::kSymbols) | codebook << 10}; }
  // Part 0 is the values, or the low halves of 128-bit ones. Part 1 is the high halves.
  DEVICE void set_numbers(u32 part, Numbers numbers) { word |= numbers.bits() << (10 + 5 * part) | part << 14; }

  DEVICE Encoding encoding() const { return Encoding(field(word, 0, 4)); }
  DEVICE u32 block_bytes() const { return word >> 4; }
  DEVICE u32 tail_bytes() const { return field(word, 4, 6); }
  DEVICE Numbers numbers(u32 part) const { return Numbers::from_bits(word >> (10 + 5 * part)); }
  DEVICE bool has_high_halves() const { return field(word, 14, 1); }
  DEVICE u32 codebook() const { return word >> 10; }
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

struct NumbersHeader {
  u32 word;

  DEVICE static NumbersHeader of(u32 entry_count, bool wide) { return {entry_count | u32(wide) << 16}; }

  DEVICE u32 entry_count() const { return field(word, 0, 16); }
  DEVICE u32 wide() const { return field(word, 16, 1); }
};

constexpr u32 kMaxStringBytes = 4096;
constexpr u32 kMaxTextPaddingBytes = 63;

struct StringsHeader {
  u32 word;

  DEVICE static StringsHeader fitting(u32 entry_count, u32 common_bytes, u32 total_bytes) {
    const u32 last_end = total_bytes - entry_count * common_bytes;
    return {entry_count | u32((last_end > 0) + (last_end > 0xff) + (last_end > 0xffff)) << 16 | common_bytes << 18};
  }

  DEVICE u32 entry_count() const { return field(word, 0, 16); }
  DEVICE u32 end_bytes() const { return (1 << field(word, 16, 2)) / 2; }
  DEVICE u32 common_bytes() const { return word >> 18; }
};

constexpr u32 kMaxSymbolBytes = 8;
constexpr u32 kEscape = 255;

// The encodings that an encoder may choose, with the bits of `Encodings` in rust/format.
struct Allowed {
  u32 bits;

  DEVICE Allowed without_delta() const { return {bits & ~(1u << 1)}; }

  DEVICE bool packing() const { return bits & 0x1ff; }
  DEVICE bool delta() const { return bits & 1 << 1; }
  DEVICE bool runs() const { return bits & 1 << 2; }
  DEVICE bool sparse() const { return bits & 1 << 3; }
  DEVICE bool patches() const { return bits & 1 << 4; }
  DEVICE bool divisor() const { return bits & 1 << 5; }
  DEVICE bool zero() const { return bits & 1 << 6; }
  DEVICE bool decimals() const { return bits & 1 << 7; }
  DEVICE bool dictionary() const { return bits & 1 << 8; }
  DEVICE bool symbols() const { return bits & 1 << 9; }
  DEVICE bool lz4() const { return bits & 1 << 10; }
};
