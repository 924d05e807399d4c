// Builds the dictionary of one group of a string column. A block takes the group, a warp a stretch of its rows and a
// lane one string at a time. Everything that names `StringTable` is called by all threads.
#pragma once

#include "codes.cuh"
#include "strings.cuh"

// The host gives a block 256, 512 or this many threads, by the rows of the batch's longest group.
constexpr u32 kMaxStringThreads = 1024;
constexpr u32 kMaxStringEntries = 6144;
// Keeps a codebook within what one warp moves quickly.
constexpr u32 kMaxDictionaryBytes = 512 << 10;

struct StringTable {
  Distinct<8192> distinct;
  u32 total_bytes, min_bytes, max_bytes;  // Of the entries.
};

struct RowStretch {
  u32 first, end;

  // This warp's. Their starts together are a sample of the whole group.
  DEVICE static RowStretch of(u32 row_count) {
    const u32 shift = trailing_zeros(block_threads() / kLanes);
    return {warp_index() * row_count >> shift, (warp_index() + 1) * row_count >> shift};
  }
};

// Leaves each row's slot of the table in `codes`, and returns how often this lane saw it change from the row before.
// Holds barriers, and ends with one. The table's count tells whether it succeeded.
DEVICE u32 insert_strings(StringTable& table, StringRows rows, WaitingCodes codes) {
  // A column in which nearly all of the first 1,024 strings differ is given up on.
  constexpr u32 kSampleRows = 1024, kMostInSample = kSampleRows * 15 / 16;
  const RowStretch stretch = RowStretch::of(rows.count);
  const u32 sample_end = stretch.first + (kSampleRows * kLanes >> trailing_zeros(block_threads()));
  u32 change_count = 0;
  // Offsets are loaded a step ahead, so that a step waits only for its characters.
  const auto load_bounds = [&](u32 first) { return rows.bounds(smaller(first + lane_index(), stretch.end - 1)); };
  Bounds next = stretch.first < stretch.end ? load_bounds(stretch.first) : Bounds{};
#pragma unroll 1
  for (u32 first = stretch.first; first < stretch.end; first += kLanes) {
    if (rows.count > 2 * kSampleRows && first == sample_end) {
      sync_block();
      if (thread_index() == 0 && table.distinct.exceeds(kMostInSample)) table.distinct.give_up();
      sync_block();
    }
    // No warp may leave before the barriers above.
    if (first >= sample_end && any_lane(table.distinct.exceeds(kMaxStringEntries))) break;
    const u32 row = first + lane_index();
    const Bounds bounds = next;
    next = load_bounds(first + kLanes);
    u32 slot = 0;
    if (row < stretch.end && rows.is_sound(row, bounds)) {
      const String string = rows.string(bounds);
      const Quad head = string.quad_at(0);
      const Search search = table.distinct.find(table.distinct.start(row, string.hash(head)));
      const auto equals = [&](u32 other_row) { return string.equals(head, rows[other_row]); };
      codes[row] = slot =
          table.distinct.settle(search, search.seen == search.mine || equals(search.other_row()), equals);
    } else if (row < stretch.end) {
      table.distinct.give_up();
    }
    change_count += slot != from_lane_below(slot, 1);
  }
  sync_block();
  return change_count;
}

// Sets the table's sums of its entries' lengths. Ends with a barrier.
DEVICE void measure_entries(StringTable& table, StringRows rows) {
  u32 total_bytes = 0, min_bytes = ~0u, max_bytes = 0;
  table.distinct.for_each_entry([&](u32 row) {
    total_bytes += rows[row].length;
    min_bytes = smaller(min_bytes, rows[row].length);
    max_bytes = larger(max_bytes, rows[row].length);
  });
  if (min_bytes <= max_bytes) {
    atomic_add(&table.total_bytes, total_bytes);
    atomic_min(&table.min_bytes, min_bytes);
    atomic_max(&table.max_bytes, max_bytes);
  }
  sync_block();
}

DEVICE u32 codebook_bytes(StringsHeader header, u32 total_bytes) {
  return 4 * (1 + words_for_bytes(header.entry_count() * header.end_bytes()) + words_for_bytes(total_bytes));
}

DEVICE void write_string_codebook(StringTable& table, StringRows rows, StringsHeader header, u32* codebook) {
  const u32 entry_count = header.entry_count(), end_bytes = header.end_bytes();
  const u32 end_words = words_for_bytes(entry_count * end_bytes);
  u8* ends = reinterpret_cast<u8*>(codebook + 1);
  u8* characters = ends + 4 * end_words;
  if (thread_index() == 0) {
    // The spare bytes of both last words are zeros.
    codebook[codebook_bytes(header, table.total_bytes) / 4 - 1] = codebook[end_words] = 0;
    codebook[0] = header.word;
  }
  const u32* first_rows = table.distinct.list_first_rows(rows.count);
  u32 written = 0;
#pragma unroll 1
  for (u32 first = 0; first < entry_count; first += block_threads()) {
    const u32 entry = first + thread_index();
    const String string = entry < entry_count ? rows[first_rows[entry]] : String{};
    const BlockSums<u32> sums = block_sums(string.length);
    if (entry < entry_count) {
      const u32 start = written + sums.before, end = start + string.length - (entry + 1) * header.common_bytes();
      for (u32 byte = 0; byte < end_bytes; ++byte) ends[entry * end_bytes + byte] = u8(end >> 8 * byte);
      string.copy_to(characters + start);
    }
    written += sums.total;
  }
}

struct StringDictionary {
  u32 codebook_bytes;  // 0 if there is none.
  // About what the codebook and the codes take, less what the offsets would take without them.
  i32 net_bytes;
};

// Writes the codebook, if it fits in `room_bytes`, and the codes. Valid in every thread.
DEVICE StringDictionary build_string_dictionary(StringTable& table, StringRows rows, WaitingCodes codes, u32* codebook,
                                                u32 room_bytes) {
  if (thread_index() == 0) {
    table.total_bytes = table.max_bytes = 0;
    table.min_bytes = rows.count == 0 ? 0 : kMaxStringBytes;
  }
  table.distinct.reset(rows.count);
  const u32 my_changes = insert_strings(table, rows, codes);
  if (table.distinct.exceeds(kMaxStringEntries)) return {};
  measure_entries(table, rows);
  const auto header = StringsHeader::fitting(table.distinct.count, table.min_bytes, table.total_bytes);
  const u32 bytes = codebook_bytes(header, table.total_bytes);
  if (table.total_bytes > kMaxDictionaryBytes || bytes > room_bytes) return {};

  table.distinct.number_entries(rows.count);
  const RowStretch stretch = RowStretch::of(rows.count);
  warp_stream<4>(
      stretch.end - stretch.first, [&](u64 index) { return codes[stretch.first + u32(index)]; },
      [&](u64 index, u32 slot) { codes[stretch.first + u32(index)] = table.distinct.code_of_slot(slot); });
  write_string_codebook(table, rows, header, codebook);

  const u32 change_count = block_sums(my_changes).total, width = code_bits(header.entry_count());
  const u32 coded_bits = smaller(rows.count * width, rows.count + change_count * width);
  const i32 net_bytes = bytes + coded_bits / 8 - rows.count * bit_width(table.max_bytes - table.min_bytes) / 8;
  // Where the strings recur eight times over, training a table of symbols to compare with would be time lost.
  const i32 sure_bytes = rows.text_bytes / 8;
  return {bytes, i32(bytes) <= sure_bytes ? smaller(net_bytes, sure_bytes) : net_bytes};
}
