// The one translation unit, from which scripts/ptx makes the module that rust/cuda embeds.

#include "compress/fill.cuh"
#include "compress/groups.cuh"
#include "compress/lz4_tiles.cuh"
#include "compress/measure.cuh"
#include "compress/number_tiles.cuh"
#include "compress/plan_tables.cuh"
#include "compress/string_tiles.cuh"
#include "decompress/decode.cuh"
#include "decompress/decode_lz4.cuh"
#include "envelope/move.cuh"
#include "envelope/walk.cuh"
