// The lanes of a warp take turns from one meeting to the next, and the warps of a block from one barrier to the next.
// No lane is ever in step with another, so a missing `sync_warp` tends to give wrong bytes here.

#include "threads.h"

#include <ucontext.h>

#include <bitset>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace {

// What `__builtin_setjmp` saves. `swapcontext` would add two system calls to every switch.
using Registers = void* [5];

struct Fiber {
  Registers registers;
  // No power of two, or the lanes' frames would compete for the same few lines of the cache.
  alignas(64) char stack[(64 << 10) + 576];
};

Fiber fibers[kMaxBlockThreads];
Registers scheduler;
const std::function<void()>* running_kernel;

// The first lane fills one while the others still read the one before.
Meeting meetings[2];
unsigned meeting_count;

// GCC must not learn which registers a switch seems to keep, nor AddressSanitizer take it for the end of a stack.
#define SWITCHES_STACKS [[gnu::noinline, gnu::noipa, gnu::no_sanitize_address]]

SWITCHES_STACKS void resume(Registers target) { __builtin_longjmp(target, 1); }

SWITCHES_STACKS void switch_fiber(Registers from, Registers to) {
  if (__builtin_setjmp(from) == 0) resume(to);
}

void run_thread() {
  switch_fiber(fibers[threadIdx.x].registers, scheduler);
  for (;;) {
    (*running_kernel)();
    meet(Wait::kExit);
  }
}

SWITCHES_STACKS void start_fiber(unsigned thread) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {fibers[thread].stack, 0, sizeof(Fiber::stack)};
  makecontext(&context, run_thread, 0);
  threadIdx.x = thread;
  if (__builtin_setjmp(scheduler) == 0) setcontext(&context);
}

void run_block(unsigned warp_count) {
  std::bitset<kMaxBlockThreads / kWarpThreads> exited;
  while (exited.count() < warp_count) {
    for (unsigned warp = 0; warp < warp_count; ++warp) {
      if (exited[warp]) continue;
      threadIdx.x = warp * kWarpThreads;
      switch_fiber(scheduler, fibers[threadIdx.x].registers);
      exited[warp] = meetings[(meeting_count - 1) % 2].reason == Wait::kExit;
    }
  }
}

}  // namespace

[[gnu::no_sanitize_address]] const Meeting& meet(Wait reason, uint64_t value) {
  const unsigned thread = threadIdx.x, lane = thread % kWarpThreads;
  Meeting& meeting = meetings[meeting_count % 2];
  if (lane == 0) {
    meeting.reason = reason;
    meeting.nonzero_lanes = 0;
  } else if (meeting.reason != reason) {
    std::fprintf(stderr, "emulation: thread %u of block %u has left its warp's path\n", thread, blockIdx.x);
    std::abort();
  }
  meeting.values[lane] = value;
  meeting.nonzero_lanes |= uint32_t(value != 0) << lane;

  const bool is_last = lane == kWarpThreads - 1;
  meeting_count += is_last;
  threadIdx.x = is_last ? thread - lane : thread + 1;
  const bool yields_warp = is_last && (reason == Wait::kBlock || reason == Wait::kExit);
  switch_fiber(fibers[thread].registers, yields_warp ? scheduler : fibers[threadIdx.x].registers);
  return meeting;
}

void run_grid(unsigned block_count, unsigned block_threads, const std::function<void()>& kernel) {
  static std::mutex turn;
  static unsigned started_count;
  const std::lock_guard lock(turn);
  while (started_count < block_threads) start_fiber(started_count++);
  running_kernel = &kernel;
  blockDim.x = block_threads;
  for (blockIdx.x = 0; blockIdx.x < block_count; ++blockIdx.x) run_block(block_threads / kWarpThreads);
}
