// Decodes up to 32 short sequences at once. A sequence is short if it has a match and neither of its lengths takes
// more than one extension byte. A lane stands for something else in each of three steps:
//
//   find_tokens    an input byte   supposes that a token is there; shuffles pick out the chain of real ones
//   read_sequence  a sequence      reads its fields; a running sum gives it its place in the output
//   write_batch    an output byte  finds its sequence in a bitmap, and fetches a literal or an earlier byte
//
// With a lane to an output byte, the cost is the same whatever the lengths, and however the matches depend on each
// other. In columns of numbers most of them copy from the sequence just before.
#pragma once

#include "../warp.cuh"
#include "block_format.cuh"

namespace lz4 {

constexpr u32 kMaxShortLength = kFullNibble + kFullByte - 1;
constexpr u32 kMaxBatchBytes = kLanes * (2 * kMaxShortLength + kMinMatch);

struct BatchSpace {
  u32 tokens[2 * kLanes];                   // positions in the input
  u32 last_bytes[kMaxBatchBytes / kLanes];  // a bit for each output byte, set where a sequence ends
};

// A block's bytes, of which there is at least one.
struct Block {
  const u8* bytes;
  u32 size;

  // A guess may point past the end. It gets the last byte, and is rejected later by its position.
  DEVICE u32 peek(u32 at) const { return bytes[smaller(at, size - 1)]; }
};

struct Sequence {
  u32 literals_at;
  u32 literal_count;
  u32 offset;
  u32 match_length;
  u32 next_token_at;
  bool is_short;  // if not, the rest means nothing
};

// The input bytes taken by the sequence at `at`, if it is short.
DEVICE u32 short_sequence_bytes(Block block, u32 at) {
  const u32 token = block.peek(at), extension = block.peek(at + 1);
  const u32 literal_nibble = token >> 4;
  return 1 + literal_nibble + (literal_nibble == kFullNibble ? 1 + extension : 0) + kOffsetBytes +
         (token % 16 == kFullNibble);
}

// Where lane k gets to from lane 0 in k % 16 hops, if each lane's `hop` names the next. Called by all 32 lanes.
DEVICE u32 follow_hops(u32 hop) {
  u32 reached = 0;
#pragma unroll
  for (u32 stride = 1; stride < 16; stride *= 2) {
    const u32 further = from_lane(hop, reached);
    if (lane_index() & stride) reached = further;
    if (stride < 8) hop = from_lane(hop, hop);
  }
  return reached;
}

// Lists the tokens from `at` on in `space.tokens`, supposing that all their sequences are short, and returns how many.
// Called by all 32 lanes. Valid in every lane, as is the list.
DEVICE u32 find_tokens(Block block, u32 at, BatchSpace& space) {
  // From here on, most of what another window found would not fit in the batch.
  constexpr u32 kEnough = 26;
  const u32 lane = lane_index();
  u32 count = 0, advance;
  do {
    // The window's last token hops to itself. It is at most the 11th, so 15 hops reach it.
    const u32 next = lane + short_sequence_bytes(block, at + lane);
    const u32 token = follow_hops(next < kLanes ? next : lane);
    const u32 after = from_lane(next, token);
    space.tokens[count + lane] = at + token;
    sync_warp();
    count += count_ones(lanes_where(after < kLanes)) / 2 + 1;  // Both halves of the warp hold the chain.
    advance = from_lane(after, kLanes - 1);
    at += advance;
    // After so long a step the guess was probably wrong, and what follows is literals.
  } while (count < kEnough && advance < kMaxShortLength);
  return count;
}

DEVICE Sequence read_sequence(Block block, u32 at) {
  Sequence sequence;
  const u32 token = block.peek(at++);
  sequence.literal_count = token >> 4;
  if (sequence.literal_count == kFullNibble) sequence.literal_count += block.peek(at++);
  sequence.literals_at = at;
  at += sequence.literal_count;
  sequence.offset = block.peek(at) | block.peek(at + 1) << 8;
  at += kOffsetBytes;
  u32 match_code = token % 16;
  if (match_code == kFullNibble) match_code += block.peek(at++);
  sequence.match_length = match_code + kMinMatch;
  sequence.next_token_at = at;
  sequence.is_short = larger(sequence.literal_count, match_code) <= kMaxShortLength && at < block.size;
  return sequence;
}

// The lane at the end of this lane's chain of `source`s. Called by all 32 lanes.
DEVICE u32 first_source(u32 source) {
#pragma unroll
  for (u32 span = 1; span < kLanes; span *= 2) source = from_lane(source, source);
  return source;
}

// Where a batch's sequences go. Only `end` differs by lane.
struct Placement {
  u32 count;  // of sequences, which are those of the lowest lanes
  u32 start;  // in the output
  u32 total;  // of their bytes
  u32 end;    // of this lane's sequence, counted from `start`
};

// Called by all 32 lanes. Synchronises the warp.
DEVICE void mark_last_bytes(Placement place, BatchSpace& space) {
#pragma unroll 1
  for (u32 row = lane_index(); row * kLanes < place.total; row += kLanes) space.last_bytes[row] = 0;
  sync_warp();
  const u32 last = place.end - 1;
  if (lane_index() < place.count) atomic_or(&space.last_bytes[last / kLanes], 1u << last % kLanes);
  sync_warp();
}

// Writes a batch that has been checked, in rows of 32 bytes. Called by all 32 lanes. The output so far must be visible
// to all of them, and the batch is on return.
DEVICE void write_batch(Block block, const Sequence& sequence, Placement place, u8* output, BatchSpace& space) {
  mark_last_bytes(place, space);
  const u32 lane = lane_index();
  const u32 match_start = place.end - sequence.match_length;
  static_assert(kMaxBatchBytes <= 0xffff);
  const u32 own_match = match_start << 16 | sequence.offset;
  const u32 own_literal_shift = sequence.literals_at + sequence.literal_count - match_start;

  u32 finished = 0;
  const u32* row_marks = space.last_bytes;
#pragma unroll 1
  for (u32 at = lane; at < place.total + lane; at += kLanes) {
    const u32 last_bytes = *row_marks++;
    const u32 owner = finished + rank_among(last_bytes);
    finished += count_ones(last_bytes);
    const u32 match = from_lane(own_match, owner), offset = match & 0xffff;
    const u32 literal_at = from_lane(own_literal_shift, owner) + at, output_at = place.start + at;
    const bool is_literal = at < match >> 16;
    const u8* source = is_literal ? block.bytes : output;
    const u32 source_at = is_literal ? literal_at : output_at - offset;

    // A byte that repeats one of this row is not in memory yet, and comes from that byte's lane.
    const bool from_row = !is_literal && offset <= lane;
    const u32 source_lane = from_row ? lane - offset : lane;
    u32 byte = 0;
    if (at < place.total && !from_row) byte = source[source_at];
    byte = from_lane(byte, first_source(source_lane));
    if (at < place.total) output[output_at] = byte;
    sync_warp();
  }
}

}  // namespace lz4
