// Encodes a tile of text as codes into a symbol table, 4 KiB at a time. Each lane codes a strip of 128 bytes in shared
// memory, and then the warp copies the strips' codes out one after another.
//
//   a strip:  [ head start: 64 bytes | text: 128 bytes | 12 bytes for the window to look into ]
//               ^ codes overwrite the strip from here, behind the text that is still to be read
#pragma once

#include "symbol_table.cuh"

struct SymbolEncodeSpace {
  static constexpr u32 kHeadStart = 64, kStripBytes = 128;
  static constexpr u32 kStripWords = (kHeadStart + kStripBytes + 12) / 4;  // Odd, to spread over the banks.

  SymbolTable table;
  u32 strips[kLanes][kStripWords];
};

// Called by all 32 lanes; orders memory afterwards.
DEVICE void load_symbol_table(SymbolTable& table, WordReader codebook) {
  for (u32 word = lane_index(); word < SymbolTable::kSlots / 4; word += kLanes)
    reinterpret_cast<u32*>(table.codes)[word] = ~0u;
  table.symbols.load(codebook);
#pragma unroll 2
  for (u32 code = lane_index(); code < kEscape; code += kLanes) {
    if (table.symbols.lengths[code] > 0) table.codes[SymbolTable::slot_of(table.symbols[code])] = code;
  }
  sync_warp();
}

// Called by all 32 lanes; orders memory on both sides.
DEVICE void load_strips(SymbolEncodeSpace& space, const u8* text, u32 length) {
  const auto keep = [&](u64 index, Quad quad) {
    u32* words = space.strips[index / 8] + space.kHeadStart / 4 + index % 8 * 4;
#pragma unroll
    for (u32 j = 0; j < 4; ++j) words[j] = quad.word[j];
  };
  sync_warp();
  const u32 whole = is_aligned(text, sizeof(Quad)) ? length / sizeof(Quad) : 0;
  warp_stream<8>(whole, [&](u64 index) { return reinterpret_cast<const Quad*>(text)[index]; }, keep);
#pragma unroll 1
  for (u32 index = whole + lane_index(); index * sizeof(Quad) < length; index += kLanes) {
    keep(index, load_quad_within(text, index * sizeof(Quad), length));
  }
  sync_warp();
}

constexpr u32 kTooManyEscapes = 1 << 16;

// Returns the bytes of this lane's codes, or kTooManyEscapes if they caught up with its text.
DEVICE u32 encode_strip(SymbolEncodeSpace& space, u32 length) {
  u32* strip = space.strips[lane_index()];
  u8* codes = reinterpret_cast<u8*>(strip);
  u32 read = 0, written = 0;
  while (read < length && written < read + space.kHeadStart) {
    const u64 window = eight_bytes_at(strip + space.kHeadStart / 4, read);
    const Match match = space.table.longest(window, length - read);
    codes[written++] = match.code;
    if (match.code == kEscape) codes[written++] = u8(window);
    read += match.length;
  }
  return read < length ? kTooManyEscapes : written;
}

// Writes all of the tile but its header. Called by all 32 lanes.
DEVICE void encode_symbols(WordWriter& writer, SymbolEncodeSpace& space, WordReader codebook, const u8* text,
                           u32 length) {
  load_symbol_table(space.table, codebook);
  u8* output = reinterpret_cast<u8*>(writer.claim(0));
  const u32 room = 4 * (writer.capacity - writer.used);
  u32 written = 0;
#pragma unroll 1
  for (u32 done = 0; done < length; done += kLanes * space.kStripBytes) {
    const u32 round_bytes = smaller(length - done, kLanes * space.kStripBytes),
              first = lane_index() * space.kStripBytes;
    load_strips(space, text + done, round_bytes);
    const u32 code_bytes = encode_strip(space, smaller(round_bytes - smaller(round_bytes, first), +space.kStripBytes));
    const u32 end = written + warp_running_sum(code_bytes);
    written = from_lane(end, kLanes - 1);
    if (written > room) return writer.give_up();
    sync_warp();
    // Two strips at a time, as a strip's codes fill few lanes.
#pragma unroll 1
    for (u32 strip = lane_index() / 16; strip < kLanes; strip += 2) {
      const u32 count = from_lane(code_bytes, strip), column = lane_index() % 16;
      u8* target = output + (from_lane(end, strip) - count + column);
      const u8* codes = reinterpret_cast<const u8*>(space.strips[strip]) + column;
#pragma unroll 1
      for (i32 left = count - column; left > 0; left -= 96, codes += 96, target += 96) {
        u8 loaded[6];
#pragma unroll
        for (i32 j = 0; j < 6; ++j) loaded[j] = codes[16 * j];
#pragma unroll
        for (i32 j = 0; j < 6; ++j) {
          if (16 * j < left) target[16 * j] = loaded[j];
        }
      }
    }
  }
  if (lane_index() < -written % 4) output[written + lane_index()] = kEscape;
  writer.claim(words_for_bytes(written));
}
