// What each task and channel of a kernel does during its run, in steps of several cycles.
#pragma once

#include "semantics/ir/dataflow/Clock.h"

namespace lockstep {

class Recording : public dataflow::Clock::Observer {
public:
  /// The channel that a task waits for, and 1 if it waits to write.
  using Cause = std::pair<mlir::Value, int>;

  /// Steps in a row in which a task mostly did the same.
  struct Slice {
    std::string name; ///< `busy`, or what it waited for.
    int64_t first = 0, end = 0, stalled = 0;
  };

  /// Runs a kernel that takes `cycles` from `start` on. Fails as `Limit` past the deadline.
  static llvm::Expected<Recording> of(mlir::Operation *kernel, int64_t start, int64_t cycles,
                                      int64_t mostSteps, const Deadline &deadline);

  std::vector<Slice> slicesOf(int task) const;
  int64_t firstCycleOf(int64_t step) const { return start + step * width; }

  int64_t start = 0, width = 1, steps = 0;
  std::vector<dataflow::TaskTiming> tasks;
  /// By task, cause and step.
  llvm::DenseMap<int, llvm::MapVector<Cause, std::vector<int64_t>>> stalls;
  llvm::MapVector<mlir::Value, std::vector<int64_t>> fillChanges;

private:
  void stall(int task, int64_t first, int64_t end, mlir::Value channel, bool writes) override;
  void move(mlir::Value channel, int64_t cycle, bool isPush) override;
  int64_t stepOf(int64_t cycle) const { return (cycle - start) / width; }
  Slice sliceOf(int task, int64_t step) const;
};

} // namespace lockstep
