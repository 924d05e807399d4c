// Tries a dictionary on one group of a column of numbers, once its tiles have been encoded without. What they took
// tells how many entries could still pay, and a sample rules most groups out. A block takes the group.
// Everything that names `NumberTable` is called by all threads, holds barriers, and is valid in every thread.
#pragma once

#include "distinct.cuh"

constexpr u32 kMaxNumberGroupTiles = 16;  // `NUMBER_GROUP_TILES` of rust/format.
constexpr u32 kMaxNumberEntries = 2048;

using NumberTable = Distinct<4 * kMaxNumberEntries>;

// The rows of a group, at an address aligned to their width.
struct NumberRows {
  const u8* bytes;
  u32 shift;
  u32 count;

  DEVICE i64 operator[](u32 row) const {
    return shift == 3 ? reinterpret_cast<const i64*>(bytes)[row] : reinterpret_cast<const i32*>(bytes)[row];
  }
};

DEVICE bool is_wide(i64 number) { return number != i32(number); }

DEVICE Search start_search(const NumberTable& table, u32 row, i64 number) {
  return table.start(row, finish_hash(mix_hash(u32(number >> 32) * 0x9e3779b1, u32(number))));
}

// `other` is the number in the row that the search found.
DEVICE u32 settle_number(NumberTable& table, NumberRows rows, Search search, i64 number, i64 other) {
  return table.settle(search, other == number, [&](u32 other_row) { return rows[other_row] == number; });
}

// Calls `use(row, number, slot)` for every row, until the table holds more than `limit` entries. Each thread takes
// several rows at a time, so that their loads are in flight together. No barrier.
template <class T, class Use>
DEVICE void insert_all(NumberTable& table, NumberRows rows, u32 limit, Use use) {
  constexpr u32 kDepth = 4, kPeeks = 3;
  const T* values = reinterpret_cast<const T*>(rows.bytes);
  const auto row_at = [&](u32 first, u32 step) {
    return smaller(first + step * kLanes + lane_index(), rows.count - 1);
  };
  u32 first = warp_index() * kDepth * kLanes;
  T next[kDepth];
#pragma unroll
  for (u32 step = 0; step < kDepth; ++step) next[step] = values[row_at(first, step)];
#pragma unroll 1
  for (; first < rows.count && !any_lane(table.exceeds(limit)); first += kDepth * kBlockThreads) {
    T numbers[kDepth], others[kDepth];
    Search searches[kDepth];
#pragma unroll
    for (u32 step = 0; step < kDepth; ++step) {
      numbers[step] = next[step];
      next[step] = values[row_at(first + kDepth * kBlockThreads, step)];
      searches[step] = start_search(table, row_at(first, step), numbers[step]);
    }
#pragma unroll
    for (u32 peek = 0; peek < kPeeks * kDepth; ++peek) table.peek(searches[peek % kDepth]);
#pragma unroll
    for (u32 step = 0; step < kDepth; ++step) {
      searches[step] = table.find(searches[step]);
      others[step] = values[searches[step].other_row()];
    }
#pragma unroll
    for (u32 step = 0; step < kDepth; ++step) {
      use(row_at(first, step), numbers[step], settle_number(table, rows, searches[step], numbers[step], others[step]));
    }
  }
}

template <class Use>
DEVICE void insert_numbers(NumberTable& table, NumberRows rows, u32 limit, Use use) {
  if (rows.shift == 3) {
    insert_all<i64>(table, rows, limit, use);
  } else {
    insert_all<i32>(table, rows, limit, use);
  }
}

// What a dictionary may take.
struct Budget {
  u32 bits;
  u32 kept_count;  // The codes that are left once runs or zeros are taken out.

  DEVICE static Budget of(u32 plain_bytes, u32 count, u32 kept_count) {
    const bool has_bitmap = kept_count * 8 < count * 7;
    const u32 spent = 64 + 64 * divide_up(count, kTileValues) + (has_bitmap ? count : 0);
    // A dictionary is slower, and must save a sixteenth for that.
    return {larger(plain_bytes * 15 / 2, spent) - spent, has_bitmap ? kept_count : count};
  }

  // Called by whole warps, whose lanes each try a width.
  DEVICE u32 most_entries(bool wide) const {
    const u32 width = smaller(lane_index() + 1, code_bits(kMaxNumberEntries));
    return warp_max(smaller((bits - smaller(bits, kept_count * width)) >> (5 + wide), 1u << width));
  }
};

// A budget of no bits if the sample speaks against a dictionary.
DEVICE Budget budget_from_sample(NumberTable& table, NumberRows rows, u32 plain_bytes) {
  const u32 size = smaller(rows.count, kBlockThreads), index = smaller(thread_index(), size - 1);
  const u32 row = index * rows.count / size + index * 13 % 32 * (rows.count / size) / 32;
  const i64 number = rows[row], before = rows[larger(row, 1u) - 1];
  const bool is_sampled = thread_index() < size, is_counted = is_sampled && number != 0;
  table.reset(kBlockThreads);
  if (is_counted) {
    const Search search = table.find(start_search(table, row, number));
    settle_number(table, rows, search, number, rows[search.other_row()]);
  }
  const u32 tallies =
      block_sums<u32>(is_counted | (is_sampled && number != before) << 10 | is_wide(number) << 20).total;
  const u32 counted = field(tallies, 0, 10), change_count = field(tallies, 10, 10), distinct = table.count;
  const Budget budget = Budget::of(plain_bytes, rows.count, smaller(change_count, counted) * rows.count / size);

  // Among s samples of d equally likely values, about s * s / 2d repeat an earlier one.
  const u32 limit = budget.most_entries(tallies >> 20 != 0);
  const bool has_too_many = size < rows.count && 2 * counted * distinct > 5 * limit * (counted - distinct);
  return limit < 2 || distinct > limit || has_too_many ? Budget{} : budget;
}

// Fills and numbers the table, and returns the dictionary's header: one of no entries if it would not pay.
DEVICE NumbersHeader find_number_dictionary(NumberTable& table, NumberRows rows, u32 plain_bytes) {
  // Such tiles are little but headers.
  if (plain_bytes < 96 * divide_up(rows.count, kTileValues)) return {};
  const Budget budget = budget_from_sample(table, rows, plain_bytes);
  if (budget.bits == 0) return {};
  const u32 limit = budget.most_entries(false);
  bool has_wide = false;
  table.reset(larger(limit, kBlockThreads));
  insert_numbers(table, rows, limit, [&](u32, i64 number, u32) { has_wide |= is_wide(number); });
  const bool wide = block_sums<u32>(has_wide).total > 0;
  if (table.count > budget.most_entries(wide)) return {};
  // The codes wait in the tiles' own slots, at two bytes each.
  const u32 most_bytes = 4 + (table.count << (2 + wide)) + 2 * rows.count + 32 * divide_up(rows.count, kTileValues);
  if (most_bytes > rows.count << rows.shift) return {};
  table.number_entries(rows.count);
  return NumbersHeader::of(table.count, wide);
}

// Returns the codebook's words.
DEVICE u32 write_number_codebook(const NumberTable& table, NumberRows rows, NumbersHeader header, u32* codebook) {
  if (thread_index() == 0) codebook[0] = header.word;
  table.for_each_entry([&](u32 row) {
    u32* entry = codebook + 1 + (table.code_of_first_row(row) << header.wide());
    entry[0] = u32(rows[row]);
    if (header.wide()) entry[1] = u32(rows[row] >> 32);
  });
  return 1 + (header.entry_count() << header.wide());
}
