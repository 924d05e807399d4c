// Turns the records' lengths into their ends, and gives the host each table's total.
// A block takes one table.
#pragma once

#include "../block.cuh"
#include "plan.cuh"

// The records of table t are those from `first_records[t]` up to `first_records[t + 1]`.
KERNEL(kBlockThreads) measure_tables(const u32* first_records, Record* records, u64* totals) {
  constexpr u32 kThreadRecords = 8;
  const u32 end = first_records[block_index() + 1];
  u64 total = 0;
  for (u32 start = first_records[block_index()]; start < end; start += kBlockThreads * kThreadRecords) {
    const u32 first = start + thread_index() * kThreadRecords;
    u64 ends[kThreadRecords], running = 0;
#pragma unroll
    for (u32 j = 0; j < kThreadRecords; ++j) {
      const u32 bytes = first + j < end ? u32(records[first + j].end) : 0;
      ends[j] = running += bytes | u64(bytes > 0) << Record::kByteBits;
    }
    const BlockSums<u64> sums = block_sums(running);
#pragma unroll
    for (u32 j = 0; j < kThreadRecords; ++j) {
      if (first + j < end) records[first + j].end = total + sums.before + ends[j];
    }
    total += sums.total;
  }
  if (thread_index() == 0) totals[block_index()] = total;
}
