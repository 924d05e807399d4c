// Decodes one LZ4 block with one warp, and trusts none of it.
//
// Short sequences, which are nearly all, go in batches with a lane to each (decode_batch.cuh). The sequence that stops
// a batch is long, the last, or cut off; the whole warp reads, checks and copies that one alone.
#pragma once

#include "copy.cuh"
#include "decode_batch.cuh"

struct Lz4DecodeSpace {
  lz4::BatchSpace batch;
};

namespace lz4 {

// The same in every lane. Its methods are called by all 32 lanes, and what they write is visible to all on return.
struct Decoder {
  enum class Next { kBatch, kSingle, kEnd, kDamaged };

  Block block;
  u8* output;
  u32 output_bytes;
  u32 read = 0;
  u32 written = 0;

  DEVICE Next decode_batch(BatchSpace& space) {
    const u32 lane = lane_index();
    const u32 found = find_tokens(block, read, space);
    const Sequence sequence = read_sequence(block, space.tokens[smaller(lane, found - 1)]);
    sync_warp();
    // The tokens after a sequence that is not short were found by a wrong guess.
    const u32 stoppers = lanes_where(!sequence.is_short);
    const u32 count = stoppers ? trailing_zeros(stoppers) : smaller(found, kLanes);
    if (count == 0) return Next::kSingle;

    const u32 end = warp_running_sum(sequence.literal_count + sequence.match_length);
    const u32 total = from_lane(end, count - 1);
    const bool bad_offset = sequence.offset == 0 || sequence.offset > written + end - sequence.match_length;
    if (any_lane(lane < count && bad_offset) || total > output_bytes - written) return Next::kDamaged;

    write_batch(block, sequence, {count, written, total, end}, output, space);
    read = from_lane(sequence.next_token_at, count - 1);
    written += total;
    return stoppers ? Next::kSingle : Next::kBatch;
  }

  // Adds to a nibble its extension, if it has one. False if that is cut off, or the sum could not fit in the output.
  DEVICE bool extend(u32& length) {
    if (length != kFullNibble) return true;
    for (;;) {
      const u32 at = read + lane_index();
      const u32 byte = block.peek(at);
      const u32 stoppers = lanes_where(byte != kFullByte || at >= block.size);
      const u32 full_bytes = stoppers ? trailing_zeros(stoppers) : kLanes;
      length += full_bytes * kFullByte;
      read += full_bytes;
      if (read >= block.size || length > output_bytes) return false;
      if (stoppers) {
        length += from_lane(byte, full_bytes);
        ++read;
        return true;
      }
    }
  }

  DEVICE Next decode_single() {
    if (read == block.size) return Next::kDamaged;
    const u32 token = block.bytes[read++];

    u32 literal_count = token >> 4;
    if (!extend(literal_count) || literal_count > smaller(block.size - read, output_bytes - written)) {
      return Next::kDamaged;
    }
    warp_copy(output + written, block.bytes + read, literal_count);
    sync_warp();
    read += literal_count;
    written += literal_count;
    if (read == block.size) return Next::kEnd;

    if (block.size - read < kOffsetBytes) return Next::kDamaged;
    const u32 offset = block.bytes[read] | block.bytes[read + 1] << 8;
    read += kOffsetBytes;
    u32 match_code = token % 16;
    if (offset == 0 || offset > written || !extend(match_code)) return Next::kDamaged;
    const u32 match_length = match_code + kMinMatch;
    if (match_length > output_bytes - written) return Next::kDamaged;
    warp_repeat(output + written, offset, match_length);
    sync_warp();
    written += match_length;
    return Next::kBatch;
  }
};

}  // namespace lz4

// True if the block is well formed, uses all of its input and gives exactly `output_bytes`. It must end with a sequence
// of literals alone, perhaps none; the margins that encoders keep at the end are not enforced. Sizes from 2 GiB up are
// refused, which keeps every sum within 32 bits. No byte outside the two buffers is touched.
// Called by all 32 lanes with the same arguments. Valid in every lane, as is the output.
DEVICE bool lz4_decode(const u8* input, u32 input_bytes, u8* output, u32 output_bytes, Lz4DecodeSpace& space) {
  using Next = lz4::Decoder::Next;
  if (input_bytes == 0 || (input_bytes | output_bytes) >> 31) return false;
  sync_warp();  // Other lanes may still be using the space.
  lz4::Decoder decoder{{input, input_bytes}, output, output_bytes};
  Next next;
  do {
    next = decoder.decode_batch(space.batch);
    if (next == Next::kSingle) next = decoder.decode_single();
  } while (next == Next::kBatch);
  return next == Next::kEnd && decoder.written == output_bytes;
}
