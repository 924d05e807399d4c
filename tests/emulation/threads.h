// CUDA's threads on the host. Each is a fiber that runs until it must wait for its warp or its block.
#pragma once

#include <cstdint>
#include <functional>

constexpr unsigned kWarpThreads = 32;
constexpr unsigned kMaxBlockThreads = 1024;

struct Index {
  unsigned x;
};
inline Index threadIdx, blockIdx, blockDim;

// Why a thread waits. All the lanes of a warp must give the same reason, or the process ends.
enum class Wait { kWarp, kShuffle, kVote, kMatch, kBlock, kExit };

// What the lanes of a warp brought to one wait.
struct Meeting {
  Wait reason;
  uint32_t nonzero_lanes;
  uint64_t values[kWarpThreads];
};

// Returns once the whole warp, or for `kBlock` the whole block, has come. The result lasts until the next call.
const Meeting& meet(Wait reason, uint64_t value = 0);

// Runs the blocks one after another. Shared memory is static, so callers take turns too.
void run_grid(unsigned block_count, unsigned block_threads, const std::function<void()>& kernel);
