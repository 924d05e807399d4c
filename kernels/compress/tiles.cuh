// The kernels that encode tiles into their slots in scratch, and record their lengths.
//
// A block is one warp and takes one tile, so a slow tile holds up no neighbour.
// Every function here is called by all 32 lanes.
#pragma once

#include "../lz4/encode.cuh"
#include "../numbers/tile.cuh"
#include "../text/encode_symbols.cuh"
#include "groups.cuh"

// Takes a tile's words after its header, if they are fewer than storing it takes.
DEVICE WordWriter open_slot(Share share, Tiles tile) {
  return {global_pointer<u32>(share.slot(share.index)), words_for_bytes(tile.length), 1};
}

// Stores the tile instead if it did not fit.
DEVICE void close_slot(Share share, Tiles tile, WordWriter writer, TileHeader header) {
  if (!writer.fits()) {
    sync_warp();
    writer = {writer.words, writer.capacity + 1, 1};
    writer.put_bytes(tile.input, tile.length);
    header = TileHeader::stored();
  }
  if (lane_index() != 0) return;
  writer.words[0] = header.word;
  share.records[share.index] = {share.slot(share.index), 4 * writer.used};
}

// The first tile of each group takes back the codebook that the column's other coding made.
DEVICE void drop_codebook(Share share) {
  const u32 group_tiles = share.piece->group_tiles();
  if (lane_index() == 0 && share.index % group_tiles == 0) share.codebook(share.index / group_tiles).end = 0;
}

// A tile of offsets whose codes wait in its slot. The last tile's slot has room for the text's padding too.
DEVICE TileHeader encode_string_tile(WordWriter& writer, Plane& plane, Share share, Tiles tile, Allowed allowed) {
  const u32 shift = value_shift(share.kind()), offset_bytes = 1 << shift;
  const bool is_last = share.index + 1 == share.tile_count();
  const u32 string_count = ((tile.length - tile.tail_bytes) >> shift) - is_last;
  load_waiting_codes(plane, writer.words, string_count);
  writer.capacity = kMaxTileWords;
  writer.put_bytes(tile.input, offset_bytes);
  if (string_count > 0) encode_plane(writer, plane, string_count, allowed);
  if (is_last) {
    const PieceTask& text = share.piece[-1];
    const u64 end = load_bytes<u64>(tile.tail() - offset_bytes, offset_bytes);
    writer.put_bytes(global_pointer<const u8>(text.input + end), u32(text.bytes() - end));
    writer.put_bytes(tile.tail(), tile.tail_bytes);
  }
  return TileHeader::dictionary(tile.tail_bytes, share.index / share.piece->group_tiles());
}

DEVICE void encode_tile_of_numbers(ValueSpace& space, Share share, Tiles tile, Allowed allowed) {
  WordWriter writer = open_slot(share, tile);
  TileHeader header{};
  if (is_offsets(share.kind()) && uses_dictionaries(share.piece - 1)) {
    header = encode_string_tile(writer, space.low, share, tile, allowed);
  } else {
    if (is_offsets(share.kind())) drop_codebook(share);
    if (allowed.packing()) {
      header = encode_numeric_tile(writer, space, share.kind(), tile.input, tile.length, tile.tail_bytes, allowed);
    } else {
      writer.give_up();
    }
  }
  close_slot(share, tile, writer, header);
}

DEVICE TileHeader encode_lz4_tile(WordWriter& writer, Lz4EncodeSpace& space, Tiles tile) {
  u8* block = reinterpret_cast<u8*>(writer.claim(0));
  const u32 block_bytes = lz4_encode(tile.input, tile.length, block, 4 * (writer.capacity - writer.used), space);
  writer.claim(words_for_bytes(block_bytes));
  if (block_bytes == 0) writer.give_up();
  sync_warp();
  if (lane_index() < -block_bytes % 4) block[block_bytes + lane_index()] = 0;
  return TileHeader::lz4(block_bytes);
}

union EncodeSpace {
  ValueSpace values;
  SymbolEncodeSpace symbols;
  Lz4EncodeSpace lz4;
};

DEVICE void encode_tile_of_bytes(EncodeSpace& space, Share share, Tiles tile, Allowed allowed) {
  WordWriter writer = open_slot(share, tile);
  bool tries_lz4 = allowed.lz4();
  if (share.kind() == Kind::kText) {
    if (uses_dictionaries(share.piece)) {
      if (lane_index() == 0) share.records[share.index] = {};
      return drop_codebook(share);
    }
    const u32 group = share.index / share.piece->group_tiles();
    const Record& record = share.codebook(group);
    const WordReader codebook{global_pointer<const u32>(record.slot), u32(record.end) / 4, 0};
    if (codebook.words[0] == kStoreText) {
      tries_lz4 = false;
    } else if (codebook.words[0] != kTryLz4) {
      encode_symbols(writer, space.symbols, codebook, tile.input, tile.length);
      if (writer.fits()) return close_slot(share, tile, writer, TileHeader::symbols(group));
      sync_warp();
      writer = open_slot(share, tile);
    }
  }
  TileHeader header{};
  if (tries_lz4) {
    header = encode_lz4_tile(writer, space.lz4, tile);
  } else {
    writer.give_up();
  }
  close_slot(share, tile, writer, header);
}

// `stage` is one of the two that take tiles.
KERNEL(kLanes) encode_tiles(PieceTask* pieces, u32 piece_count, Record* records, Allowed allowed, Stage stage) {
  SHARED EncodeSpace space;
  const Share share = Share::find(stage, pieces, piece_count, records);
  const Tiles tile = Tiles::of(*share.piece, share.index, 1);
  if (is_numeric(share.kind())) {
    encode_tile_of_numbers(space.values, share, tile, allowed);
  } else {
    encode_tile_of_bytes(space, share, tile, allowed);
  }
}

KERNEL(kLanes)
encode_stock_chunks(PieceTask* pieces, u32 piece_count, Record* records, u32 chunk_bytes, u32 slot_bytes) {
  SHARED Lz4EncodeSpace space;
  const Share share = Share::find(Stage::kOtherTile, pieces, piece_count, records);
  const u64 start = u64(share.index) * chunk_bytes, slot = share.piece->slots + u64(share.index) * slot_bytes;
  const u32 length = u32(smaller<u64>(share.piece->bytes() - start, chunk_bytes)),
            worst_case = length + length / 255 + 16;
  const u8* input = global_pointer<const u8>(share.piece->input + start);
  const u32 block_bytes = lz4_encode(input, length, global_pointer<u8>(slot), worst_case, space);
  if (lane_index() == 0) share.records[share.index] = {slot, block_bytes};
}
