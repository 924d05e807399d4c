// The last step of compression: moves the tiles from their slots into the outputs that the caller has now allocated.
// A block takes up to kFillBlockTiles tiles of one table, and a warp one tile at a time.
#pragma once

#include "../block.cuh"
#include "../memory.cuh"
#include "plan.cuh"

// This block's share of a table.
struct FillShare {
  FillTask* task;
  const TileRecord* records;
  u32 block, block_count;

  // Called by whole warps.
  DEVICE static FillShare find(FillTask* tasks, u32 task_count, const TileRecord* records) {
    FillTask* task = tasks + warp_find_first(task_count, [&](u32 i) { return tasks[i].end_block > block_index(); });
    const u32 block_count = larger(divide_up(task->tile_count, kFillBlockTiles), 1u);
    return {task, records + task->first_record, block_index() - (task->end_block - block_count), block_count};
  }

  // Calls `move(tile, slot, start, end)` for this warp's tiles, with their bytes counted from the first tile's.
  template <class Move>
  DEVICE void for_each_tile(Move move) const {
    const u32 end_tile = smaller((block + 1) * kFillBlockTiles, task->tile_count);
#pragma unroll 1
    for (u32 tile = block * kFillBlockTiles + warp_index(); tile < end_tile; tile += kBlockWarps) {
      move(tile, global_pointer<const u32>(records[tile].slot), tile == 0 ? 0 : records[tile - 1].end,
           records[tile].end);
    }
  }
};

// Returns this thread's part of the checksum.
template <bool kAligned>
DEVICE u64 fill_frame(FillShare share, const u32* head, u8* frame) {
  u64 checksum = 0;
  const auto put = [&](u64 index, u32 word) {
    checksum += checksum_term(word, u32(index));
    if (kAligned) {
      reinterpret_cast<u32*>(frame)[index] = word;
    } else {
      store_bytes(frame + 4 * index, word);
    }
  };
  const u32 head_words = share.task->head_words, first_tile_word = head_words + share.task->tile_count;
#pragma unroll 1
  for (u64 index = u64(share.block) * kBlockThreads + thread_index(); index < head_words;
       index += share.block_count * kBlockThreads) {
    put(index, head[index]);
  }
  share.for_each_tile([&](u32 tile, const u32* slot, u64 start, u64 end) {
    const u64 first_word = first_tile_word + start / 4;
    if (lane_index() == 0) put(head_words + tile, first_tile_word + u32(end / 4));
    warp_stream<kAligned ? 4 : 1>(
        u32(end - start) / 4, [&](u64 index) { return slot[index]; },
        [&](u64 index, u32 word) { put(first_word + index, word); });
  });
  return checksum;
}

KERNEL(kBlockThreads) fill_frames(FillTask* tasks, u32 task_count, const TileRecord* records, const u32* heads) {
  const FillShare share = FillShare::find(tasks, task_count, records);
  const u32* head = heads + share.task->first_head_word;
  u8* frame = global_pointer<u8>(share.task->output);
  const u64 part = is_aligned(frame, 4) ? fill_frame<true>(share, head, frame) : fill_frame<false>(share, head, frame);
  const u64 block_part = block_sums(part).total;
  if (thread_index() != 0) return;

  // The block that finishes last has seen every part, and writes the sum.
  atomic_add(&share.task->checksum, block_part);
  fence_device();
  if (atomic_add(&share.task->finished_blocks, 1u) + 1 < share.block_count) return;
  fence_device();
  const u64 frame_words = head[2];
  store_bytes(frame + 4 * (frame_words - kChecksumWords), atomic_add(&share.task->checksum, 0ull));
}

KERNEL(kBlockThreads) fill_stock_buffers(FillTask* tasks, u32 task_count, const TileRecord* records) {
  const FillShare share = FillShare::find(tasks, task_count, records);
  u8* lengths = global_pointer<u8>(share.task->output);
  u8* blocks = lengths + 8 * u64(share.task->tile_count);
  share.for_each_tile([&](u32 chunk, const u32* slot, u64 start, u64 end) {
    if (lane_index() == 0) store_anywhere(lengths + 8 * u64(chunk), end - start);
    warp_copy_from_words(blocks + start, slot, u32(end - start));
  });
}
