// Turns a plane of dictionary codes into numbers, or into strings and their offsets. The entries are read where they
// lie in the frame, through the cache. Everything here is called by all 32 lanes, and is valid in every lane.
#pragma once

#include "../numbers/values.cuh"
#include "../output_window.cuh"
#include "../words.cuh"

// Replaces the codes in the low plane by their entries, in both planes if the dictionary is wide.
// Returns whether they are sound.
DEVICE bool look_up_numbers(ValueSpace& space, u32 count, WordReader codebook) {
  const NumbersHeader header{codebook.next()};
  const u32* entries = codebook.take(header.entry_count() << header.wide());
  const Values<i32> codes{space, count};
  u32 largest = 0;
  space.low.finish(count);
  codes.for_each([&](u32 code) { largest = larger(largest, code); });
  if (!codebook.is_sound() || any_lane(largest >= header.entry_count())) return false;
  if (header.wide()) {
    codes.transform([&](u32 code) { return join(entries[2 * code], entries[2 * code + 1]); });
  } else {
    codes.transform([&](u32 code) { return entries[code]; });
  }
  return true;
}

struct StringCodebook {
  bool is_sound;
  StringsHeader header;
  const u32* ends;
  const u32* characters;
  u32 character_bytes;

  DEVICE static StringCodebook read(WordReader reader) {
    const StringsHeader header{reader.next()};
    const u32* ends = reader.take(words_for_bytes(header.entry_count() * header.end_bytes()));
    return {reader.is_sound(), header, ends, reader.take(0), 4 * (reader.count - reader.used)};
  }

  // Where the entries before `code` end. `code` must be at most the number of entries.
  DEVICE u32 start(u32 code) const {
    const u32 width = 8 * header.end_bytes(), bit = (larger(code, 1u) - 1) * width;
    return code == 0 ? 0 : code * header.common_bytes() + (ends[bit / 32] >> bit % 32 & low_bits(width));
  }
};

// Puts `length` bytes from `source` in `characters` at `target` in the window. The words on both sides are loaded.
DEVICE void merge_string(OutputWindow window, u32 target, const u32* characters, u32 source, u32 length) {
  const i32 first_byte = source - target % 4;
  const u32* words = characters + (first_byte >> 2);
  u32 low = words[0], mask = ~0u << 8 * (target % 4), word_index = target / 4;
#pragma unroll 1
  for (i32 left_bits = 8 * (length + target % 4); left_bits > 0; left_bits -= 128, words += 4, word_index += 4) {
    // The loads are in flight together, but none may pass the word after the string's last.
    u32 highs[4];
#pragma unroll
    for (i32 j = 0; j < 4; ++j) highs[j] = left_bits > 32 * j ? words[1 + j] : 0;
#pragma unroll
    for (i32 j = 0; j < 4 && left_bits > 32 * j; ++j) {
      window.merge(word_index + j, funnel_right(low, highs[j], 8 * first_byte) & mask & low_bits(left_bits - 32 * j));
      low = highs[j];
      mask = ~0u;
    }
  }
}

// Appends each lane's string to the window. `before` is the bytes of the lanes below, and `total` those of all.
DEVICE void append_strings(OutputWindow& window, const u32* characters, u32 source, u32 length, u32 before, u32 total) {
  for (u32 done = 0;;) {
    const u32 end = smaller(total, done + (OutputWindow::kCapacity - window.filled));
    const u32 from = larger(before, done), to = smaller(before + length, end);
    if (from < to) merge_string(window, window.filled + from - done, characters, source + from - before, to - from);
    window.filled += end - done;
    if ((done = end) == total) return;
    window.flush();
  }
}

constexpr u64 kUnsound = ~0ull;

// Writes the strings of `count` codes to `text` from `position` on, and where each starts to `offsets`.
// Returns where they end, or kUnsound if an entry is malformed or they would pass `text_bytes`.
DEVICE u64 look_up_strings(ValueSpace& space, u32 count, StringCodebook codebook, u8* text, u64 text_bytes,
                           u64 position, u8* offsets, u32 offset_shift) {
  OutputWindow window = OutputWindow::open(space.high.cells, text + position);
#pragma unroll 1
  for (u32 row = lane_index(); row < count + lane_index(); row += kLanes) {
    const u32 code = space.low[row];
    const bool is_row = row < count, is_entry = is_row && code < codebook.header.entry_count();
    const u32 start = codebook.start(is_entry ? code : 0), end = codebook.start(is_entry ? code + 1 : 0);
    const u32 length = end - start, so_far = warp_running_sum(length), total = from_lane(so_far, kLanes - 1);
    const bool is_malformed =
        is_row != is_entry || start > end || end > codebook.character_bytes || length > kMaxStringBytes;
    if (any_lane(is_malformed) || total > text_bytes - position) return kUnsound;

    const u64 offset = position + (so_far - length);
    if (is_row && offset_shift == 2) store_anywhere(offsets + 4 * row, u32(offset));
    if (is_row && offset_shift == 3) store_anywhere(offsets + 8 * row, offset);
    append_strings(window, codebook.characters, start, length, so_far - length, total);
    position += total;
  }
  window.close();
  return position;
}
static_assert(sizeof(Plane) == 4 * OutputWindow::kWords);
