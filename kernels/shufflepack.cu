// The one translation unit, from which scripts/ptx makes the module that rust/cuda embeds.

#include "compress/fill.cuh"
#include "compress/measure.cuh"
#include "compress/tiles.cuh"
#include "decompress/decode.cuh"
#include "decompress/open.cuh"
