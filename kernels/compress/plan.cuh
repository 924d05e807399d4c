// What the host tells the compression kernels. rust/cuda/src/compress/records.rs declares the same structs.
#pragma once

#include "../format.cuh"

// The steps of encoding, by what one block takes. Each needs what the one before it has found, and work that need not
// wait for each other shares a step, so that their slowest blocks overlap.
enum class Stage : u32 {
  kNumberTile,
  kStringGroup,
  kGroup,      // Of text or of numbers.
  kOtherTile,  // Of bytes, text or offsets.
  kCount,
};

// An encoded tile or codebook, waiting in scratch. A piece has one for each tile and then one for each group.
// One of no bytes is left out of the frame.
struct Record {
  u64 slot;
  // Its bytes. `measure_tables` adds those before it in its table, and above them counts the records that have any.
  u64 end;

  static constexpr u32 kByteBits = 36;
  DEVICE u64 end_byte() const { return end & ((1ull << kByteBits) - 1); }
  DEVICE u32 end_tile() const { return u32(end >> kByteBits); }
};
static_assert(sizeof(Record) == 16);

// A piece of the batch. In the stock format a whole buffer is one piece.
struct PieceTask {
  u64 input;
  // Where its first tile is encoded to. The others follow, each with room for its worst case. Before the first, each
  // group has its spare bytes.
  u64 slots;
  u64 shape;  // Its bytes in 34 bits, its tail in 6, its kind in 4, a group's tiles in 8 and spare bytes in 12.
  // Of offsets: what the dictionaries would add to the column. Of text: what it would take without them.
  u64 estimate;
  u32 end_block[u32(Stage::kCount)];  // The blocks of this piece and those before it.

  // Each block makes one record.
  DEVICE u32 end_record() const { return end_block[0] + end_block[1] + end_block[2] + end_block[3]; }
  DEVICE u64 bytes() const { return shape & ((1ull << 34) - 1); }
  DEVICE u32 tail_bytes() const { return field(u32(shape >> 32), 2, 6); }
  DEVICE Kind kind() const { return Kind(field(u32(shape >> 32), 8, 4)); }
  DEVICE u32 group_tiles() const { return field(u32(shape >> 32), 12, 8); }
  DEVICE u32 spare_bytes() const { return u32(shape >> 52); }
};
static_assert(sizeof(PieceTask) == 48);

// What a group adds to the estimate of its offsets if it has no dictionary.
constexpr u64 kNoDictionary = 1ull << 36;

// An output to fill.
struct FillTask {
  u64 output;
  u64 checksum;  // The sum so far.
  u32 finished_blocks;
  u32 end_block;
  u32 first_record;
  u32 record_count;
  u32 first_piece;
  u32 piece_count;
  u32 position;  // The frame's first word.
  u32 unused;
};
static_assert(sizeof(FillTask) == 48);

// One for each warp.
constexpr u32 kFillBlockRecords = 8;
