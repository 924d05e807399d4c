// A tile of integers or decimals, from the caller's bytes to its words and back. Called by all 32 lanes.
#pragma once

#include "decimals.cuh"
#include "numbers.cuh"

// Writes all of the tile but its header, which it returns.
DEVICE TileHeader encode_numeric_tile(WordWriter& writer, ValueSpace& space, Kind kind, const u8* bytes, u32 length,
                                      u32 tail_bytes, Allowed allowed) {
  const u32 shift = value_shift(kind), count = (length - tail_bytes) >> shift;
  TileHeader header = TileHeader::integers(tail_bytes);
  // One loop serves a second try at floats and the high halves of 128-bit integers, so the code is there only once.
  bool tries_decimals = is_float(kind) && allowed.decimals();
#pragma unroll 1
  for (u32 half = 0, halves = 1; half < halves;) {
    Loaded loaded = load_values(space, bytes, count, shift, half);
    Decimals decimals{kNoExponent};
    if (tries_decimals) {
      decimals = shift == 3 ? to_decimals(Values<i64>{space, count}) : to_decimals(Values<i32>{space, count});
      tries_decimals = false;
      if (decimals.exception_count > kMaxExceptions) continue;
    }
    if (decimals.exponent != kNoExponent) {
      header = TileHeader::decimals(tail_bytes, decimals.exponent, decimals.exception_count);
      loaded.is_wide = decimals.is_wide;
    }
    header.set_numbers(half, encode_numbers(writer, space, count, loaded.is_wide, allowed));
    if (decimals.exception_count > 0) write_exceptions(writer, decimals, bytes, shift - 1);
    if (loaded.has_high_halves) halves = 2;
    ++half;
  }
  if (tail_bytes > 0) writer.put_bytes(bytes + length - tail_bytes, tail_bytes);
  return header;
}

// Decodes the `count` values of a tile. Returns whether they are sound, valid in every lane.
DEVICE bool decode_numeric_tile(WordReader& reader, ValueSpace& space, Kind kind, TileHeader header, u8* bytes,
                                u32 count) {
  const bool has_decimals = header.encoding() == Encoding::kDecimals;
  const u32 shift = value_shift(kind), halves = kind == Kind::kInt128 && header.has_high_halves() ? 2 : 1;
#pragma unroll 1
  for (u32 half = 0; half < halves; ++half) {
    DecodedNumbers numbers = decode_numbers(reader, space, count, header.numbers(half), shift > 2 || has_decimals);
    if (numbers.is_sound && has_decimals) {
      numbers = {shift == 3 ? from_decimals<i64>(reader, space, count, numbers.is_wide, header)
                            : from_decimals<i32>(reader, space, count, numbers.is_wide, header),
                 true};
    }
    if (!numbers.is_sound) return false;
    store_values(space, numbers.is_wide, bytes, count, shift, half);
  }
  return true;
}
