// What the passes below materialization expect of a kernel.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

/// Fails, naming the pass that must come first, unless tasks do all the work and each FIFO is an
/// instance.
mlir::LogicalResult requireTasksOnly(dataflow::KernelOp kernel);

/// Gives each user in a task its own copy of a constant or an empty tensor, which canonicalizing
/// and CSE hoist and merge.
void sinkIntoTasks(dataflow::KernelOp kernel);

/// Stores each constant that a task slices as a row per tile, which is how a ROM is read.
mlir::LogicalResult packConstants(mlir::Operation *root);

/// Folding drops a slice that is all of its tensor. This puts it back where the tensor is a memory.
void restoreWholeSlices(dataflow::KernelOp kernel);

/// The same on streams, where folding drops a read and a write of all of a tensor.
void restoreWholeTransfers(dataflow::KernelOp kernel);

} // namespace lockstep::hardware
