// The encoder's view of its input. It reads aligned words, a lane to a position, and none that holds a byte from
// outside.
#pragma once

#include "../memory.cuh"
#include "block_format.cuh"

namespace lz4 {

// The bytes at a lane's position that it compares by itself. Twelve would leave twice as many matches in text for the
// whole warp to finish.
constexpr u32 kProbeWords = 4;
constexpr u32 kProbeBytes = 4 * kProbeWords;
struct Probe {
  u32 words[kProbeWords];
};

// No match starts closer to the end than this, so that the pairs under a probe are all input.
constexpr u32 kSearchMargin = kProbeBytes + sizeof(Pair);
static_assert(kSearchMargin >= kMatchStartMargin && kSearchMargin >= kProbeBytes + kMatchEndMargin);

// Positions count from the aligned address at or before the input, so that each tells its own alignment.
struct Text {
  const u8* input;
  u32 begin, end;

  DEVICE Text(const u8* bytes, u32 count)
      : input(bytes), begin(reinterpret_cast<u64>(bytes) % sizeof(Pair)), end(begin + count) {}

  // The first position whose pair is all input.
  DEVICE u32 first_searched() const { return begin == 0 ? 0 : sizeof(Pair); }

  DEVICE const u8* address(u32 at) const { return input + (at - begin); }

  template <class T>
  DEVICE const T* containing(u32 at) const {
    return reinterpret_cast<const T*>(address(at - at % u32(sizeof(T))));
  }

  DEVICE u32 word(u32 at) const {
    const u32* words = containing<u32>(at);
    return funnel_right(words[0], words[1], 8 * at);
  }
};

// A copy of the text ahead, so that the warp waits for device memory once in about ten windows.
union Lookahead {
  u32 words[4 * kLanes];
  Pair pairs[2 * kLanes];
};

// The same in every lane.
struct ProbeReader {
  Text text;
  u32 copied_end = 0;

  // The probe at `window` plus the lane's index. Windows never go back. A probe within kSearchMargin of the end may be
  // wrong. Called by all 32 lanes, which must synchronise between calls.
  DEVICE Probe read(u32 window, Lookahead& lookahead) {
    if (window + kLanes + kProbeBytes > copied_end) refill(window, lookahead);
    const u32 at = window + lane_index();
    const u32* copied = &lookahead.words[(at + u32(sizeof(Lookahead)) - copied_end) / 4];
    u32 words[kProbeWords + 1];
#pragma unroll
    for (u32 i = 0; i <= kProbeWords; ++i) words[i] = copied[i];
    Probe probe;
#pragma unroll
    for (u32 i = 0; i < kProbeWords; ++i) probe.words[i] = funnel_right(words[i], words[i + 1], 8 * at);
    return probe;
  }

  // Called by all 32 lanes. Synchronises the warp.
  DEVICE void refill(u32 from, Lookahead& lookahead) {
    constexpr u32 kPairBytes = sizeof(Pair);
    const u32 at = from + kPairBytes * lane_index(), last = text.end - kPairBytes;
    const Pair near = *text.containing<Pair>(smaller(at, last));
    const Pair far = *text.containing<Pair>(smaller(at + kPairBytes * kLanes, last));
    lookahead.pairs[lane_index()] = near;
    lookahead.pairs[lane_index() + kLanes] = far;
    copied_end = from - from % kPairBytes + sizeof(Lookahead);
    sync_warp();
  }
};

// How many of the probe's bytes equal those at `at`, or 0 if they are too few for a match.
DEVICE u32 match_length(Text text, u32 at, const Probe& probe) {
  // A load costs by the cache lines that its lanes touch and not by its width, so scattered ones take two words.
  const Pair* pairs = text.containing<Pair>(at);
  const bool starts_high = at & 4;
  // The four bytes that lie as far into `a` as `at` does into its pair.
  const auto shifted = [&](u32 a, u32 b, u32 c) {
    return funnel_right(starts_high ? b : a, starts_high ? c : b, 8 * at);
  };

  const Pair first = pairs[0], second = pairs[1];
  if (probe.words[0] != shifted(first.word[0], first.word[1], second.word[0])) return 0;
  u32 length = 4, difference = probe.words[1] ^ shifted(first.word[1], second.word[0], second.word[1]);
  if (difference == 0) {
    const Pair third = pairs[2];
    length = 8, difference = probe.words[2] ^ shifted(second.word[0], second.word[1], third.word[0]);
    if (difference == 0)
      length = 12, difference = probe.words[3] ^ shifted(second.word[1], third.word[0], third.word[1]);
  }
  return length + (difference ? trailing_zeros(difference) / 8 : 4);
}

// How many of the four bytes before a match also match.
DEVICE u32 matching_before(Text text, u32 start, u32 offset) {
  if (start - offset < text.first_searched() + 4) return 0;
  return (32 - bit_width(text.word(start - 4) ^ text.word(start - 4 - offset))) / 8;
}

// Where a match that holds up to `at` ends. Called by all 32 lanes with the same arguments. Valid in every lane.
DEVICE u32 find_match_end(Text text, u32 at, u32 offset) {
  const u32 limit = text.end - kMatchEndMargin;
  for (;; at += kLanes) {
    const u32 own = smaller(at + lane_index(), limit);
    const u32 stoppers = lanes_where((*text.address(own) != *text.address(own - offset)) | (own == limit));
    if (stoppers) return at + trailing_zeros(stoppers);
  }
}

}  // namespace lz4
