// Finds what the host needs to cut Kudo records into pieces. A record does not say where its columns end, and each
// column of offsets is as long as the list around it has elements, so a warp follows those one after another.
#pragma once

#include "../abi.cuh"
#include "../memory.cuh"

constexpr u32 kRowCountField = 2, kValidityBytesField = 3;

// Writes for each record its head, its last word, and the first and last offset of each of `array_count` columns,
// which lie in `depths` lists. A column that would pass the record's end gets zeros.
KERNEL(kLanes)
walk_records(const WalkTask* tasks, const u32* depths, u32 array_count, u32 header_bytes, u32* findings) {
  static_assert(kMaxWalkedDepth < kLanes);
  const WalkTask task = tasks[block_index()];
  const auto word_at = [&](u64 position) { return load_bytes<u32>(global_pointer<const u8>(task.record + position)); };
  const auto header_field = [&](u32 index) { return pick_bytes(word_at(4 * index), 0, 0x0123); };

  const u32 head_words = divide_up(header_bytes, 4);
  u32* head = findings + block_index() * (head_words + 1 + 2 * u64(array_count));
#pragma unroll 1
  for (u32 index = lane_index(); index <= head_words; index += kLanes) {
    head[index] = word_at(index < head_words ? 4 * u64(index) : task.bytes - 4);
  }

  u32* spans = head + head_words + 1;
  u64 position = u64(header_bytes) + header_field(kValidityBytesField);
  u32 rows_at_own_depth = header_field(kRowCountField);
#pragma unroll 1
  for (u32 first_array = 0; first_array < array_count; first_array += kLanes) {
    const u32 own_array = first_array + lane_index();
    const u32 own_depth = own_array < array_count ? depths[own_array] : 0;
    u32 own_first = 0, own_last = 0;
#pragma unroll 1
    for (u32 lane = 0; lane < smaller(array_count - first_array, kLanes); ++lane) {
      const u32 depth = from_lane(own_depth, lane);
      const u64 row_count = from_lane(rows_at_own_depth, depth);
      const u64 end = position + (row_count == 0 ? 0 : 4 * (row_count + 1));
      const bool is_there = row_count > 0 && end <= task.bytes;
      const u32 first = is_there ? word_at(position) : 0, last = is_there ? word_at(end - 4) : 0;
      position = end;
      if (lane_index() == depth + 1) rows_at_own_depth = last - first;
      if (lane_index() == lane) own_first = first, own_last = last;
    }
    if (own_array < array_count) spans[2 * u64(own_array)] = own_first, spans[2 * u64(own_array) + 1] = own_last;
  }
}
