// Encodes one LZ4 block with one warp.
//
// A window of 32 positions moves through the input with a lane to a position (encode_search.cuh). The matches chosen in
// it are queued, and written with a lane to a sequence (encode_write.cuh).
#pragma once

#include "encode_search.cuh"
#include "encode_write.cuh"

struct Lz4EncodeSpace {
  lz4::HashTable table;
  lz4::Lookahead lookahead;
  lz4::MatchQueue queue;
};

namespace lz4 {

// The positions to pass over after `unmatched` bytes without a match. The limit bounds what is lost when an
// incompressible column ends.
DEVICE u32 skipped_bytes(u32 unmatched) {
  constexpr u32 kBytesPerWindowSkipped = 256, kMostWindows = 8;
  return kLanes * smaller(unmatched / kBytesPerWindowSkipped, kMostWindows);
}

// Called by all 32 lanes; see `lz4_encode`.
DEVICE u32 encode(const u8* input, u32 input_bytes, u8* output, u32 capacity, Lz4EncodeSpace& space) {
  const Text text(input, input_bytes);
  ProbeReader reader{text};
  SequenceWriter writer{text, output, capacity, text.begin};
  u32 window = text.first_searched(), last_match_end = window;
  sync_warp();  // Other lanes may still be using the space.
  reset_table(space.table, window);
  sync_warp();

  while (window + kSearchMargin <= text.end) {
    Match match = find_match(text, window, reader.read(window, space.lookahead), space.table);
    const u32 matched = lanes_where(match.length != 0);
    if (!matched) {
      window += kLanes + skipped_bytes(window - last_match_end);
      continue;
    }
    const Choice choice = choose_matches(text, window, matched, match);
    if (!writer.push(space.queue, choice.lanes, window + lane_index(), match)) return 0;
    last_match_end = choice.end;
    window = larger(window + kLanes, choice.end);
  }
  const bool fits = writer.finish(space.queue);
  sync_warp();
  return fits ? writer.written : 0;
}

}  // namespace lz4

// Writes one raw LZ4 block for 1 to 2^24 bytes, and returns its length, or 0 if that would pass `capacity`. For n
// bytes, n + n / 255 + 16 is always enough. The block depends only on the input and its address modulo 8. No byte
// outside the two buffers is touched.
//
// Called by all 32 lanes with the same arguments. Valid in every lane, as is the output.
DEVICE u32 lz4_encode(const u8* input, u32 input_bytes, u8* output, u32 capacity, Lz4EncodeSpace& space) {
  return lz4::encode(input, input_bytes, output, capacity, space);
}
