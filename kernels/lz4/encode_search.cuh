// Finds the matches in a window of 32 positions, a lane to a position.
//
// Every lane looks up where its four bytes last stood, and measures that match up to kMeasuredBytes. The greedy choice
// among them is a chain from each match to the first after its end, which shuffles follow. Only a chosen match that
// outran its measure is measured further, by the whole warp.
#pragma once

#include "../warp.cuh"
#include "block_format.cuh"

namespace lz4 {

constexpr u32 kHashBits = 12;
constexpr u32 kMeasuredWords = 4;
constexpr u32 kMeasuredBytes = 4 * kMeasuredWords;

// Earlier bytes are loaded in aligned pairs of words, since each scattered load costs a cache line a lane.
struct alignas(8) WordPair {
  u32 low, high;
};

// No match starts closer to the end than this, so that the aligned loads which measure it stay in the input.
constexpr u32 kSearchMargin = kMeasuredBytes + sizeof(WordPair);
static_assert(kSearchMargin >= kMatchStartMargin && kSearchMargin >= kMeasuredBytes + kMatchEndMargin);

// The input. Positions count from an aligned address at or before it, so a position tells its own alignment.
struct Text {
  const u8* origin;
  u32 begin, end;

  DEVICE Text(const u8* input, u32 bytes) : begin(reinterpret_cast<u64>(input) % sizeof(WordPair)) {
    origin = input - begin;
    end = begin + bytes;
  }

  // The first position whose aligned pair is all input.
  DEVICE u32 first_searched() const { return begin == 0 ? 0 : sizeof(WordPair); }

  template <class T>
  DEVICE const T* aligned(u32 at) const {
    return reinterpret_cast<const T*>(origin + (at & ~u32(sizeof(T) - 1)));
  }
};

// For each hash, the low 16 bits of the last position that had it. An entry older than an offset can reach names some
// nearer position instead, which is harmless because every match is measured.
union HashTable {
  u16 positions[1 << kHashBits];
  WordPair pairs[sizeof(positions) / sizeof(WordPair)];
};

// The bytes at a lane's position.
struct Probe {
  u32 words[kMeasuredWords];
};

struct Match {
  u32 length;
  u32 offset;
};

// Called by all 32 lanes. Does not order memory.
DEVICE void reset_table(HashTable& table, u32 position) {
  const u32 twice = position * 0x10001;
#pragma unroll 8
  for (u32 i = 0; i < sizeof(table) / sizeof(WordPair); i += kLanes) table.pairs[i + lane_index()] = {twice, twice};
}

DEVICE Probe load_probe(Text text, u32 at) {
  const u32* words = text.aligned<u32>(at);
  Probe probe;
#pragma unroll
  for (u32 i = 0; i < kMeasuredWords; ++i) probe.words[i] = funnel_right(words[i], words[i + 1], 8 * at);
  return probe;
}

// Enters the window in the table, and returns how far back this lane's hash was last seen; 0 if it was not.
// Called by all 32 lanes. Synchronises the warp.
DEVICE u32 exchange_position(HashTable& table, u32 word, u32 at) {
  const u32 lane = lane_index();
  const u32 hash = word * 2654435761u >> (32 - kHashBits);
  const u32 earlier = table.positions[hash];
  const u32 peers = lanes_matching(hash);
  sync_warp();
  // One writer to an entry makes the output deterministic.
  if (peers >> lane == 1) table.positions[hash] = at;
  sync_warp();
  const u32 peers_below = peers & low_bits(lane);
  return peers_below ? lane + 1 - bit_width(peers_below) : (at - earlier) & 0xffff;
}

// How many of the probe's bytes equal those at `at`.
DEVICE u32 measure(Text text, const Probe& probe, u32 at) {
  const WordPair* pairs = text.aligned<WordPair>(at);
  const WordPair a = pairs[0], b = pairs[1];
  const bool odd = at & 4;
  const u32 w0 = odd ? a.high : a.low, w1 = odd ? b.low : a.high, w2 = odd ? b.high : b.low;
  u32 length = 0;
  u32 difference = probe.words[0] ^ funnel_right(w0, w1, 8 * at);
  if (difference) return 0;
  length = 4, difference = probe.words[1] ^ funnel_right(w1, w2, 8 * at);
  if (!difference) {
    const WordPair c = pairs[2];
    const u32 w3 = odd ? c.low : b.high, w4 = odd ? c.high : c.low;
    length = 8, difference = probe.words[2] ^ funnel_right(w2, w3, 8 * at);
    if (!difference) length = 12, difference = probe.words[3] ^ funnel_right(w3, w4, 8 * at);
  }
  return length + (difference ? trailing_zeros(difference) / 8 : 4);
}

// This lane's match in the window at `window`; its length is 0 if it has none. Called by all 32 lanes.
DEVICE Match find_match(Text text, u32 window, HashTable& table) {
  const u32 wanted = window + lane_index(), at = smaller(wanted, text.end - kSearchMargin);
  const Probe probe = load_probe(text, at);
  u32 offset = exchange_position(table, probe.words[0], at);
  if (at != wanted) offset = 0;
  const u32 length = measure(text, probe, at - offset);
  return {offset ? length : 0, offset};
}

// Where a match that holds up to `at` ends. Called by all 32 lanes with the same arguments. Valid in every lane.
DEVICE u32 find_match_end(Text text, u32 at, u32 offset) {
  const u32 limit = text.end - kMatchEndMargin;
  for (;; at += kLanes) {
    const u32 own = smaller(at + lane_index(), limit);
    const u32 stoppers = lanes_where((text.origin[own] != text.origin[own - offset]) | (own == limit));
    if (stoppers) return at + trailing_zeros(stoppers);
  }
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
  const u32 chain = chain_from_here(later && match.length < kMeasuredBytes ? trailing_zeros(later) : lane);
  Choice choice{0, 0};
  do {
    choice.lanes |= from_lane(chain, trailing_zeros(matched));
    const u32 last = bit_width(choice.lanes) - 1;
    const u32 length = from_lane(match.length, last);
    choice.end = window + last + length;
    if (length < kMeasuredBytes) break;
    choice.end = find_match_end(text, choice.end, from_lane(match.offset, last));
    if (lane == last) match.length = choice.end - window - lane;
    matched &= ~low_bits(choice.end - window);
  } while (matched);
  return choice;
}

}  // namespace lz4
