// Encodes the tiles of strings, once it is known whether they have dictionaries: their text, and their offsets.
//
// A block takes a run of text, or a few tiles of offsets, a warp to each. The two share a launch, as neither needs the
// other. In a batch of small tables, so do the columns of numbers, which are single tiles that nothing waits for.
#pragma once

#include "../dictionary/codes.cuh"
#include "../text/encode_symbols.cuh"
#include "../text/repeats.cuh"
#include "number_tiles.cuh"

// Plain bytes from this length on are left to LZ4. Shorter ones are padding, and would not pay for its launch.
constexpr u32 kLeastLz4Bytes = 128;

// The first tile of each group takes back the codebook that the column's other coding made. Called by one thread.
DEVICE void drop_codebook(const Job& job, u32 tile) {
  const u32 group = job.group_of(tile);
  if (tile == group * job.piece.group_tiles) job.codebook(group).bytes = 0;
}

// A tile of offsets whose codes wait in its slot. The last tile's slot has room for the text's padding too.
// Called by all 32 lanes.
DEVICE Record encode_string_codes(Plane& plane, const Job& job, const PieceTask& text, Tiles tile, Encodings allowed) {
  const u32 shift = job.value_shift();
  const u32 offset_bytes = 1 << shift;
  const bool is_last = job.index + 1 == job.tile_count();
  const u32 string_count = ((tile.length - tile.tail_bytes) >> shift) - is_last;
  WordWriter writer{global_pointer<u32>(job.slot(job.index)), kMaxCodedWords, 1};
  load_staged_codes<16>(plane, writer.words, string_count);
  writer.put_bytes(tile.input, offset_bytes);
  if (string_count > 0) encode_plane(writer, plane, string_count, allowed);
  if (is_last) {
    const u64 end = load_bytes<u64>(tile.tail() - offset_bytes, offset_bytes);
    writer.put_bytes(global_pointer<const u8>(text.input + end), u32(text.shape.bytes() - end));
    writer.put_bytes(tile.tail(), tile.tail_bytes);
  }
  const auto header = TileHeader::dictionary(tile.tail_bytes, job.group_of(job.index));
  if (lane_index() == 0) store_global(writer.words, header.word);
  return {job.slot(job.index), 4 * writer.used};
}

// Of offsets, or of a column of numbers that is one tile. A second round takes only the offsets whose text has become
// LZ4, and so lost its dictionaries. Called by all 32 lanes.
DEVICE void encode_late_tile(ValueSpace& space, const Batch& batch, const JobId* listed, bool is_second_round) {
  const JobId id = JobId::load(listed);
  const StringEstimates estimates = batch.states[larger(id.piece, 1u) - 1].strings.load_early();
  const Job job = Job::of(batch, id);
  const bool had_dictionaries = is_offsets(job.kind()) && estimates.prefers_dictionaries();
  if (is_second_round && !(had_dictionaries && job.state[-1].is_lz4)) return;
  if (had_dictionaries && !is_second_round) {
    const PieceTask text = PieceTask::load(batch.pieces + id.piece - 1);
    const Record record = encode_string_codes(space.low, job, text, Tiles::of(job.piece, job.index, 1), batch.allowed);
    if (lane_index() == 0) job.records[job.index] = record;
  } else {
    const Record record = encode_plain_tile<false>(space, job, batch.allowed);
    const Job reloaded = Job::reload(batch, listed);
    finish_number_tile(space, reloaded, record, batch.allowed);
    if (is_offsets(reloaded.kind()) && lane_index() == 0) drop_codebook(reloaded, reloaded.index);
  }
}

// Called by all threads.
DEVICE Record store_tile(u64 slot, Tiles tile) {
  constexpr u32 kWarpBytes = 2048;
  u32* words = global_pointer<u32>(slot);
  if (thread_index() == 0) store_global(words, TileHeader::stored().word);
#pragma unroll 1
  for (u32 start = warp_index() * kWarpBytes; start < tile.length; start += block_threads() / kLanes * kWarpBytes) {
    const u32 bytes = smaller(tile.length - start, kWarpBytes);
    u32* target = words + 1 + start / 4;
    // The first copy is slow for unaligned text, and the second cannot pad a word.
    if (is_aligned(tile.input, 4) || bytes % 4 != 0) {
      warp_copy_to_words(target, tile.input + start, bytes);
    } else {
      warp_copy(reinterpret_cast<u8*>(target), tile.input + start, bytes);
    }
  }
  return {slot, 4 + 4 * words_for_bytes(tile.length)};
}

// Symbols are a third smaller than LZ4 on most text, so only repeats through much of a long one could turn that round.
// One stretch of 64 KiB in four shows those. Returns for how many stretches the one at `tile` stands, or 0.
DEVICE u32 sampling_weight(const Job& job, u32 tile, bool has_symbols) {
  constexpr u32 kStretchTiles = 8, kStride = 4;
  const u32 stretch = tile / kStretchTiles;
  const u32 whole_strides = job.tile_count() / (kStride * kStretchTiles);
  if (!has_symbols || stretch / kStride >= whole_strides) return 1;
  return stretch % kStride == stretch / kStride % kStride ? kStride : 0;
}

// Returns what LZ4 would save. Called by all threads.
DEVICE i32 encode_text_run(SymbolEncodeSpace& space, const Job& job, StringEstimates estimates) {
  const u32 most_tiles = run_tiles(Kind::kText, job.tile_count());
  const u32 first_tile = job.index * most_tiles;
  const u32 tile_count = smaller(job.tile_count() - first_tile, most_tiles);
  const bool has_dictionaries = job.piece.has_offsets && estimates.prefers_dictionaries();
  const u32 group = job.group_of(first_tile);
  WordReader codebook{};
  bool has_long_symbols = false;
  if (has_dictionaries) {
    if (thread_index() < tile_count) job.records[first_tile + thread_index()] = {};
    if (thread_index() == 0) drop_codebook(job, first_tile);
    if (!estimates.has_bulky_dictionaries()) return 0;
  } else if (const Record record = job.codebook(group); record.bytes > 4) {
    codebook = {global_pointer<const u32>(record.slot), record.bytes / 4, 0};
    has_long_symbols = load_symbol_table(space.table, codebook);
  }

  const bool has_symbols = codebook.count > 0;
  const u32 weight = sampling_weight(job, first_tile, has_symbols);
  i32 lz4_saving = weight > 0 && first_tile == group * job.piece.group_tiles ? 4 * codebook.count : 0;
  const u32 rarity_bits = TextRepeats::rarity_bits(job.bytes());
  const u32 round_tiles = smaller(most_tiles, kMaxRoundTiles);
#pragma unroll 1
  for (u32 tile = first_tile; tile < first_tile + tile_count; tile += round_tiles) {
    const Tiles tiles = Tiles::of(job.piece, tile, round_tiles);
    const Strips strips{tiles.input, tiles.length, round_tiles};
    TextRepeats repeats = TextRepeats::start(!has_symbols && !has_dictionaries);
    strips.load(space, weight > 0, [&](u32 quad, Quad bytes) {
      const u32 least_hash = repeats.roll(bytes);
      if (quad > 0) repeats.anchors.enter_if_anchor(quad - 1, least_hash, rarity_bits, repeat_filter(job, tiles.first));
    });
    u32 tile_bytes[kMaxRoundTiles]{};
    if (has_symbols)
      encode_symbols(space, has_long_symbols, strips, job.slot(tiles.first), job.slot_bytes(), group, tile_bytes);

    u32 coded_bytes = 0;
#pragma unroll
    for (u32 index = 0; index < kMaxRoundTiles; ++index) {
      if (has_dictionaries || index >= tiles.count) break;
      Record record{job.slot(tiles.first + index), tile_bytes[index]};
      if (record.bytes == 0) record = store_tile(record.slot, Tiles::of(job.piece, tiles.first + index, 1));
      if (thread_index() == 0) job.records[tiles.first + index] = record;
      coded_bytes += record.bytes;
    }
    if (weight == 0) continue;
    const u32 tally = block_sums(repeats.anchors.tally()).total;
    const u32 lz4_bytes = TextRepeats::lz4_bytes(tally, tiles.length, coded_bytes, job.bytes(), tiles.first == 0);
    lz4_saving += weight * (coded_bytes - lz4_bytes);
  }
  return lz4_saving;
}

// Called by all threads.
DEVICE void encode_byte_tile(const Job& job, Encodings allowed) {
  Record record{};
  if (!has(allowed, Encodings::kLz4) || job.bytes() < kLeastLz4Bytes) {
    record = store_tile(job.slot(job.index), Tiles::of(job.piece, job.index, 1));
  }
  if (thread_index() == 0) job.records[job.index] = record;
}

// The planes fit in the shared memory that text takes anyway. A tile of any kind takes two. There is a tile for each
// warp if all are of 32-bit offsets, which never touch their high plane.
union StringTileSpace {
  SymbolEncodeSpace symbols;
  Plane planes[kStringTilePlanes];
};

// Two blocks must fit in the 64 KiB of a T4's multiprocessor, with their few other words.
static_assert(sizeof(StringTileSpace) <= 31 << 10);

// The first `run_count` blocks take text, and each of the others `block_tiles` tiles.
KERNEL(kTextThreads, 4)
encode_string_tiles(Batch batch, const JobId* runs, u32 run_count, const JobId* tiles, u32 tile_count, u32 block_tiles,
                    u32 is_second_round) {
  SHARED StringTileSpace space;
  if (block_index() < run_count) {
    const JobId id = JobId::load(runs + block_index());
    const StringEstimates estimates = batch.states[id.piece].strings.load_early();
    const Job job = Job::of(batch, id);
    if (job.kind() == Kind::kText) {
      const i32 lz4_saving = encode_text_run(space.symbols, job, estimates);
      if (thread_index() == 0 && lz4_saving != 0) atomic_add(&job.state->lz4_saving, u64(i64(lz4_saving)));
    } else {
      encode_byte_tile(job, batch.allowed);
    }
    return;
  }
  const u32 job_index = (block_index() - run_count) * block_tiles + warp_index();
  if (warp_index() >= block_tiles || job_index >= tile_count) return;
  const u32 first_plane = block_tiles == kTextWarps ? warp_index() : 2 * warp_index();
  ValueSpace& values = reinterpret_cast<ValueSpace&>(space.planes[first_plane]);
  encode_late_tile(values, batch, tiles + job_index, is_second_round);
}
