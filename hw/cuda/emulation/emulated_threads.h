// A GPU's threads on one of the CPU's. Blocks run one after another, and a thread runs until it
// ends or has to meet others. Only a thread that waits keeps a stack.
#pragma once

// The fortified longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

struct dim3 {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

// Kernels that come from LLVM IR call these by name.
#define LOCKSTEP_EXPORTED extern "C" __attribute__((used, visibility("default"))) inline

namespace lockstep::emulated {

constexpr unsigned warp_size = 32, most_threads = 1024;

[[noreturn]] inline void fault(const char *what) {
  fprintf(stderr, "%s, in thread (%u, %u, %u) of block (%u, %u, %u)\n", what, threadIdx.x,
          threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z);
  exit(1);
}

inline void require_aligned(const void *address, size_t bytes) {
  if (reinterpret_cast<uintptr_t>(address) % bytes != 0)
    fault("a misaligned address");
}

struct Kernel {
  void (*call)(const void *function, void **arguments);
  const void *function;
  void **arguments;
};

struct Fiber {
  jmp_buf place;
  unsigned thread;
  Fiber *next; ///< In the one list that it is in.
};

/// Where threads wait for each other.
struct Meeting {
  Fiber *waiting = nullptr;
  unsigned arrived = 0;
};

inline struct Block {
  Kernel kernel;
  unsigned threads, started, ended;
  Fiber *running, *ready, *idle;
  jmp_buf scheduler;
  Meeting barrier;
} block;

inline void become(unsigned thread) {
  block.running->thread = thread;
  threadIdx = blockDim.x == block.threads
                  ? dim3(thread, 0, 0)
                  : dim3(thread % blockDim.x, thread / blockDim.x % blockDim.y,
                         thread / blockDim.x / blockDim.y);
}

[[gnu::noinline]] inline void wait_in(Fiber *&list) {
  block.running->next = list;
  list = block.running;
  if (!_setjmp(block.running->place))
    _longjmp(block.scheduler, 1);
}

inline void run_threads() {
  while (true) {
    while (block.started < block.threads) {
      become(block.started++);
      block.kernel.call(block.kernel.function, block.kernel.arguments);
      ++block.ended;
    }
    wait_in(block.idle);
  }
}

/// Runs a fiber until it waits.
[[gnu::noinline]] inline void resume(Fiber *&list) {
  if (_setjmp(block.scheduler))
    return;
  if (list) {
    block.running = list;
    list = list->next;
    become(block.running->thread);
    _longjmp(block.running->place, 1);
  }
  constexpr size_t stack_bytes = 256 << 10;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {malloc(stack_bytes), 0, stack_bytes};
  makecontext(&context, run_threads, 0);
  block.running = new Fiber();
  setcontext(&context);
}

/// The last of `count` threads to arrive does `act`, and then all go on.
template <typename Act>
void meet(Meeting &meeting, unsigned count, Act act) {
  if (++meeting.arrived < count)
    return wait_in(meeting.waiting);
  act();
  meeting.arrived = 0;
  while (Fiber *fiber = meeting.waiting) {
    meeting.waiting = fiber->next;
    fiber->next = block.ready;
    block.ready = fiber;
  }
}

/// False if no GPU could launch it.
inline bool launch(Kernel kernel, dim3 grid, dim3 threads) {
  const uint64_t count = uint64_t(threads.x) * threads.y * threads.z;
  if (count == 0 || count > most_threads || threads.z > 64 || grid.x - 1 >= INT32_MAX ||
      grid.y - 1 >= 65535 || grid.z - 1 >= 65535)
    return false;
  gridDim = grid;
  blockDim = threads;
  block.kernel = kernel;
  block.threads = unsigned(count);
  for (blockIdx.z = 0; blockIdx.z < grid.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
        block.started = block.ended = 0;
        while (block.ready || block.started < block.threads)
          resume(block.ready ? block.ready : block.idle);
        if (block.ended < block.threads)
          fault("a barrier or a warp's op that only some threads reach");
      }
    }
  }
  return true;
}

LOCKSTEP_EXPORTED void lockstep_barrier() {
  meet(block.barrier, block.threads, [] {});
}

/// `which` counts the axes of the thread, of the block, and of their sizes.
LOCKSTEP_EXPORTED unsigned lockstep_coordinate(int which) {
  const dim3 *const all[] = {&threadIdx, &blockIdx, &blockDim, &gridDim};
  const dim3 &axes = *all[which / 3];
  return which % 3 == 0 ? axes.x : which % 3 == 1 ? axes.y : axes.z;
}

LOCKSTEP_EXPORTED void lockstep_assertion_failed(const char *message) {
  printf("assertion failed: %s\n", message);
  fflush(stdout);
  abort();
}

} // namespace lockstep::emulated
