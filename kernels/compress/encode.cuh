// The first step of compression: encodes every tile of a batch into its slot in scratch, and records its length.
//
// A block is one warp and takes one tile, so a slow tile holds up no neighbour. Numbers and bytes have a kernel each,
// because they need different shared memory and registers.
#pragma once

#include "../lz4/encode.cuh"
#include "../numbers/tile.cuh"
#include "plan.cuh"

struct TileTask {
  Kind kind;
  const u8* input;
  u32 length;
  u32 tail_bytes;
  u64 slot;
  TileRecord* record;

  DEVICE void finish(u32 encoded_bytes) const {
    if (lane_index() == 0) *record = {slot, encoded_bytes};
  }
};

// Called by all 32 lanes; valid in every lane.
DEVICE PieceTask find_piece(const PieceTask* pieces, u32 piece_count) {
  return pieces[warp_find_first(piece_count, [&](u32 piece) { return pieces[piece].end_block > block_index(); })];
}

// This block's tile of `piece`, which has `tile_count` tiles of `tile_bytes` in slots of `slot_bytes`.
DEVICE TileTask find_tile(PieceTask piece, u32 tile_count, u32 tile_bytes, u32 slot_bytes, TileRecord* records) {
  const u32 tiles_left = piece.end_block - block_index(), tile = tile_count - tiles_left;
  const u64 start = u64(tile) * tile_bytes;
  return {piece.kind(),
          global_pointer<const u8>(piece.input + start),
          tiles_left == 1 ? u32(piece.bytes() - start) : tile_bytes,
          tiles_left == 1 ? piece.tail_bytes() : 0,
          piece.slots + u64(tile) * slot_bytes,
          records + (piece.end_record - tiles_left)};
}

// Has `encode` write this block's tile and return its header. If that saves nothing, the tile is stored instead.
template <class Encode>
DEVICE void encode_frame_tile(const PieceTask* pieces, u32 piece_count, TileRecord* records, Encode encode) {
  const PieceTask piece = find_piece(pieces, piece_count);
  const u32 shift = tile_shift(piece.kind());
  const TileTask tile = find_tile(piece, u32((piece.bytes() - 1) >> shift) + 1, 1 << shift, (1 << shift) + 4, records);
  const u32 stored_words = 1 + words_for_bytes(tile.length);
  WordWriter writer{global_pointer<u32>(tile.slot), stored_words - 1, 1};
  TileHeader header = encode(writer, tile);
  if (!writer.fits()) {
    sync_warp();
    writer = {writer.words, stored_words, 1};
    writer.put_bytes(tile.input, tile.length);
    header = TileHeader::stored();
  }
  if (lane_index() == 0) writer.words[0] = header.word;
  tile.finish(4 * writer.used);
}

KERNEL(kLanes) encode_numeric_tiles(const PieceTask* pieces, u32 piece_count, TileRecord* records) {
  SHARED ValueSpace space;
  encode_frame_tile(pieces, piece_count, records, [&](WordWriter& writer, const TileTask& tile) {
    return encode_numeric_tile(writer, space, tile.kind, tile.input, tile.length, tile.tail_bytes);
  });
}

KERNEL(kLanes) encode_byte_tiles(const PieceTask* pieces, u32 piece_count, TileRecord* records) {
  SHARED Lz4EncodeSpace space;
  encode_frame_tile(pieces, piece_count, records, [&](WordWriter& writer, const TileTask& tile) {
    u8* block = reinterpret_cast<u8*>(writer.words + writer.used);
    const u32 room_words = writer.capacity - writer.used;
    const u32 block_bytes = lz4_encode(tile.input, tile.length, block, 4 * room_words, space);
    writer.claim(block_bytes == 0 ? room_words + 1 : words_for_bytes(block_bytes));
    sync_warp();
    if (lane_index() < -block_bytes % 4) block[block_bytes + lane_index()] = 0;
    return TileHeader::lz4(block_bytes);
  });
}

KERNEL(kLanes)
encode_stock_chunks(const PieceTask* pieces, u32 piece_count, TileRecord* records, u32 chunk_bytes, u32 slot_bytes) {
  SHARED Lz4EncodeSpace space;
  const PieceTask piece = find_piece(pieces, piece_count);
  const TileTask chunk = find_tile(piece, u32(divide_up(piece.bytes(), chunk_bytes)), chunk_bytes, slot_bytes, records);
  const u32 worst_case = chunk.length + chunk.length / 255 + 16;
  chunk.finish(lz4_encode(chunk.input, chunk.length, global_pointer<u8>(chunk.slot), worst_case, space));
}
