// A block's hash table of the distinct values among a group's rows. Entries are numbered in the order of their first
// rows, so the codes do not depend on which thread came first.
//
// A slot holds some bits of the hash and a row. Equality is always checked on that row's bytes.
#pragma once

#include "../block.cuh"
#include "../format.cuh"

constexpr u32 kMaxGroupRows = 24 * kTileValues;

// The bits that the codes of `entry_count` entries take each.
DEVICE u32 code_bits(u32 entry_count) { return bit_width(larger(entry_count, 1u) - 1); }

template <u32 kThreads, u32 kMaxSlots>
struct Distinct {
  static constexpr u32 kEmpty = ~0u;
  static constexpr u32 kRowBits = 15;
  static constexpr u32 kMaxProbes = 64;
  static constexpr u32 kThreadWords = (kMaxGroupRows / 32 + kThreads - 1) / kThreads;

  alignas(16) u32 slots[kMaxSlots];
  alignas(16) u32 first_rows[kThreads * kThreadWords];  // A bit for each row.
  u16 entries_before[kThreads * kThreadWords];          // For each word of those.
  u32 count;
  u32 slot_count;

  // Makes room for `limit` entries. Called by all threads; holds barriers on both sides.
  DEVICE void reset(u32 limit) {
    const u32 wanted = smaller(4u << code_bits(limit), kMaxSlots);
    sync_block();
    block_fill<kThreads>(slots, wanted, kEmpty);
    if (thread_index() == 0) {
      count = 0;
      slot_count = wanted;
    }
    sync_block();
  }

  // Makes the count pass every limit.
  DEVICE void give_up() { atomic_or(&count, 1u << 31); }
  DEVICE bool exceeds(u32 limit) const { return atomic_load(&count) > limit; }

  // Returns the slot of the value in `row`. `equals(other_row)` compares it, and `on_new()` runs if it is new.
  template <class Equals, class OnNew>
  DEVICE u32 insert(u32 row, u32 hash, Equals equals, OnNew on_new) {
    const u32 mine = hash << kRowBits | row, mask = slot_count - 1;
    u32 slot = hash >> 17 & mask;
#pragma unroll 1
    for (u32 probe = 1; probe <= kMaxProbes; slot = (slot + probe++) & mask) {
      u32 seen = atomic_load(slots + slot);
      if (seen == kEmpty && (seen = atomic_swap_if(slots + slot, kEmpty, mine)) == kEmpty) {
        atomic_add(&count, 1u);
        on_new();
        return slot;
      }
      if ((seen ^ mine) >> kRowBits == 0 && equals(row_in(seen))) {
        if (mine < seen) atomic_min(slots + slot, mine);
        return slot;
      }
    }
    give_up();
    return 0;
  }

  // Calls `visit(first_row)` for this thread's share of the entries.
  template <class Visit>
  DEVICE void for_each_entry(Visit visit) const {
#pragma unroll 1
    for (u32 slot = thread_index(); slot < slot_count; slot += kThreads) {
      if (slots[slot] != kEmpty) visit(row_in(slots[slot]));
    }
  }

  // Makes the two functions after it valid. Called by all threads once all rows are in; holds barriers on both sides.
  DEVICE void number_entries() {
    block_fill<kThreads>(first_rows, kThreads * kThreadWords, 0);
    sync_block();
    for_each_entry([&](u32 row) { atomic_or(first_rows + row / 32, 1u << row % 32); });
    sync_block();
    const u32 first_word = thread_index() * kThreadWords;
    u32 mine = 0;
    for (u32 word = 0; word < kThreadWords; ++word) mine += count_ones(first_rows[first_word + word]);
    u32 before = u32(block_sums<kThreads>(mine).before);
    for (u32 word = 0; word < kThreadWords; ++word) {
      entries_before[first_word + word] = before;
      before += count_ones(first_rows[first_word + word]);
    }
    sync_block();
  }

  DEVICE u32 code_of_first_row(u32 row) const {
    return entries_before[row / 32] + count_ones(first_rows[row / 32] & low_bits(row % 32));
  }
  DEVICE u32 code_of_slot(u32 slot) const { return code_of_first_row(row_in(slots[slot])); }

  // Turns the slots into a list of each entry's first row. Called by all threads; holds barriers on both sides.
  DEVICE const u32* list_first_rows() {
    sync_block();
#pragma unroll 1
    for (u32 word = thread_index(); word < kThreads * kThreadWords; word += kThreads) {
      u32 entry = entries_before[word];
      for (u32 rows = first_rows[word]; rows != 0; rows &= rows - 1) slots[entry++] = 32 * word + trailing_zeros(rows);
    }
    sync_block();
    return slots;
  }

 private:
  DEVICE static u32 row_in(u32 slot) { return field(slot, 0, kRowBits); }
};

// Folds one more word into a hash. The result is good in its high bits; `finish_hash` spreads them.
DEVICE u32 mix_hash(u32 hash, u32 word) { return (funnel_left(hash, hash, 13) ^ word) * 0x9e3779b1; }
DEVICE u32 finish_hash(u32 hash) { return (hash ^ hash >> 16) * 0x85ebca6b; }
