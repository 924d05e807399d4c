// Finds the tile or the group that a block is to take. Called by whole warps; valid in every lane.
#pragma once

#include "../memory.cuh"
#include "plan.cuh"

// The list of pieces starts with one of no blocks and ends with one of unknown bytes, so each has two neighbours.
struct Share {
  PieceTask* piece;
  u32 index;  // Of the tile or group in its piece.
  Record* records;

  DEVICE static Share find(Stage stage, PieceTask* pieces, u32 piece_count, Record* records) {
    const auto end_block = [&](u32 piece) { return pieces[piece].end_block[u32(stage)]; };
    const u32 piece = warp_find_first(piece_count, [&](u32 index) { return end_block(index) > block_index(); });
    return {pieces + piece, block_index() - end_block(piece - 1), records + pieces[piece - 1].end_record()};
  }

  DEVICE Kind kind() const { return piece->kind(); }
  DEVICE u32 tile_count() const { return count_tiles(kind(), piece->bytes()); }
  DEVICE u32 group_count() const { return piece->end_record() - piece[-1].end_record() - tile_count(); }
  DEVICE u32 slot_bytes() const { return (1 << tile_shift(kind())) + 4; }
  DEVICE u64 slot(u32 tile) const { return piece->slots + u64(tile) * slot_bytes(); }
  // Of this share's group.
  DEVICE u64 spare_slot() const { return piece->slots - u64(index + 1) * piece->spare_bytes(); }
  DEVICE Record& codebook(u32 group) const { return records[tile_count() + group]; }
};

// Tiles that follow one another in a piece.
struct Tiles {
  u32 first, count;
  const u8* input;
  u32 length;
  u32 tail_bytes;

  // Up to `most` of them.
  DEVICE static Tiles of(const PieceTask& piece, u32 first, u32 most) {
    const u32 shift = tile_shift(piece.kind());
    const u64 start = u64(first) << shift, left = piece.bytes() - start;
    const u32 length = u32(smaller<u64>(left, most << shift));
    return {first, count_tiles(piece.kind(), length), global_pointer<const u8>(piece.input + start), length,
            length == left ? piece.tail_bytes() : 0};
  }

  DEVICE static Tiles of_group(Share share) {
    return of(*share.piece, share.index * share.piece->group_tiles(), share.piece->group_tiles());
  }

  DEVICE const u8* tail() const { return input + (length - tail_bytes); }
};

// Whether a column of strings is coded with dictionaries. Its offsets are the piece after `text`.
// Final once the groups of strings and of text are done.
DEVICE bool uses_dictionaries(const PieceTask* text) {
  return is_offsets(text[1].kind()) && i64(text[1].estimate) <= i64(text->estimate);
}
