// The kernels that make codebooks, a block for each group of tiles.
//
// A column of strings gets dictionaries for all its groups or for none. Each group of rows and each group of text adds
// its estimate to the column's, and the kernels that then encode the tiles all compare the same two sums.
#pragma once

#include "../dictionary/build_numbers.cuh"
#include "../dictionary/build_strings.cuh"
#include "../numbers/encode_plane.cuh"
#include "../text/repeats.cuh"
#include "../text/train.cuh"
#include "share.cuh"

// The dictionary is written over the text's slots, where the group's own characters would go.
// Called by all threads; valid in every thread.
DEVICE StringDictionary build_for_group(StringTable& table, Share share, u64& slot) {
  const PieceTask &piece = *share.piece, &text = share.piece[-1];
  const Tiles tiles = Tiles::of_group(share);
  const u32 shift = value_shift(piece.kind()), wide = shift - 2;
  if (!is_aligned(tiles.input, 4) || piece.bytes() < kStringOverread) return {};
  const u32* offsets = reinterpret_cast<const u32*>(tiles.input);
  const auto offset = [&](u32 row) { return join(offsets[row << wide], wide ? offsets[2 * row + 1] : 0); };

  // The column's last offset starts no string.
  const bool is_last = share.index + 1 == share.group_count();
  const u32 row_count = ((tiles.length - tiles.tail_bytes) >> shift) - is_last;
  const u64 start = offset(0), end = offset(row_count);
  const bool cuts_text = start <= end && end <= text.bytes() && end - start <= u64(row_count) * kMaxStringBytes &&
                         (share.index > 0 || start == 0) && (!is_last || text.bytes() - end <= kMaxTextPaddingBytes);
  if (!cuts_text) return {};

  const StringRows rows{
      global_pointer<const u8>(text.input + start), u32(end - start), offsets, 1 + wide, start, row_count};
  const u32 spare_bytes = piece.spare_bytes() / 2;
  slot = text.slots + divide_up(start, 4) * 4 + u64(share.index) * (spare_bytes + 4);
  const WaitingCodes codes{global_pointer<u8>(share.slot(tiles.first)), share.slot_bytes()};
  return build_string_dictionary(table, rows, codes, global_pointer<u32>(slot), rows.text_bytes + spare_bytes);
}

KERNEL(kMaxStringThreads)
build_string_dictionaries(PieceTask* pieces, u32 piece_count, Record* records, Allowed allowed) {
  SHARED StringTable table;
  const Share share = Share::find(Stage::kStringGroup, pieces, piece_count, records);
  u64 slot = 0;
  const StringDictionary dictionary = allowed.dictionary() ? build_for_group(table, share, slot) : StringDictionary{};
  if (thread_index() == 0) {
    share.codebook(share.index) = {slot, dictionary.codebook_bytes};
    atomic_add(&share.piece->estimate, dictionary.codebook_bytes > 0 ? u64(i64(dictionary.net_bytes)) : kNoDictionary);
  }
}

// Where a piece has several groups, a tile names its codebook by its group, so one without leaves a word in its place.
// The word tells the tiles of text what to try. Called by one thread.
DEVICE void leave_no_codebook(Share share, u32 word) {
  const u64 slot = share.spare_slot();
  *global_pointer<u32>(slot) = word;
  share.codebook(share.index) = {slot, share.group_count() > 1 ? 4u : 0u};
}

// Neither is the first word of a table that has symbols.
constexpr u32 kStoreText = 0, kTryLz4 = 256;

// Called by all threads.
DEVICE void plan_text_group(TrainSpace& space, Share share, Allowed allowed) {
  const Tiles tiles = Tiles::of_group(share);
  const PieceTask& next = share.piece[1];
  const u64 slot = share.spare_slot();

  // Shares of the text's bytes. No coder of text is likely to get below an eighth.
  const bool has_lost = is_offsets(next.kind()) && i64(next.estimate) <= i64(share.piece->bytes() / 8);
  float as_symbols = 1, as_lz4 = 1;
  u32 codebook_bytes = 0;
  bool tries_lz4 = true;
  // A table would save less text little, and a batch of small tables would spend most of its time on such.
  constexpr u32 kMinTrainedBytes = 2048;
  if (!has_lost && tiles.length >= kMinTrainedBytes) {
    const float novel = novel_share(space.pair_counts, tiles.input, tiles.length);
    if (allowed.symbols()) {
      const u32 room_bytes = share.piece->spare_bytes();
      const Trained trained = train_symbols(space, tiles.input, tiles.length, global_pointer<u32>(slot), room_bytes);
      as_symbols = trained.coded_share + float(trained.codebook_bytes) / tiles.length;
      codebook_bytes = trained.codebook_bytes;
    }
    // What is new costs LZ4 a third more than it costs symbols, and seldom less than half its bytes.
    if (allowed.lz4()) as_lz4 = fused_multiply_add(novel, larger(0.5f, 1.3f * as_symbols), 0.04f);
    tries_lz4 = as_lz4 < 1 || !allowed.symbols();
  }
  if (thread_index() != 0) return;

  // Over a link of 12.5 GB/s, LZ4's extra time is worth about this share.
  constexpr float kLz4Handicap = 0.1f;
  const bool has_symbols = as_symbols < smaller(as_lz4 + kLz4Handicap, 1.0f);
  if (has_symbols) {
    share.codebook(share.index) = {slot, codebook_bytes};
  } else {
    leave_no_codebook(share, tries_lz4 ? kTryLz4 : kStoreText);
  }
  atomic_add(&share.piece->estimate, u64(tiles.length * (has_symbols ? as_symbols : smaller(as_lz4, 1.0f))));
}

union NumberGroupSpace {
  NumberTable table;
  Plane planes[kBlockWarps];
};

// Replaces the group's tiles: the codebook goes first in their slots, and then a smaller slot for each.
// Called by all threads.
DEVICE void encode_with_dictionary(NumberGroupSpace& space, Share share, Tiles tiles, NumberRows rows,
                                   NumbersHeader header, Allowed allowed) {
  const u64 codebook = share.slot(tiles.first);
  const u32 codebook_words = write_number_codebook(space.table, rows, header, global_pointer<u32>(codebook));
  if (thread_index() == 0) share.codebook(share.index) = {codebook, 4 * codebook_words};
  const u64 first_slot = codebook + 4 * codebook_words;
  const WaitingCodes codes{global_pointer<u8>(first_slot), 2 * kTileValues + 32};
  insert_numbers(space.table, rows, kMaxNumberEntries,
                 [&](u32 row, i64, u32 slot) { codes[row] = space.table.code_of_slot(slot); });
  sync_block();

  // As a loop, this needs one register more than three blocks a multiprocessor leave it.
#pragma unroll 2
  for (u32 tile = warp_index(); tile < kMaxNumberGroupTiles; tile += kBlockWarps) {
    if (tile >= tiles.count) break;
    const u64 slot = first_slot + tile * codes.slot_bytes;
    const u32 count = smaller(rows.count - tile * kTileValues, kTileValues);
    WordWriter writer{global_pointer<u32>(slot), kMaxTileWords, 0};
    load_waiting_codes(space.planes[warp_index()], writer.words, count);
    writer.claim(1);
    // Numbers whose codes would gain from it do better still without a dictionary, and it would cost registers.
    encode_plane(writer, space.planes[warp_index()], count, allowed.without_delta());
    const u32 tail_bytes = tile + 1 == tiles.count ? tiles.tail_bytes : 0;
    writer.put_bytes(tiles.tail(), tail_bytes);
    if (lane_index() == 0) {
      writer.words[0] = TileHeader::dictionary(tail_bytes, share.index).word;
      share.records[tiles.first + tile] = {slot, 4 * writer.used};
    }
  }
}

// Called by all threads.
DEVICE void try_number_dictionary(NumberGroupSpace& space, Share share, Allowed allowed) {
  const Tiles tiles = Tiles::of_group(share);
  const u32 shift = value_shift(share.kind());
  const NumberRows rows{tiles.input, shift, (tiles.length - tiles.tail_bytes) >> shift};
  const u32 coded_bytes = warp_sum(lane_index() < tiles.count ? u32(share.records[tiles.first + lane_index()].end) : 0);
  NumbersHeader header{};
  if (allowed.dictionary() && is_aligned(tiles.input, 1 << shift)) {
    header = find_number_dictionary(space.table, rows, coded_bytes - tiles.tail_bytes);
  }
  if (header.entry_count() > 0) {
    encode_with_dictionary(space, share, tiles, rows, header, allowed);
  } else if (thread_index() == 0) {
    leave_no_codebook(share, 0);
  }
}

KERNEL(kBlockThreads, 3) build_codebooks(PieceTask* pieces, u32 piece_count, Record* records, Allowed allowed) {
  SHARED union {
    TrainSpace text;
    NumberGroupSpace numbers;
  } space;
  const Share share = Share::find(Stage::kGroup, pieces, piece_count, records);
  if (share.kind() == Kind::kText) {
    plan_text_group(space.text, share, allowed);
  } else {
    try_number_dictionary(space.numbers, share, allowed);
  }
}
