// How a task holds a buffer, in the terms of a lock: the vendor's lock lives as long as a scope.
#pragma once

#include "compiler/hardware/verilog/Design.h"

#include "mlir/IR/IntegerSet.h"

namespace lockstep::hardware::hls {

/// The writer of a line buffer. Two tasks cannot share a ring in a dataflow region, so this one
/// keeps the latest slabs itself, and writes each block whole.
struct Window {
  unsigned dimension = 0;
  int64_t slab = 0;  ///< Its rows.
  int64_t slabs = 0; ///< In a block.
  /// The steps, by the loops around the lock, at whose end there is a block to hand over.
  mlir::IntegerSet isFull;
};

struct Hold {
  mlir::Value buffer;
  bool writes = false;
  size_t level = 0; ///< How many loops stand around the lock.
  std::optional<Window> window;
};

/// Fails unless the task holds each of its buffers for whole passes of its inner loops.
llvm::Expected<std::vector<Hold>> holdsOf(const Task &task);

/// `index` in terms of the pipeline's counters. Null if it depends on anything else.
mlir::AffineExpr onCounters(mlir::Value index, dataflow::PipelineOp pipeline);

} // namespace lockstep::hardware::hls
