// Decodes a tile of symbols, 128 codes at a time. Each lane takes a word of four, a scan of their lengths tells it
// where they go, and it merges them into the output's window.
#pragma once

#include "../output_window.cuh"
#include "symbol_table.cuh"

struct SymbolDecodeSpace {
  Symbols symbols;
  alignas(16) u32 window[OutputWindow::kWords];
};

DEVICE void merge_symbol(OutputWindow window, u32 position, u64 bytes) {
  const u32 low = u32(bytes), high = u32(bytes >> 32), shift = 8 * position;
  window.merge(position / 4, funnel_left(0, low, shift));
  window.merge(position / 4 + 1, funnel_left(low, high, shift));
  const u32 rest = funnel_left(high, 0, shift);
  if (rest != 0) window.merge(position / 4 + 2, rest);
}

// Reads the rest of the tile. Returns whether it gives exactly `length` bytes, valid in every lane.
// Called by all 32 lanes.
DEVICE bool decode_symbols(WordReader& reader, SymbolDecodeSpace& space, WordReader codebook, u8* output, u32 length) {
  constexpr u32 kMostInStep = kLanes * 4 * kMaxSymbolBytes;
  if (!space.symbols.load(codebook)) return false;
  const u32 word_count = reader.count - reader.used;
  const u32* words = reader.take(word_count);
  OutputWindow window = OutputWindow::open(space.window, output);
#pragma unroll 1
  for (u32 index = lane_index(); index < word_count + lane_index(); index += kLanes) {
    // Escapes give nothing, so they stand in for the codes past the end.
    const u32 codes = index < word_count ? words[index] : ~0u;
    const u32 codes_before = funnel_left(index - 1 < word_count ? words[index - 1] : 0, codes, 8);
    Symbol symbols[4];
    u32 my_bytes = 0;
#pragma unroll
    for (u32 j = 0; j < 4; ++j) {
      const u32 code = field(codes, 8 * j, 8);
      symbols[j] = space.symbols[code];
      if ((field(codes_before, 8 * j, 8) == kEscape) & (code != kEscape)) symbols[j] = {code, 1};
      my_bytes += symbols[j].length;
    }
    const u32 so_far = warp_running_sum(my_bytes), total = from_lane(so_far, kLanes - 1);
    if (total > length) return false;
    length -= total;
    u32 position = window.filled + so_far - my_bytes;
#pragma unroll
    for (u32 j = 0; j < 4; ++j) {
      merge_symbol(window, position, symbols[j].bytes);
      position += symbols[j].length;
    }
    window.filled += total;
    if (window.filled + kMostInStep > OutputWindow::kCapacity) window.flush();
  }
  window.close();
  return length == 0;
}
