// The LZ4 block format. A block is a series of sequences, and the last one ends after its literals:
//
//   token | more literal count? | literals | offset (u16) | more match length?
//
// The token's high nibble is the literal count and its low nibble the match length less 4. A full nibble is extended
// by the bytes that follow, which are added to it up to and including the first that is not 255.
#pragma once

#include "../intrinsics.cuh"

namespace lz4 {

constexpr u32 kMinMatch = 4;
constexpr u32 kOffsetBytes = 2;
constexpr u32 kFullNibble = 15;
constexpr u32 kFullByte = 255;

// Other decoders need the last match to start and to end at least this far from the end of the data.
constexpr u32 kMatchStartMargin = 12;
constexpr u32 kMatchEndMargin = 5;

}  // namespace lz4
