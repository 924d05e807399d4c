// Trains a symbol table for a group of text tiles. A block takes the group.
//
// Each round, every thread codes its own stretch of a sample with the table so far, and counts the symbols and the
// pairs of neighbours. Each slot of the table keeps the candidate that gains most, and the best of those are the next
// table. Everything that names `TrainSpace` is called by all threads, holds barriers, and is valid in every thread.
#pragma once

#include "../block.cuh"
#include "skewed.cuh"
#include "symbol_table.cuh"

static_assert(kSampledStretches == kBlockThreads && kSampledStretchBytes == 2 * sizeof(Quad));

DEVICE bool counts_pairs(u32 round) { return round + 1 < kTrainingRounds; }

// A unit is a code, or 256 plus a byte that stands alone. A candidate is a unit, or kUnits plus the slot of a pair.
constexpr u32 kUnits = 512;
constexpr u32 kMaxRepeatedPairs = 2048;
constexpr u32 kPairCountBits = 14;
constexpr u32 kCandidateBits = 13;

struct Ranking {
  alignas(16) u32 best[SymbolTable::kSlots];  // For each slot a gain, and below it a candidate.
  u32 gain_counts[256];                       // A histogram of those gains.
  u32 chosen[256];                            // The candidate for each code.
  u32 least_gain, places_at_least_gain;
};

struct TrainSpace {
  SymbolTable table;
  alignas(16) u32 unit_counts[kUnits];
  alignas(16) u32 pair_counts[kCountedPairs];  // Two units, and below them how often one followed the other.
  u16 repeated_pairs[kMaxRepeatedPairs];       // The slots of those that occur twice or more.
  u32 repeated_count;
  union {
    u32 stretches[kBlockThreads][13];  // With the 16 bytes after each, and an odd stride.
    Ranking ranking;
  };
};

// Counts a pair in two steps, so that the first one's answer is on its way while the next unit is found.
// A pair that finds no slot in two tries is rare, and is not counted.
struct PairCount {
  u32 key, slot;
  u32 seen;  // What the slot held. If 0, nothing is left to do.

  DEVICE static PairCount start(TrainSpace& space, u32 first, u32 second) {
    const u32 pair = first * kUnits + second;
    const u32 key = pair << kPairCountBits;
    const u32 slot = pair * kHashA / ((1ull << 32) / kCountedPairs);
    return {key, slot, atomic_swap_if(space.pair_counts + slot, 0, key + 1)};
  }

  DEVICE void finish(TrainSpace& space) {
    if (seen == 0) return;
    if ((seen ^ key) >> kPairCountBits != 0) {
      seen = atomic_swap_if(space.pair_counts + (slot ^= 1), 0, key + 1);
      if ((seen == 0) | ((seen ^ key) >> kPairCountBits != 0)) return;
    }
    atomic_add(space.pair_counts + slot, 1u);
  }
};

// The text that a thread takes its stretches from.
struct Sample {
  const u8* text;
  u32 length;
  u32 served_length;  // Of a text that the table is for. The same in every thread, as is the next.
  bool is_of_many;    // The threads have different texts.

  // A short text is all there is to learn from, and is worth the time to read whole.
  static constexpr u32 kShortBytes = 64 << 10;
  DEVICE bool is_read_whole() const { return !is_of_many && length <= kShortBytes; }

  DEVICE u32 stretch_start(u32 round) const {
    const u32 places = divide_up(length, kSampledStretchBytes);
    if (is_of_many)
      return kSampledStretchBytes * multiply_high((thread_index() + round * kBlockThreads) * kHashA, places);
    const u32 jitter = (thread_index() * kSampleJitter + round * kRoundJitter) % 32;
    const u32 spread_place = (thread_index() * 32 + jitter) * places / (32 * kBlockThreads);
    return kSampledStretchBytes * (places > kBlockThreads ? spread_place : thread_index());
  }
};

// A thread's stretch, with the bytes that its last symbol may take.
struct Stretch {
  Quad quads[3];
  u32 left;  // In its text.

  DEVICE static Stretch load(Sample sample, u32 round) {
    const u32 start = sample.stretch_start(round);
    Stretch stretch{{}, sample.length - smaller(sample.length, start)};
    const SkewedText source = SkewedText::of(sample.text, sample.length);
    Quad last{};
    if (stretch.left >= sizeof(quads) + sizeof(last)) {
#pragma unroll
      for (u32 quad = 0; quad < 3; ++quad) stretch.quads[quad] = load_constant(source.quads_at(start) + quad);
      if (source.skew != 0) last = load_constant(source.quads_at(start) + 3);
    } else {
#pragma unroll
      for (u32 quad = 0; quad < 3; ++quad) stretch.quads[quad] = source.any_quad(start + 16 * quad);
      if (source.skew != 0) last = source.any_quad(start + sizeof(quads));
    }
    if (source.skew == 0) return stretch;
#pragma unroll
    for (u32 quad = 0; quad < 3; ++quad)
      stretch.quads[quad] = source.shifted(stretch.quads[quad], quad < 2 ? stretch.quads[quad + 1] : last);
    return stretch;
  }
};

struct Sampled {
  u32 text_bytes, coded_bytes;
};

// In the first round the table is empty, and there is nothing to look up.
template <bool kIsFirst>
DEVICE Sampled count_units(TrainSpace& space, u32 left, u32 most_units, u32 round) {
  const u32* stretch = space.stretches[thread_index()];
  const u32 end = smaller(left, kSampledStretchBytes);
  u32 position = 0, coded_bytes = 0;
  u32 previous = kUnits;  // None.
  PairCount pair{};
#pragma unroll 1
  for (u32 units = 0; position < end && units < most_units; ++units) {
    const u64 window = kIsFirst ? reinterpret_cast<const u8*>(stretch)[position] : eight_bytes_at(stretch, position);
    const Match match = kIsFirst ? Match{kEscape, 1} : space.table.longest(window, left - position);
    const u32 unit = match.length == 1 ? 256 + u8(window) : match.code;
    atomic_add(space.unit_counts + unit, 1u);
    pair.finish(space);
    pair = previous < kUnits ? PairCount::start(space, previous, unit) : PairCount{};
    previous = counts_pairs(round) && match.length < kMaxSymbolBytes ? unit : kUnits;
    coded_bytes += 1 + (match.code == kEscape);
    position += match.length;
  }
  pair.finish(space);
  const u32 sums = block_sums(position | coded_bytes << 16).total;
  return {sums & 0xffff, sums >> 16};
}

DEVICE Sampled count_sample(TrainSpace& space, const Stretch& stretch, bool is_read_whole, u32 round) {
#pragma unroll
  for (u32 word = 0; word < 12; ++word) space.stretches[thread_index()][word] = stretch.quads[word / 4].word[word % 4];
  block_fill(space.unit_counts, kUnits, 0);
  if (counts_pairs(round)) block_fill(space.pair_counts, kCountedPairs, 0);
  if (thread_index() == 0) space.repeated_count = 0;
  sync_block();
  // A warp waits for its lane with the most units. Short ones are common too, so part of a stretch shows them.
  constexpr u32 kHalf = kSampledStretchBytes / 2, kFewUnits = 12;
  const bool is_early = round < kShortSymbolRounds;
  const u32 most_units = is_read_whole ? (is_early ? kHalf : kSampledStretchBytes) : (is_early ? kFewUnits : kHalf);
  if (round == 0) return count_units<true>(space, stretch.left, most_units, round);
  return count_units<false>(space, stretch.left, most_units, round);
}

// Lists the pairs that occur twice or more.
DEVICE void list_repeated_pairs(TrainSpace& space) {
  constexpr u32 kThreadQuads = kCountedPairs / 4 / kBlockThreads;
  u32 repeated = 0;
#pragma unroll
  for (u32 quad = 0; quad < kThreadQuads; ++quad) {
    const Quad four = reinterpret_cast<const Quad*>(space.pair_counts)[quad * kBlockThreads + thread_index()];
#pragma unroll
    for (u32 j = 0; j < 4; ++j) repeated |= smaller(field(four.word[j], 1, kPairCountBits - 1), 1u) << (4 * quad + j);
  }
  u32 place = atomic_add(&space.repeated_count, count_ones(repeated));
#pragma unroll 1
  for (; repeated != 0 && place < kMaxRepeatedPairs; repeated &= repeated - 1) {
    const u32 bit = trailing_zeros(repeated);
    space.repeated_pairs[place++] = 4 * (bit / 4 * kBlockThreads + thread_index()) + bit % 4;
  }
}

DEVICE Symbol symbol_of_unit(const TrainSpace& space, u32 unit) {
  return unit < 256 ? space.table.symbols[unit] : Symbol{unit - 256, 1};
}

DEVICE Symbol symbol_of_candidate(const TrainSpace& space, u32 candidate) {
  if (candidate < kUnits) return symbol_of_unit(space, candidate);
  const u32 pair = space.pair_counts[candidate - kUnits] >> kPairCountBits;
  return symbol_of_unit(space, pair / kUnits).followed_by(symbol_of_unit(space, pair % kUnits));
}

// `scale` is how many times longer the text is than the sample.
DEVICE void score_candidates(TrainSpace& space, u32 round, float scale) {
  block_fill(space.ranking.best, SymbolTable::kSlots, 0);
  space.ranking.gain_counts[thread_index()] = 0;
  if (counts_pairs(round)) list_repeated_pairs(space);
  sync_block();
#pragma unroll 1
  for (u32 index = thread_index(); index < kUnits + smaller(space.repeated_count, kMaxRepeatedPairs);
       index += kBlockThreads) {
    const u32 candidate = index < kUnits ? index : kUnits + space.repeated_pairs[index - kUnits];
    const u32 count =
        index < kUnits ? space.unit_counts[index] : field(space.pair_counts[candidate - kUnits], 0, kPairCountBits);
    if (count == 0) continue;
    const Symbol symbol = symbol_of_candidate(space, candidate);
    // Short symbols are worth more than their length, as they spare escapes.
    const u32 gain = count * (symbol.length + (symbol.length <= 2));
    const bool pays_for_itself = count * scale > symbol.length + 0.5f;
    if (pays_for_itself)
      atomic_max(space.ranking.best + SymbolTable::slot_of(symbol), gain << kCandidateBits | candidate);
  }
  // No escape can stand for its own byte.
  if (thread_index() == 0)
    atomic_max(space.ranking.best + SymbolTable::byte_slot(kEscape), ~0u << kCandidateBits | (256 + kEscape));
  sync_block();
}

// Makes the best `most` candidates the table, and returns how many there were.
DEVICE u32 select_symbols(TrainSpace& space, u32 most) {
  constexpr u32 kThreadSlots = SymbolTable::kSlots / kBlockThreads;
  const u32 first_slot = thread_index() * kThreadSlots;
  // Few gains reach 254, so those need not be told apart. The top one is the escape's own byte.
  const u32* best = space.ranking.best + first_slot;
  u32 gains[kThreadSlots];
#pragma unroll
  for (u32 j = 0; j < kThreadSlots; ++j) gains[j] = best[j] >> 31 ? 255 : smaller(best[j] >> kCandidateBits, 254u);
#pragma unroll
  for (u32 j = 0; j < kThreadSlots; ++j) {
    if (gains[j] > 0) atomic_add(space.ranking.gain_counts + gains[j], 1u);
  }
  sync_block();
  const u32 my_gain = 255 - thread_index();
  const u32 at_my_gain = space.ranking.gain_counts[my_gain];
  const u32 above_my_gain = block_sums(at_my_gain).before;
  if (above_my_gain < most && (above_my_gain + at_my_gain >= most || my_gain == 0)) {
    space.ranking.least_gain = my_gain;
    space.ranking.places_at_least_gain = my_gain == 0 ? 0 : most - above_my_gain;
  }
  sync_block();

  const u32 least_gain = space.ranking.least_gain;
  const u32 places = space.ranking.places_at_least_gain;
  u32 mine = 0;  // Counts the gains above the least, and in its high half those that tie with it.
#pragma unroll
  for (u32 j = 0; j < kThreadSlots; ++j) mine += (gains[j] > least_gain) | (gains[j] == least_gain) << 16;
  const Sums<u32> sums = block_sums(mine);
  u32 better = field(sums.before, 0, 16), tied = sums.before >> 16;
#pragma unroll
  for (u32 j = 0; j < kThreadSlots; ++j) {
    const bool is_chosen = gains[j] > least_gain || (gains[j] == least_gain && tied < places);
    const u32 code = is_chosen ? better + smaller(tied, places) : kEscape;
    space.table.codes[first_slot + j] = code;
    if (is_chosen) space.ranking.chosen[code] = field(best[j], 0, kCandidateBits);
    better += gains[j] > least_gain;
    tied += gains[j] == least_gain;
  }
  sync_block();
  const u32 count = field(sums.total, 0, 16) + places;
  const Symbol symbol =
      thread_index() < count ? symbol_of_candidate(space, space.ranking.chosen[thread_index()]) : Symbol{};
  sync_block();
  space.table.symbols.set(thread_index(), symbol);
  return count;
}

// Returns the codebook's bytes, or 0 if they would pass `room_bytes`.
DEVICE u32 write_symbol_codebook(const TrainSpace& space, u32 count, u32* codebook, u32 room_bytes) {
  const Symbol symbol = space.table.symbols[thread_index()];
  const Sums<u32> sums = block_sums(symbol.length);
  const u32 length_words = divide_up(count, 8);
  const u32 codebook_bytes = 4 * (1 + length_words + words_for_bytes(sums.total));
  if (codebook_bytes > room_bytes) return 0;
  u8* bytes = reinterpret_cast<u8*>(codebook + 1 + length_words);
  for (u32 byte = 0; byte < symbol.length; ++byte) bytes[sums.before + byte] = u8(symbol.bytes >> 8 * byte);
  if (thread_index() < -sums.total % 4) bytes[sums.total + thread_index()] = 0;
  if (thread_index() < length_words) {
    u32 nibbles = 0;
    for (u32 j = 0; j < 8; ++j)
      nibbles |= (larger<u32>(space.table.symbols.lengths[8 * thread_index() + j], 1) - 1) << 4 * j;
    codebook[1 + thread_index()] = nibbles;
  }
  if (thread_index() == 0) codebook[0] = count;
  return codebook_bytes;
}

struct Training {
  u32 symbol_count;
  float coded_share;  // About what the codes will take of the text's bytes.
};

// Leaves the symbols in the space's table. Those that pay for themselves take under a quarter of their text.
DEVICE Training train_symbols(TrainSpace& space, Sample sample) {
  Stretch stretch = Stretch::load(sample, 0);
  space.table.symbols.set(thread_index(), {});
  const u32 most = smaller(kEscape, sample.served_length / kTextBytesPerSymbol);
  Sampled sampled{};
  u32 count = 0;
#pragma unroll 1
  for (u32 round = 0; round < kTrainingRounds; ++round) {
    sampled = count_sample(space, stretch, sample.is_read_whole(), round);
    // The next stretch is on its way while this round's symbols are chosen.
    if (round + 1 < kTrainingRounds) stretch = Stretch::load(sample, round + 1);
    score_candidates(space, round, divide_roughly(sample.served_length, sampled.text_bytes));
    count = select_symbols(space, most);
  }
  return {count, divide_roughly(sampled.coded_bytes, sampled.text_bytes)};
}
