// Encodes one or two tiles of text as codes into a symbol table. Each thread of a block codes a strip in shared memory,
// and a scan then tells it where in its tile to write them.
//
//   a strip:  [ head start: 56 bytes | text: 128 bytes | 8 bytes for the window to look into ]
//               ^ codes overwrite the strip from here, behind the text that is still to be read
//
// A symbol cannot span two strips, which costs a long text about 1%. One tile alone is cut into strips of half the
// length or a quarter, to be done sooner, and would lose more. So there each thread first codes the bytes before its
// strip, and starts where their last symbol ends. Its neighbour has nearly always fallen into the same step, and ends
// there.
#pragma once

#include "../block.cuh"
#include "skewed.cuh"
#include "symbol_table.cuh"

constexpr u32 kTextWarps = kTextThreads / kLanes;
constexpr u32 kMaxRoundTiles = 2;

// The next 8 bytes of a text.
using TextWindow = Pair;

// Put after a strip, where it keeps a symbol from reaching past the end: no symbol that has this byte is looked for,
// but for the byte alone. UTF-8 never has it.
constexpr u8 kStopByte = 0xf7;

DEVICE bool has_stop_byte(u64 bytes) {
  constexpr u64 kOnes = 0x0101010101010101;
  const u64 differences = bytes ^ kStopByte * kOnes;
  return ((differences - kOnes) & ~differences & 0x80 * kOnes) != 0;
}

// The same symbols as a `SymbolTable`, laid out so that a match takes fewer loads.
struct SymbolFinder {
  Pair bytes[256];
  alignas(16) u16 long_entries[SymbolTable::kLongSlots];  // The code, and above it the symbol's bits.
  u16 pair_entries[SymbolTable::kPairSlots];  // The code, and above it the second byte. The slot then tells the first.
  alignas(16) u8 byte_codes[256];

  // The longest symbol at the start of `window`, with its length in bits. Its code is in the low byte. An
  // empty slot has the escape, and may seem to match, so that means only that `single` is to be asked.
  // Identifiers and digits have no symbol of more than a word, and are spared the second.
  template <u32 kSymbolWords>
  DEVICE Match longest(TextWindow window) const {
    const u32 front = window.word[0];
    const u32 long_entry = long_entries[SymbolTable::long_slot(front)];
    const u32 pair_entry = pair_entries[SymbolTable::pair_slot(front) - SymbolTable::kLongSlots];
    const u32 byte_code = single(window);
    const u32 long_bits = long_entry >> 8;
    const Pair symbol = kSymbolWords == 2 ? bytes[long_entry & 255] : Pair{{bytes[long_entry & 255].word[0]}};
    const u64 differing_bits = join(front ^ symbol.word[0], window.word[1] ^ symbol.word[1]);
    const bool is_long =
        kSymbolWords == 2 ? differing_bits << (64 - long_bits) == 0 : (u32(differing_bits) & low_bits(long_bits)) == 0;
    const bool is_pair = ((pair_entry ^ front) & 0xff00) == 0;
    return {is_long ? long_entry : is_pair ? pair_entry : byte_code, is_long ? long_bits : is_pair ? 16 : 8};
  }

  DEVICE u32 single(TextWindow window) const { return byte_codes[window.word[0] & 255]; }
};

struct SymbolEncodeSpace {
  static constexpr u32 kHeadWords = 14, kTextWords = 32;

  SymbolFinder table;
  // By word and thread, so that a lane stays in its own bank wherever it is in its strip.
  u32 strips[kHeadWords + kTextWords + 2][kTextThreads];
};

// Returns whether any symbol has more than a word. Called by all threads; holds barriers, and ends with one.
DEVICE bool load_symbol_table(SymbolFinder& table, WordReader codebook) {
  block_fill(reinterpret_cast<u32*>(table.long_entries), sizeof(table.long_entries) / 4, (kEscape | 64 << 8) * 0x10001);
  block_fill(reinterpret_cast<u32*>(table.pair_entries), sizeof(table.pair_entries) / 4, kEscape * 0x10001);
  block_fill(reinterpret_cast<u32*>(table.byte_codes), sizeof(table.byte_codes) / 4, ~0u);
  sync_block();
  bool has_long = false;
  read_symbols<8 / kTextWarps>(codebook, warp_index(), [&](u32 code, Symbol symbol) {
    const u32 front = u32(symbol.bytes);
    table.bytes[code] = {{front, u32(symbol.bytes >> 32)}};
    if (symbol.length == 1) table.byte_codes[front] = code;
    if (has_stop_byte(symbol.bytes)) return;
    if (symbol.length == 2)
      table.pair_entries[SymbolTable::pair_slot(front) - SymbolTable::kLongSlots] = code | (front & 0xff00);
    if (symbol.length > 2) table.long_entries[SymbolTable::long_slot(front)] = code | 8 * symbol.length << 8;
    has_long |= symbol.length > 4;
  });
  return any_thread(has_long);
}

// A place in this thread's strip.
struct StripPlace {
  u32* word;

  DEVICE StripPlace after_words(i32 count) const { return {word + count * i32(kTextThreads)}; }
  DEVICE StripPlace after_quads(i32 count) const { return after_words(4 * count); }

  DEVICE Quad quad() const { return {{*word, *after_words(1).word, *after_words(2).word, *after_words(3).word}}; }
  DEVICE void put(Quad quad) const {
#pragma unroll
    for (u32 j = 0; j < 4; ++j) *after_words(j).word = quad.word[j];
  }

  // Puts `first` and the quads from `rest` on, `kCount` in all. Their loads are in flight together.
  template <u32 kCount>
  DEVICE void put_loaded(const Quad* first, const Quad* rest) const {
    Quad quads[kCount];
#pragma unroll
    for (u32 index = 0; index < kCount; ++index) quads[index] = load_constant(index == 0 ? first : rest + index - 1);
#pragma unroll
    for (u32 index = 0; index < kCount; ++index) after_quads(index).put(quads[index]);
  }

  // Brings here the quads that start `skew` bytes into the one before. The kernel has no registers left to do that in.
  DEVICE void shift_in(u32 quad_count, u32 skew) const {
    const i32 distance = i32(skew / 4) - 4;
    StripPlace target = after_quads(quad_count);
    u32 high = *target.after_words(distance).word;
#pragma unroll 1
    do {
      target = target.after_quads(-1);
      const Quad low = target.after_words(distance).quad();
      Quad shifted;
#pragma unroll
      for (u32 j = 0; j < 4; ++j) shifted.word[j] = funnel_right(low.word[j], j < 3 ? low.word[j + 1] : high, 8 * skew);
      target.put(shifted);
      high = low.word[0];
    } while (target.word != word);
  }
};

// The strips of a round's tiles.
struct Strips {
  static constexpr u32 kLeadBytes = sizeof(Quad);

  const u8* text;
  u32 text_bytes;
  u32 tile_count;  // That a whole round has.

  DEVICE u32 strip_bytes() const {
    constexpr u32 kHalfTileBytes = kTextTileBytes / 2;
    const bool is_half_tile = has_leads() && text_bytes <= kHalfTileBytes;
    return (is_half_tile ? 1 : 2 * tile_count) * kHalfTileBytes / kTextThreads;
  }
  DEVICE u32 start() const { return thread_index() * strip_bytes(); }
  DEVICE bool has_leads() const { return tile_count == 1; }

  // A short strip lies so far back that it can be all escapes, as a short text's padding is.
  DEVICE u32 first_word() const {
    constexpr u32 kShortHeadWords = 2 * SymbolEncodeSpace::kHeadWords;
    return has_leads() ? kShortHeadWords : SymbolEncodeSpace::kHeadWords;
  }
  DEVICE u32 first_bit() const { return 32 * first_word(); }

  // Loads this thread's strip, with the quads before and after it if it has a lead. If `visits`, it calls
  // `visit(0, quad)` for the one before, and `visit(1, quad)` and so on for those that start within the text.
  template <class Visit>
  DEVICE void load(SymbolEncodeSpace& space, bool visits, Visit visit) const {
    constexpr u32 kOwnQuads = SymbolEncodeSpace::kTextWords / 4, kQuads = 1 + kOwnQuads;
    if (start() >= text_bytes) return;
    const u32 own_quads = strip_bytes() / sizeof(Quad);
    const u32 quad_count = 1 + own_quads + has_leads();
    const SkewedText source = SkewedText::of(text, text_bytes);
    const bool is_skewed = source.skew != 0;
    const auto position = [&](u32 quad) { return larger<u32>(start() + quad * sizeof(Quad), kLeadBytes) - kLeadBytes; };
    const StripPlace lead = StripPlace{&space.strips[first_word()][thread_index()]}.after_quads(-1);
    // A skewed strip has one more quad, and so starts one earlier until it is shifted.
    const StripPlace loaded = lead.after_quads(is_skewed ? -1 : 0);
    const bool is_whole = position(quad_count) <= source.end;
    if (is_whole) {
      const Quad *before = source.quads_at(position(0)), *own = source.quads_at(start());
      if (!has_leads()) {
        loaded.put_loaded<kQuads>(before, own);
      } else if (own_quads == kOwnQuads / 2) {
        loaded.put_loaded<kOwnQuads / 2 + 2>(before, own);
      } else {
        loaded.put_loaded<kOwnQuads / 4 + 2>(before, own);
      }
    }
#pragma unroll 1
    for (u32 quad = is_whole ? quad_count : 0; quad < quad_count + is_skewed; ++quad) {
      loaded.after_quads(quad).put(source.any_quad(position(quad)));
    }
    if (is_skewed) lead.shift_in(quad_count, source.skew);
    if (!visits) return;
    // The bytes before the text are another's, and must not count as its repeats.
    visit(0, lead.after_quads(start() == 0 ? 1 : 0).quad());
    const u32 visited_count = 1 + smaller(own_quads, divide_up(text_bytes - start(), sizeof(Quad)));
#pragma unroll
    for (u32 quad = 1; quad < kQuads; ++quad) {
      if (quad < visited_count) visit(quad, lead.after_quads(quad).quad());
    }
  }
};

// The 8 bytes from `bit` on in this thread's strip, counted from the head start's first.
DEVICE TextWindow window_at(const SymbolEncodeSpace& space, u32 bit) {
  const u8* first = reinterpret_cast<const u8*>(&space.strips[0][thread_index()]);
  const u32* word = reinterpret_cast<const u32*>(first + (bit & ~31u) * (4 * kTextThreads / 32));
  return {
      {funnel_right(word[0], word[kTextThreads], bit), funnel_right(word[kTextThreads], word[2 * kTextThreads], bit)}};
}

DEVICE u8& byte_at(SymbolEncodeSpace& space, u32 bit) {
  return reinterpret_cast<u8*>(&space.strips[bit / 32][thread_index()])[bit / 8 % 4];
}

// Where in its strip this thread's first symbol starts, in bytes. That is within the text, of which `left_bytes`
// remain.
DEVICE u32 skip_lead(const SymbolEncodeSpace& space, u32 first_bit, u32 left_bytes) {
  constexpr u32 kParsedBytes = 12;  // Of the lead, whose last symbol may need the rest of a window.
  u32 bit = first_bit - 8 * kParsedBytes;
#pragma unroll 1
  while (bit < first_bit) bit += space.table.longest<2>(window_at(space, bit)).length;
  return smaller((bit - first_bit) / 8, left_bytes);
}

constexpr u32 kTooManyEscapes = 1 << 14;

// Codes this thread's strip from `bit` to `end_bit`. Returns the bytes of the codes, or kTooManyEscapes if they
// caught up with the text.
template <u32 kSymbolWords>
DEVICE u32 encode_strip(SymbolEncodeSpace& space, u32 bit, u32 end_bit) {
  // From one byte of a strip to the next, the carry out of a word's four passes over the other threads' words.
  constexpr u32 kOthers = 4 * kTextThreads - 4, kRowShift = 9;
  static_assert(4 * kTextThreads == 1 << kRowShift);
  const auto next = [](u32 place) { return ((place | kOthers) + 1) & ~kOthers; };
  u8* codes = reinterpret_cast<u8*>(&space.strips[0][thread_index()]);
  u32 place = 0;
#pragma unroll 1
  while (bit < end_bit) {
    const TextWindow window = window_at(space, bit);
    Match match = space.table.longest<kSymbolWords>(window);
    if (u8(match.code) == kEscape) {
      if (place >> kRowShift >= bit / 32 - 1) return kTooManyEscapes;
      match = {space.table.single(window), 8};
      if (match.code == kEscape) {
        codes[place] = kEscape;
        place = next(place);
        match.code = window.word[0];
      }
    }
    codes[place] = match.code;
    place = next(place);
    bit += match.length;
  }
  return (place >> kRowShift) * 4 + place % 4;
}

// Writes this thread's `count` codes from byte `first` of `words` on. A word is written by the thread that has its
// first byte, which takes the rest from `next_codes`: the next strip's start, or escapes. Only a tile's last strip has
// fewer than three codes.
DEVICE void write_codes(const SymbolEncodeSpace& space, u32* words, u32 first, u32 count, u32 next_codes) {
  const u32 skipped = -first % 4;
  const u32* own = &space.strips[0][thread_index()];
  u32* target = words + divide_up(first, 4);
  u32 low = own[0];
  i32 left = count - skipped;
#pragma unroll 4
  for (; left > 0; left -= 4) {
    const u32 high = *(own += kTextThreads);
    const u32 mine = funnel_right(low, high, 8 * skipped);
    store_global(target++, left >= 4 ? mine : (mine & low_bits(8 * left)) | next_codes << 8 * left);
    low = high;
  }
}

// Writes the tiles of the loaded strips to their slots, and sets their bytes. Those that do not shrink are left at 0.
// Called by all threads; holds barriers; valid in every thread.
DEVICE void encode_symbols(SymbolEncodeSpace& space, bool has_long_symbols, Strips strips, u64 first_slot,
                           u32 slot_bytes, u32 codebook, u32 (&tile_bytes)[kMaxRoundTiles]) {
  SHARED u32 neighbours[kTextThreads + 1];
  const u32 left_bytes = strips.text_bytes - smaller(strips.text_bytes, strips.start());
  u32 first = 0, end = smaller(left_bytes, strips.strip_bytes());
  sync_block();  // The last round's threads are done with their neighbours.
  if (strips.has_leads()) {
    first = thread_index() > 0 && left_bytes > 0 ? skip_lead(space, strips.first_bit(), left_bytes) : 0;
    neighbours[thread_index()] = first;
    sync_block();
    if (end < left_bytes) end += neighbours[thread_index() + 1];
    sync_block();
  }
  const u32 bit = strips.first_bit() + 8 * first, end_bit = strips.first_bit() + 8 * end;
  byte_at(space, end_bit) = kStopByte;
  const u32 count = has_long_symbols ? encode_strip<2>(space, bit, end_bit) : encode_strip<1>(space, bit, end_bit);
  neighbours[thread_index()] = space.strips[0][thread_index()] | ~low_bits(8 * count);

  // One scan sums both tiles.
  static_assert(kTextThreads == 1 << 7);
  const u32 tile_shift_in_threads = strips.tile_count == 1 ? 7 : 6;
  const u32 my_tile = thread_index() >> tile_shift_in_threads;
  const Sums<u64> sums = block_sums(u64(count) << 32 * my_tile);
#pragma unroll
  for (u32 tile = 0; tile < kMaxRoundTiles; ++tile) {
    const u32 length = smaller(strips.text_bytes - smaller(strips.text_bytes, tile * kTextTileBytes), kTextTileBytes);
    const u32 coded_words = 1 + words_for_bytes(u32(sums.total >> 32 * tile));
    tile_bytes[tile] = coded_words <= words_for_bytes(length) ? 4 * coded_words : 0;
  }
  if ((my_tile == 0 ? tile_bytes[0] : tile_bytes[1]) == 0) return;
  u32* words = global_pointer<u32>(first_slot + my_tile * slot_bytes);
  const u32 before = u32(sums.before >> 32 * my_tile);
  const bool ends_tile = (thread_index() + 1) >> tile_shift_in_threads != my_tile;
  if (before == 0 && count > 0) store_global(words, TileHeader::symbols(codebook).word);
  write_codes(space, words + 1, before, count, ends_tile ? ~0u : neighbours[thread_index() + 1]);
}
