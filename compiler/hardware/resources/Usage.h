// The resources that a scheduled kernel takes, by the board's costs.
#pragma once

#include "semantics/ir/Board.h"
#include "semantics/ir/dataflow/Dataflow.h"

namespace lockstep::hardware {

struct Usage {
  /// In the kernel's order. A channel is charged to the task that reads it. A BRAM that two tasks
  /// could share counts for both, so these may add up to more than the total.
  llvm::SmallVector<std::pair<dataflow::TaskOp, Resources>> tasks;
  Resources total;

  static Usage of(dataflow::KernelOp kernel, const Board &board);
};

/// The task at one end of a channel, or null.
dataflow::TaskOp taskAtEnd(mlir::Value channel, bool producer);

} // namespace lockstep::hardware
