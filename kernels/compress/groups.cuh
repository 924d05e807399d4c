// The kernels that make codebooks, a block for each group of tiles.
//
// A column of strings gets dictionaries for all its groups or for none. Each group of rows and each group of text adds
// its estimate to the column's, and the kernels that then encode the tiles all compare the same two sums.
#pragma once

#include "../dictionary/build_numbers.cuh"
#include "../dictionary/build_strings.cuh"
#include "number_tiles.cuh"
#include "text_groups.cuh"

// The dictionary is written over the text's slots, where the group's own characters would go. Its record gets that
// slot. Called by all threads; valid in every thread.
template <bool kIsPadded, class Table>
DEVICE StringDictionary build_for_group(Table& table, const Job& job, const PieceTask& text) {
  const Tiles tiles = job.group();
  const u32 shift = job.value_shift();
  const u32 wide = shift - 2;
  if (!is_aligned(tiles.input, 4) || job.bytes() < kStringOverread) return {};
  const u32* offsets = reinterpret_cast<const u32*>(tiles.input);
  const auto offset = [&](u32 row) {
    return join(load_constant(offsets + (row << wide)), wide ? load_constant(offsets + 2 * row + 1) : 0);
  };

  // The column's last offset starts no string.
  const bool is_last = tiles.first + tiles.count == job.tile_count();
  const u32 row_count = ((tiles.length - tiles.tail_bytes) >> shift) - is_last;
  const u64 start = offset(0), end = offset(row_count);
  const u64 text_bytes = text.shape.bytes();
  const bool cuts_text = start <= end && end <= text_bytes && end - start <= u64(row_count) * kMaxStringBytes &&
                         (job.index > 0 || start == 0) && (!is_last || text_bytes - end <= kMaxTextPaddingBytes);
  if (!cuts_text) return {};

  const u8* characters = global_pointer<const u8>(text.input + start);
  const u32 character_bytes = u32(end - start);
  const u32 spare_bytes = job.piece.spare_bytes / 2;  // The other half is for the text's padding.
  const u64 slot = text.slots + divide_up(start, 4) * 4 + u64(job.index) * (spare_bytes + 4);
  if (thread_index() == 0) job.codebook(job.index) = {slot};
  const DictionaryTarget target{StagedCodes::in_slots(job.slot(tiles.first), job.slot_bytes()),
                                global_pointer<u32>(slot), character_bytes + spare_bytes, job.has_one_group()};
  const StringRows<1, kIsPadded> narrow_rows{characters, character_bytes, offsets, start, row_count};
  const StringRows<2, kIsPadded> wide_rows{characters, character_bytes, offsets, start, row_count};
  return wide ? build_string_dictionary(table, wide_rows, target) : build_string_dictionary(table, narrow_rows, target);
}

// Called by all threads.
template <bool kIsPadded, class Table>
DEVICE void try_string_dictionary(Table& table, const Batch& batch, const JobId* jobs) {
  const JobId id = JobId::load(jobs + block_index());
  const PieceTask text = PieceTask::load(batch.pieces + id.piece - 1);
  const StringDictionary dictionary = has(batch.allowed, Encodings::kDictionary)
                                          ? build_for_group<kIsPadded>(table, Job::of(batch, id), text)
                                          : StringDictionary{};
  if (thread_index() != 0) return;
  const Job job = Job::reload(batch, jobs + block_index());
  if (dictionary.codebook_bytes > 0) {
    job.codebook(job.index).bytes = dictionary.codebook_bytes;
  } else {
    job.codebook(job.index) = {};
  }
  StringEstimates& estimates = job.state[-1].strings;
  atomic_add(&estimates.dictionary_bytes,
             dictionary.codebook_bytes > 0 ? u64(i64(dictionary.net_bytes)) : kNoDictionary);
  atomic_add(&estimates.offset_bytes, u64(dictionary.plain_bytes));
  atomic_add(&estimates.stock_offset_bytes, u64(dictionary.stock_bytes));
}

// The host gives a block all its threads or half, by the rows of the batch's longest group.
KERNEL(kDictionaryThreads) build_string_dictionaries(Batch batch, const JobId* jobs) {
  SHARED StringTable<kStringGroupTiles * kTileValues> table;
  try_string_dictionary<true>(table, batch, jobs);
}

// For a batch in which every group is short. With a smaller table, all its blocks run at once.
KERNEL(kShortDictionaryThreads, 8) build_short_string_dictionaries(Batch batch, const JobId* jobs) {
  SHARED StringTable<kShortGroupTiles * kTileValues> table;
  try_string_dictionary<true>(table, batch, jobs);
}

// For pieces that lie apart. In one allocation, the offsets follow their text and serve as its padding.
KERNEL(kDictionaryThreads / 2, 1) build_unpadded_string_dictionaries(Batch batch, const JobId* jobs) {
  SHARED StringTable<kStringGroupTiles * kTileValues> table;
  try_string_dictionary<false>(table, batch, jobs);
}

union NumberGroupSpace {
  NumberTable table;
  Plane planes[kBlockWarps];
};

// Replaces the group's tiles: the codebook goes first in their slots, and then a smaller slot for each.
// Called by all threads.
DEVICE void encode_with_dictionary(NumberGroupSpace& space, const Job& job, Tiles tiles, NumberRows rows,
                                   NumbersHeader header, Encodings allowed) {
  const u64 codebook = job.slot(tiles.first);
  const u32 codebook_words = write_number_codebook(space.table, header, global_pointer<u32>(codebook));
  if (thread_index() == 0) job.codebook(job.index) = {codebook, 4 * codebook_words};
  const u64 first_slot = codebook + 4 * codebook_words;
  constexpr u32 kSlotBytes = 2 * kTileValues + kCodeTileOverheadBytes;
  const auto codes = StagedCodes::in_slots(first_slot, kSlotBytes);
  if (rows.shift == 3) {
    write_number_codes<u64>(space.table, rows, codes);
  } else {
    write_number_codes<u32>(space.table, rows, codes);
  }
  sync_block();

  // As a loop, this needs one register more than three blocks a multiprocessor leave it.
#pragma unroll 2
  for (u32 index = warp_index(); index < kNumberGroupTiles; index += kBlockWarps) {
    if (index >= tiles.count) break;
    const u64 slot = first_slot + index * kSlotBytes;
    const u32 count = smaller(rows.count - index * kTileValues, kTileValues);
    const Tiles tile = Tiles::of(job.piece, tiles.first + index, 1);
    load_staged_codes<4>(space.planes[warp_index()], global_pointer<u32>(slot), count);
    const u32 bytes = encode_code_tile(space.planes[warp_index()], count, slot, tile, job.index, allowed);
    if (lane_index() != 0) continue;
    const Record plain = job.records[tile.first];
    keep_record(job, tile.first, with_codes(plain, slot, bytes, tile), plain.bytes - plain.lz4_bytes);
  }
}

// Called by all threads.
DEVICE void try_number_dictionary(NumberGroupSpace& space, const Job& job, Encodings allowed) {
  const Tiles tiles = job.group();
  const u32 shift = job.value_shift();
  const NumberRows rows{tiles.input, shift, (tiles.length - tiles.tail_bytes) >> shift};
  const bool has_tile = lane_index() < tiles.count;
  const u32 tile = tiles.first + smaller(lane_index(), tiles.count - 1);
  const u32 tile_bytes = job.records[tile].bytes;
  const u32 tile_tally = u32(job.sample_tally(tile));
  const u32 coded_bytes = warp_sum(has_tile ? tile_bytes : 0);
  const SampleTally sample = SampleTally{has_tile ? tile_tally : 0}.across_warp();
  NumbersHeader header{};
  if (has(allowed, Encodings::kDictionary) && is_aligned(tiles.input, 1 << shift)) {
    header = find_number_dictionary(space.table, rows, sample, coded_bytes - tiles.tail_bytes);
  }
  if (header.entry_count() > 0) {
    encode_with_dictionary(space, job, tiles, rows, header, allowed);
  } else if (thread_index() == 0) {
    leave_no_codebook(job);
  }
}

KERNEL(kBlockThreads, 3) build_codebooks(Batch batch, const JobId* jobs) {
  SHARED union {
    TrainSpace text;
    NumberGroupSpace numbers;
  } space;
  const JobId id = JobId::load(jobs + block_index());
  const i64 dictionary_bytes = load_now(&batch.states[id.piece].strings.dictionary_bytes);
  const u32 trainer = load_now(&batch.states[id.piece].trainer);
  const Job job = Job::of(batch, id);
  if (job.kind() == Kind::kText) {
    try_symbols(space.text, batch, jobs + block_index(), job, dictionary_bytes, trainer);
  } else {
    try_number_dictionary(space.numbers, job, batch.allowed);
  }
}
