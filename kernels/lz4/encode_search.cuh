// Finds and chooses the matches in a window of 32 positions, a lane to a position.
//
// Every lane looks up where its bytes last stood, and measures that match as far as its probe goes. A match gives way
// to a longer one that starts just after it. The greedy choice among the rest is a chain from each match to the first
// after its end, which shuffles follow:
//
//   lane     0  1  2  3  4  5  6  7  8  9 10 11 12 13
//   length   .  4  6  5  4  .  .  .  .  5  4  .  .  .     lane 1 gives way to lane 2
//   chosen         ^--------------------^                 lane 2 covers lanes 3 to 7, and hops to lane 9
//
// Only a chosen match that fills its probe is measured further, by the whole warp.
#pragma once

#include "encode_text.cuh"

namespace lz4 {

// Few enough for 24 warps to share an H100's multiprocessor. 2688 would let in 32, for about 1% of the ratio.
constexpr u32 kHashEntries = 3840;

// For each hash, the low 16 bits of the last position that had it. An entry older than an offset can reach names some
// nearer position instead, which is harmless because every match is measured.
union HashTable {
  u16 positions[kHashEntries];
  Pair pairs[sizeof(positions) / sizeof(Pair)];
};

struct Match {
  u32 length;  // 0 if there is none
  u32 offset;
};

// Called by all 32 lanes. Does not order memory.
DEVICE void reset_table(HashTable& table, u32 position) {
  constexpr u32 kPairs = sizeof(table) / sizeof(Pair);
  static_assert(kPairs % kLanes == 0);
  const u32 twice = position << 16 | position;
#pragma unroll 6
  for (u32 row = 0; row < kPairs; row += kLanes) table.pairs[row + lane_index()] = {twice, twice};
}

// Of five bytes: a match of four saves one byte at best, and the last place with the same five tends to match longer.
DEVICE u32 hash_of(const Probe& probe) {
  const u32 mixed = probe.words[0] * 0x9e3779b1 + (probe.words[1] & 0xff) * 0x85ebca77;
  return u64(mixed) * kHashEntries >> 32;
}

// Enters the window in the table, and returns how far before `at` this lane's hash was last seen, or 0.
// Called by all 32 lanes. Synchronises the warp.
DEVICE u32 exchange_position(HashTable& table, u32 hash, u32 at) {
  const u32 lane = lane_index();
  const u32 earlier = table.positions[hash];
  const u32 peers_below = lanes_matching(hash) & low_bits(lane);
  sync_warp();
  // One writer to an entry makes the output deterministic.
  if (peers_below == 0) table.positions[hash] = at;
  sync_warp();
  return peers_below ? lane + 1 - bit_width(peers_below) : (at - earlier) & 0xffff;
}

// Whether one of the next lanes has a match so much longer that it pays for the literals before it. The longest in
// the window never has. Called by all 32 lanes.
DEVICE bool is_outdone(u32 length) {
  bool outdone = false;
#pragma unroll
  for (u32 distance = 1; distance < kMinMatch; ++distance) {
    outdone |= from_lane_above(length, distance) >= length + distance;
  }
  return outdone;
}

// The match at this lane's position in `window`, if it is worth choosing. Called by all 32 lanes. Synchronises the
// warp.
DEVICE Match find_match(Text text, u32 window, const Probe& probe, HashTable& table) {
  const u32 at = window + lane_index();
  const u32 offset = exchange_position(table, hash_of(probe), at);
  const u32 length = offset != 0 && at + kSearchMargin <= text.end ? match_length(text, at - offset, probe) : 0;
  return {is_outdone(length) ? 0 : length, offset};
}

// The lanes on the chain of `hop`s from this one. It ends at a lane that hops to itself. Called by all 32 lanes.
DEVICE u32 chain_from_here(u32 hop) {
  u32 chain = 1u << lane_index();
#pragma unroll
  for (u32 span = 1; span < kLanes / kMinMatch; span *= 2) {
    chain |= from_lane(chain, hop);
    if (2 * span < kLanes / kMinMatch) hop = from_lane(hop, hop);
  }
  return chain;
}

struct Choice {
  u32 lanes;  // whose matches are taken
  u32 end;    // of the last of them
};

// Chooses among the matches of the lanes `matched`, of which there is at least one, and gives the chosen their full
// lengths. Called by all 32 lanes. Valid in every lane.
DEVICE Choice choose_matches(Text text, u32 window, u32 matched, Match& match) {
  const u32 lane = lane_index();
  const u32 later = matched & ~low_bits(lane + match.length);
  const u32 chain = chain_from_here(later && match.length < kProbeBytes ? trailing_zeros(later) : lane);
  Choice choice{0, 0};
  do {
    choice.lanes |= from_lane(chain, trailing_zeros(matched));
    const u32 last = bit_width(choice.lanes) - 1;
    const u32 length = from_lane(match.length, last);
    choice.end = window + last + length;
    if (length < kProbeBytes) break;
    choice.end = find_match_end(text, choice.end, from_lane(match.offset, last));
    if (lane == last) match.length = choice.end - window - lane;
    matched &= ~low_bits(choice.end - window);
  } while (matched);
  return choice;
}

}  // namespace lz4
