// Finds tiles and codebooks in a frame.
#pragma once

#include "../words.cuh"

DEVICE u64 load_two_words(const u32* words) { return join(words[0], words[1]); }

// The entry of the piece before `piece`, or an empty one.
DEVICE PieceEntry entry_before(const u32* frame, u32 piece) {
  return {piece == 0 ? 0 : load_two_words(frame + kHeaderWords + 2 * (piece - 1))};
}

struct Piece {
  u32 index;
  Kind kind;
  u64 first_byte, end_byte;
  u32 first_tile, first_codebook, end_codebook;
};

// Of a frame that `open_buffers` has passed, so that only the tiles' ends are still to be doubted.
struct Directory {
  const u32* frame;
  u32 head_words;
  u32 tile_count;  // Codebooks too.
  u32 end_word;    // Of the last tile.

  DEVICE static Directory of(const u32* frame, u32 tile_count) {
    return {frame, kHeaderWords + 2 * frame[3], tile_count, frame[2] - kChecksumWords};
  }

  // A reader of no words if the tile's ends are unsound.
  DEVICE WordReader tile(u32 tile) const {
    const u32 start = tile == 0 ? head_words + tile_count : frame[head_words + tile - 1],
              end = frame[head_words + tile];
    const bool is_sound = start < end && end <= end_word && end - start <= kMaxTileWords;
    return {frame + (is_sound ? start : 0), is_sound ? end - start : 0, 0};
  }

  // The same if the piece has no such codebook.
  DEVICE WordReader codebook(Piece piece, u32 index) const {
    return index < piece.end_codebook - piece.first_codebook ? tile(piece.first_codebook + index) : WordReader{frame};
  }

  // Called by all 32 lanes; valid in every lane.
  DEVICE Piece piece_of(u32 tile) const {
    const u32 index =
        warp_find_first(frame[3], [&](u32 piece) { return entry_before(frame, piece + 1).end_tile() > tile; });
    const PieceEntry before = entry_before(frame, index), entry = entry_before(frame, index + 1);
    const u32 first_codebook = before.end_tile() + count_tiles(entry.kind(), entry.end_byte() - before.end_byte());
    return {index,          entry.kind(),    before.end_byte(), entry.end_byte(), before.end_tile(),
            first_codebook, entry.end_tile()};
  }

  // The bytes of the text before `piece` if that has no tiles, or else 0.
  DEVICE u64 uncoded_text_bytes(Piece piece) const {
    if (!is_offsets(piece.kind) || piece.index == 0) return 0;
    const PieceEntry before_text = entry_before(frame, piece.index - 1);
    return before_text.end_tile() == piece.first_tile ? piece.first_byte - before_text.end_byte() : 0;
  }
};
