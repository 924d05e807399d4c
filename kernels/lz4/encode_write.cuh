// Turns matches into sequences. They wait in a queue until there are about 32, and are then written a lane to a
// sequence, each at the place that a running sum of their sizes gives it. Long literals are left to the whole warp.
#pragma once

#include "copy.cuh"
#include "encode_search.cuh"

namespace lz4 {

struct MatchQueue {
  u32 starts[kLanes];
  u32 lengths[kLanes];
  u16 offsets[kLanes];
};

DEVICE u32 extension_bytes(u32 length) { return (length + kFullByte - kFullNibble) / kFullByte; }

DEVICE u8 make_token(u32 literal_count, u32 match_code) {
  return smaller(literal_count, kFullNibble) << 4 | smaller(match_code, kFullNibble);
}

// Writes what a nibble cannot hold of `length`, and returns the address after it.
DEVICE u8* write_extension(u8* to, u32 length) {
  if (length < kFullNibble) return to;
#pragma unroll 1
  for (length -= kFullNibble; length >= kFullByte; length -= kFullByte) *to++ = kFullByte;
  *to = length;
  return to + 1;
}

// Each lane has its own arguments. Called by all 32 lanes. Does not order memory.
DEVICE void copy_literals(u8* output, u32 to, Text text, u32 from, u32 count) {
  constexpr u32 kMostAlone = 16, kDepth = 4;
  const u32 alone = count <= kMostAlone ? count : 0;
#pragma unroll 1
  for (u32 done = 0; done < alone; done += kDepth) {
    // A match and the end margin follow, so the loads may pass the literals.
    u8 bytes[kDepth];
#pragma unroll
    for (u32 i = 0; i < kDepth; ++i) bytes[i] = text.address(from + done)[i];
#pragma unroll
    for (u32 i = 0; i < kDepth; ++i) {
      if (done + i < alone) (output + (to + done))[i] = bytes[i];
    }
  }
  for (u32 lanes = lanes_where(count > kMostAlone); lanes; lanes &= lanes - 1) {
    const u32 lane = trailing_zeros(lanes);
    warp_copy(output + from_lane(to, lane), text.address(from_lane(from, lane)), from_lane(count, lane));
  }
}

// The same in every lane. Its methods are called by all 32 lanes; those that return false found the output too small.
struct SequenceWriter {
  Text text;
  u8* output;
  u32 capacity;
  u32 covered;  // the position up to which sequences are written
  u32 written = 0;
  u32 queued = 0;

  // Takes the matches of the `chosen` lanes, each of which starts at its lane's `start`.
  DEVICE bool push(MatchQueue& queue, u32 chosen, u32 start, Match match) {
    const u32 count = count_ones(chosen);
    if (queued + count > kLanes && !flush(queue)) return false;
    const u32 slot = queued + rank_among(chosen);
    if (chosen >> lane_index() & 1) {
      queue.starts[slot] = start;
      queue.lengths[slot] = match.length;
      queue.offsets[slot] = match.offset;
    }
    queued += count;
    return true;
  }

  // The queue must not be empty. Synchronises the warp.
  DEVICE bool flush(MatchQueue& queue) {
    const u32 lane = lane_index();
    const bool active = lane < queued;
    sync_warp();
    u32 start = queue.starts[lane];
    const u32 end = start + queue.lengths[lane], offset = queue.offsets[lane];
    sync_warp();

    const u32 end_below = from_lane_below(end, 1);
    const u32 literals_at = lane == 0 ? covered : end_below;
    // The table forgets and the search skips, so a match may be found after its true start.
    if (active) start -= smaller(matching_before(text, start, offset), start - literals_at);
    const u32 literal_count = active ? start - literals_at : 0;
    const u32 match_code = end - start - kMinMatch;
    const u32 head_bytes = 1 + extension_bytes(literal_count);
    const u32 size = head_bytes + literal_count + kOffsetBytes + extension_bytes(match_code);
    const u32 after = written + warp_running_sum(size), at = after - size;
    written = from_lane(after, queued - 1);
    covered = from_lane(end, queued - 1);
    queued = 0;
    if (written > capacity) return false;

    if (active) {
      output[at] = make_token(literal_count, match_code);
      u8* tail = write_extension(output + at + 1, literal_count) + literal_count;
      tail[0] = offset;
      tail[1] = offset >> 8;
      write_extension(tail + kOffsetBytes, match_code);
    }
    copy_literals(output, at + head_bytes, text, literals_at, literal_count);
    return true;
  }

  // Writes the queue, and the rest of the text as the closing literals.
  DEVICE bool finish(MatchQueue& queue) {
    if (queued > 0 && !flush(queue)) return false;
    const u32 literal_count = text.end - covered;
    u8* token = output + written;
    written += 1 + extension_bytes(literal_count) + literal_count;
    if (written > capacity) return false;
    if (lane_index() == 0) {
      *token = make_token(literal_count, 0);
      write_extension(token + 1, literal_count);
    }
    warp_copy(output + (written - literal_count), text.address(covered), literal_count);
    return true;
  }
};

}  // namespace lz4
