// Runs a GPU kernel: block by block, and in each the warps in an order drawn from the seed. A
// thread runs until it ends or has to meet others.
#pragma once

#include "semantics/interp/engine/Machine.h"
#include "semantics/interp/gpu/Hazards.h"
#include "semantics/interp/gpu/Traffic.h"

#include <random>

namespace lockstep::interp {

/// The frames of the lanes that meet at an op. The others are null.
using Warp = std::array<Frame *, warpSize>;

/// An op that threads do together.
struct Meeting {
  mlir::Operation *op = nullptr;
  /// Null for a barrier, at which the whole block meets.
  std::function<void(const Warp &)> act;
};

class Launch {
public:
  Launch(Machine &machine, const Function &kernel, llvm::StringRef name, const Grid &grid);
  Launch(const Launch &) = delete;
  Launch &operator=(const Launch &) = delete;
  ~Launch() { machine.launch = nullptr; }

  void watch(Buffer &buffer, std::string name, bool isWritten) {
    hazards.watch(buffer, std::move(name), isWritten);
  }
  /// `setArguments` fills a new frame.
  void run(llvm::function_ref<void(Frame &)> setArguments);

  // For the running thread.

  /// It goes on after the meeting, which waits for the lanes in `mask`.
  void arrive(const Meeting &meeting, uint32_t mask);
  /// False if the access is a fault, which has then failed the run.
  bool see(Buffer &buffer, int64_t at, int64_t bytes, Access access);
  void countMultiplies(int64_t count) {
    if (traffic)
      traffic->counts.multiplies += count;
  }

  const Grid grid;
  int64_t block = 0;
  int thread = 0;

private:
  struct Thread {
    std::unique_ptr<Frame> frame; ///< Null before it starts and after it ends.
    Instruction *next = nullptr;  ///< Null once it has ended.
    const Meeting *meeting = nullptr;
    uint32_t mask = 0;
  };

  void runBlock(llvm::function_ref<void(Frame &)> setArguments);
  void runWarp(int first, llvm::function_ref<void(Frame &)> setArguments);
  void runThread(llvm::function_ref<void(Frame &)> setArguments);
  bool holdMeetings(int first, int end);
  void failDivergent(int waiting, int absent);

  Machine &machine;
  const Function &kernel;
  std::string name;
  uint64_t birth; ///< Younger buffers are a thread's own.
  Hazards hazards;
  std::optional<Traffic> traffic;
  std::mt19937_64 random;
  std::vector<Thread> threads;
  std::vector<std::unique_ptr<Frame>> spareFrames;
};

} // namespace lockstep::interp
