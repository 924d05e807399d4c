// Builds the dictionary of one group of a string column. A block takes the group, a warp a stretch of its rows and a
// lane one string at a time. Everything that names `StringTable` is called by all threads.
#pragma once

#include "codes.cuh"
#include "distinct.cuh"

constexpr u32 kStringThreads = 512;
constexpr u32 kMaxStringEntries = 6144;
// Keeps a codebook within what one warp moves quickly.
constexpr u32 kMaxDictionaryBytes = 512 << 10;

struct StringTable {
  Distinct<kStringThreads, 8192> distinct;
  u32 total_bytes, min_bytes, max_bytes;  // Of the entries.
};

// A string's words. They are loaded aligned, which may pass its end: the offsets that follow the text take that.
struct StringReader {
  const u32* words;
  u32 shift;
  u32 low;

  DEVICE static StringReader at(const u8* bytes) {
    const u32 skew = reinterpret_cast<u64>(bytes) % 4;
    const u32* words = reinterpret_cast<const u32*>(bytes - skew);
    return {words, 8 * skew, words[0]};
  }

  DEVICE u32 next() {
    const u32 high = *++words, word = funnel_right(low, high, shift);
    low = high;
    return word;
  }
};

struct String {
  const u8* bytes;
  u32 length;

  DEVICE u32 hash() const {
    StringReader reader = StringReader::at(bytes);
    u32 hash = length;
#pragma unroll 2
    for (i32 left = length; left > 0; left -= 4) hash = mix_hash(hash, reader.next() & low_bits(8 * left));
    return finish_hash(hash);
  }

  DEVICE bool equals(String other) const {
    if (length != other.length) return false;
    StringReader mine = StringReader::at(bytes), theirs = StringReader::at(other.bytes);
    u32 difference = 0;
#pragma unroll 2
    for (i32 left = length; left > 0; left -= 4) difference |= (mine.next() ^ theirs.next()) & low_bits(8 * left);
    return difference == 0;
  }

  DEVICE void copy_to(u8* target) const {
    const u32 head = smaller<u32>(-reinterpret_cast<u64>(target) % 4, length);
    for (u32 index = 0; index < head; ++index) target[index] = bytes[index];
    StringReader reader = StringReader::at(bytes + head);
    u32 index = head;
#pragma unroll 1
    for (; index + 4 <= length; index += 4) *reinterpret_cast<u32*>(target + index) = reader.next();
#pragma unroll 1
    for (; index < length; ++index) target[index] = bytes[index];
  }
};

// The rows of a group, whose offsets are aligned and whose text is shorter than 2 GiB.
struct StringRows {
  const u8* text;  // From the first row's string on.
  u32 text_bytes;
  const u32* offsets;
  u32 wide;  // 1 if an offset is two words.
  u64 first_offset;
  u32 count;

  DEVICE u32 start(u32 row) const { return offsets[row << wide] - u32(first_offset); }

  // Safe only for a row that `is_sound`.
  DEVICE String operator[](u32 row) const { return {text + start(row), start(row + 1) - start(row)}; }

  DEVICE bool is_sound(u32 row) const {
    if (wide && (join(offsets[2 * row], offsets[2 * row + 1]) - first_offset) >> 32 != 0) return false;
    return start(row) <= start(row + 1) && start(row + 1) <= text_bytes && (*this)[row].length <= kMaxStringBytes;
  }
};

struct RowStretch {
  u32 first, end;

  // This warp's. Their starts together are a sample of the whole group.
  DEVICE static RowStretch of(u32 row_count) {
    constexpr u32 kWarps = kStringThreads / kLanes;
    return {warp_index() * row_count / kWarps, (warp_index() + 1) * row_count / kWarps};
  }
};

// Leaves each row's slot of the table in `codes`, and returns how often this lane saw it change from the row before.
// Holds barriers, and ends with one. The table's count tells whether it succeeded.
DEVICE u32 insert_strings(StringTable& table, StringRows rows, WaitingCodes codes) {
  // A column in which nearly all of the first 1,024 strings differ is given up on.
  constexpr u32 kSampleRows = 2 * kStringThreads, kMostInSample = kSampleRows * 15 / 16;
  const RowStretch stretch = RowStretch::of(rows.count);
  u32 change_count = 0, total_bytes = 0, min_bytes = ~0u, max_bytes = 0;
#pragma unroll 1
  for (u32 first = stretch.first; first < stretch.end; first += kLanes) {
    if (rows.count > 2 * kSampleRows && first == stretch.first + 2 * kLanes) {
      sync_block();
      if (thread_index() == 0 && table.distinct.exceeds(kMostInSample)) table.distinct.give_up();
      sync_block();
    }
    // No warp may leave before the barriers above.
    if (first >= stretch.first + 2 * kLanes && any_lane(table.distinct.exceeds(kMaxStringEntries))) break;
    const u32 row = first + lane_index();
    u32 slot = 0;
    if (row < stretch.end && rows.is_sound(row)) {
      const String string = rows[row];
      const auto equals = [&](u32 other_row) { return string.equals(rows[other_row]); };
      codes[row] = slot = table.distinct.insert(row, string.hash(), equals, [&] {
        total_bytes += string.length;
        min_bytes = smaller(min_bytes, string.length);
        max_bytes = larger(max_bytes, string.length);
      });
    } else if (row < stretch.end) {
      table.distinct.give_up();
    }
    change_count += slot != from_lane_below(slot, 1);
  }
  if (min_bytes <= max_bytes) {
    atomic_add(&table.total_bytes, total_bytes);
    atomic_min(&table.min_bytes, min_bytes);
    atomic_max(&table.max_bytes, max_bytes);
  }
  sync_block();
  return change_count;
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
  const u32* first_rows = table.distinct.list_first_rows();
  u32 written = 0;
#pragma unroll 1
  for (u32 first = 0; first < entry_count; first += kStringThreads) {
    const u32 entry = first + thread_index();
    const String string = entry < entry_count ? rows[first_rows[entry]] : String{};
    const BlockSums sums = block_sums<kStringThreads>(string.length);
    if (entry < entry_count) {
      const u32 start = written + u32(sums.before), end = start + string.length - (entry + 1) * header.common_bytes();
      for (u32 byte = 0; byte < end_bytes; ++byte) ends[entry * end_bytes + byte] = u8(end >> 8 * byte);
      string.copy_to(characters + start);
    }
    written += u32(sums.total);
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
  if (table.distinct.exceeds(kMaxStringEntries) || table.total_bytes > kMaxDictionaryBytes) return {};
  const auto header = StringsHeader::fitting(table.distinct.count, table.min_bytes, table.total_bytes);
  const u32 bytes = codebook_bytes(header, table.total_bytes);
  if (bytes > room_bytes) return {};

  table.distinct.number_entries();
  const RowStretch stretch = RowStretch::of(rows.count);
  warp_stream<4>(
      stretch.end - stretch.first, [&](u64 index) { return codes[stretch.first + u32(index)]; },
      [&](u64 index, u32 slot) { codes[stretch.first + u32(index)] = table.distinct.code_of_slot(slot); });
  write_string_codebook(table, rows, header, codebook);

  const u32 change_count = u32(block_sums<kStringThreads>(my_changes).total), width = code_bits(header.entry_count());
  const u32 coded_bits = smaller(rows.count * width, rows.count + change_count * width);
  return {bytes, i32(bytes + coded_bits / 8 - rows.count * bit_width(table.max_bytes - table.min_bytes) / 8)};
}
