// What the host tells the compression kernels. rust/cuda/src/compress/records.rs declares the same structs.
#pragma once

#include "../format.cuh"

// A piece to encode, in a list of them for one kernel. In the stock format a whole buffer is one piece.
struct PieceTask {
  u64 input;
  u64 slots;       // Where its first tile is encoded to. The others follow, each with room for its worst case.
  u64 shape;       // Its bytes in the low 48 bits, then a byte each for its tail and its kind.
  u32 end_block;   // The blocks of this piece and those before it in the list. A block takes one tile.
  u32 end_record;  // The records of this piece and those before it in the batch.

  DEVICE u64 bytes() const { return shape & ((1ull << 48) - 1); }
  DEVICE u32 tail_bytes() const { return u8(shape >> 48); }
  DEVICE Kind kind() const { return Kind(shape >> 56); }
};
static_assert(sizeof(PieceTask) == 32);

// An encoded tile, waiting in scratch.
struct TileRecord {
  u64 slot;
  u64 end;  // Its bytes. `measure_tables` adds those of the tiles before it in its table.
};
static_assert(sizeof(TileRecord) == 16);

// An output to fill.
struct FillTask {
  u64 output;
  u64 checksum;  // The sum so far.
  u32 finished_blocks;
  u32 end_block;
  u32 first_record;
  u32 tile_count;
  u32 first_head_word;  // The host makes the frame's header and its pieces' entries.
  u32 head_words;
};
static_assert(sizeof(FillTask) == 40);

constexpr u32 kFillBlockTiles = 16;
