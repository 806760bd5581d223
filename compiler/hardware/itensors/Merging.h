// Merges tasks that run in step, so that the FIFOs between them become wires.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

/// What a task does, as far as merging cares.
struct TaskUses {
  llvm::SmallVector<mlir::Operation *> reads, writes; ///< Of itensors or streams.
  llvm::SmallVector<mlir::scf::ForOp> loops;          ///< Outermost first.
  bool readsTables = false;

  /// Empty unless the task is one nest, with no guard, buffer or external memory.
  static std::optional<TaskUses> of(dataflow::TaskOp task);
};

/// Merges each task whose writes all go to one other, under the same loops, if `allows` the pair.
void mergeTasks(mlir::Operation *root,
                llvm::function_ref<bool(const TaskUses &writer, const TaskUses &reader)> allows);

} // namespace lockstep::hardware
