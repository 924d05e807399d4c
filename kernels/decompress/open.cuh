// The first step of decompression: tells each buffer's format and checks its directory, so that the next step can
// trust where a tile belongs. A block takes one buffer; all its threads call everything here.
#pragma once

#include "../block.cuh"
#include "directory.cuh"
#include "plan.cuh"

// One block's copy is slow, but no allocator hands out such an address, and it keeps every later load simple.
DEVICE void realign_input(const BufferTask& task) {
  const u8* from = global_pointer<const u8>(task.input);
  u8* to = global_pointer<u8>(task.aligned_input);
  for (u64 index = thread_index(); index < task.input_bytes; index += kBlockThreads) to[index] = from[index];
}

// What to do with a buffer: decode it, or fail with a number. Valid in every thread.
struct Verdict {
  Failure failure;
  u64 number;
};

DEVICE Verdict check_header(const BufferTask& task) {
  const u32* frame = task.words();
  if ((frame[1] & 0xffffff) != kMagic) return {Failure::kMagic, 0};
  if (frame[1] >> 24 != kVersion) return {Failure::kVersion, frame[1] >> 24};
  if (task.input_bytes < 4 * kHeaderWords) return {Failure::kFrameBytes, 4 * kHeaderWords};
  if (task.input_bytes != 4 * u64(frame[2])) return {Failure::kFrameBytes, 4 * u64(frame[2])};
  const bool has_room = frame[3] <= kMaxPieces && kHeaderWords + 2 * frame[3] + kChecksumWords <= frame[2];
  return {has_room ? Failure::kNone : Failure::kDirectory, frame[3]};
}

DEVICE bool is_sound_piece(const u32* frame, u32 piece) {
  const PieceEntry before = entry_before(frame, piece), entry = entry_before(frame, piece + 1);
  if (entry.kind() >= Kind::kCount || entry.end_byte() <= before.end_byte()) return false;
  // Text has no tiles where the offsets after it have dictionaries.
  if (entry.kind() == Kind::kText && entry.end_tile() == before.end_tile()) {
    return piece + 1 < frame[3] && is_offsets(entry_before(frame, piece + 2).kind());
  }
  return entry.end_tile() >= before.end_tile() + count_tiles(entry.kind(), entry.end_byte() - before.end_byte());
}

DEVICE Verdict open_frame(const BufferTask& task, BufferState& state) {
  const Verdict verdict = check_header(task);
  if (verdict.failure != Failure::kNone) return verdict;

  const u32* frame = task.words();
  const u32 piece_count = frame[3], head_words = kHeaderWords + 2 * piece_count, end_word = frame[2] - kChecksumWords;
  u32 unsound_pieces = 0;
  for (u32 piece = thread_index(); piece < piece_count; piece += kBlockThreads) {
    unsound_pieces += !is_sound_piece(frame, piece);
  }
  const PieceEntry last = entry_before(frame, piece_count);
  const u32 first_tile_word = head_words + last.end_tile();
  const bool is_sound = block_sums(unsound_pieces).total == 0 && first_tile_word <= end_word &&
                        (piece_count == 0 ? head_words : frame[first_tile_word - 1]) == end_word;
  if (!is_sound) return {Failure::kDirectory, piece_count};
  if (last.end_byte() != task.output_bytes) return {Failure::kOutputBytes, last.end_byte()};

  u64 checksum = 0;
  for (u32 index = thread_index(); index < head_words; index += kBlockThreads) {
    checksum += checksum_term(frame[index], index);
  }
  state = {0, block_sums(checksum).total - load_two_words(frame + end_word), Contents::kFrame, last.end_tile()};
  return verdict;
}

// Sets `block_starts` to where each block's first chunk starts in the input.
DEVICE Verdict open_stock_chunks(const BufferTask& task, BufferState& state, u32 chunk_bytes, u64* block_starts) {
  const StockChunks chunks = StockChunks::of(task, chunk_bytes);
  const Verdict refusal{Failure::kChunkTable, chunks.count};
  u64 end = 8 * chunks.count;
  if (end > task.input_bytes) return refusal;

  for (u64 first_block = 0; first_block * chunks.per_block < chunks.count; first_block += kBlockThreads) {
    const u64 block = first_block + thread_index(), end_chunk = smaller((block + 1) * chunks.per_block, chunks.count);
    u64 bytes = 0;
    for (u64 chunk = block * chunks.per_block; chunk < end_chunk; ++chunk) {
      // Capping a length past the input's keeps the sum wrong, and keeps it from wrapping round to the right one.
      bytes = smaller(bytes + smaller(load_two_words(task.words() + 2 * chunk), ~0ull / 2), task.input_bytes);
    }
    const BlockSums<u64> sums = block_sums(bytes);
    if (block < task.block_count()) block_starts[task.first_block + block] = end + sums.before;
    end += sums.total;
  }
  if (end != task.input_bytes) return refusal;
  state.contents = Contents::kStockChunks;
  return {Failure::kNone, 0};
}

KERNEL(kBlockThreads) open_buffers(const BufferTask* tasks, BufferState* states, u64* block_starts, u32 chunk_bytes) {
  const BufferTask task = tasks[block_index()];
  if (task.aligned_input != task.input) realign_input(task);
  sync_block();

  // A stock buffer starts with a chunk's length in 64 bits, so its second word is zero.
  const bool is_stock = task.input_bytes < 8 || task.words()[1] == 0;
  BufferState state{};
  const Verdict verdict =
      is_stock ? open_stock_chunks(task, state, chunk_bytes, block_starts) : open_frame(task, state);
  if (verdict.failure != Failure::kNone) state.failure = failure_word(verdict.failure, verdict.number);
  if (thread_index() == 0) states[block_index()] = state;
}
