// The times, in its task's own time, at which an op of a pipeline is due.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::dataflow {

/// A cursor over those times. It passes over the iterations that a guard rules out in one step.
class DueTimes {
public:
  static constexpr int64_t never = INT64_MAX;

  DueTimes(PipelineOp pipeline, mlir::Operation *op);

  /// `never` after the last.
  int64_t next() const { return time; }
  void advance() {
    if (--left > 0)
      time += stride;
    else
      seekRun(/*fromStart=*/false);
  }
  /// How many there are from here on.
  int64_t count() const;

private:
  struct Loop {
    int64_t trips = 1;
    int64_t stride = 0;                      ///< In time.
    llvm::SmallVector<int64_t, 2> gradients; ///< What a step adds to each of `margins`.
    int64_t counter = 0;
  };

  void addLoop(Loop loop);
  bool stepOuterLoops();
  /// Moves to the next pass of the innermost loop in which the op is due at all.
  void seekRun(bool fromStart);

  int64_t time = never;
  int64_t stride = 0;
  int64_t left = 0; ///< In this run, with the present one.

  llvm::SmallVector<Loop, 0> loops;
  int64_t origin = 0; ///< The time at which the innermost loop's counter is zero.
  /// At that point, the guard's constraints on several loops. The op is due where none is negative.
  llvm::SmallVector<int64_t, 2> margins;
};

} // namespace lockstep::dataflow
