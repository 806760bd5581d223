// Makes kernels, and joins them.
#pragma once

#include "compiler/hardware/itensors/Routes.h"

namespace lockstep::hardware {

/// Replaces a nest that `tileGeneric` made by a kernel of one task.
mlir::FailureOr<dataflow::KernelOp> convertNest(mlir::scf::ExecuteRegionOp nest,
                                                UniqueNames &names);

/// Whether the function holds ops on whole tensors that are yet to be tiled.
bool hasUntiledOps(mlir::FunctionOpInterface function);

/// Whether the kernel has not been fused yet, and only itensors of tensor tiles cross its edge.
bool isFusable(dataflow::KernelOp kernel);

/// The iterations of the kernel's longest nest.
int64_t iterationsOf(dataflow::KernelOp kernel);

/// The on-chip bits that `kernel` adds to a group of earlier ones, without its FIFOs.
int64_t bitsToJoin(dataflow::KernelOp kernel, llvm::ArrayRef<dataflow::KernelOp> group,
                   const MemoryLimits &memory);

/// Replaces kernels of one block, in program order, by one that stands where the last did. Between
/// them, nothing but pads and reshapes may use their results.
void fuseKernels(llvm::ArrayRef<dataflow::KernelOp> group, const MemoryLimits &memory);

/// Fuses each kernel that is not yet fused with nothing else, so that its edge suits memory.
void closeKernels(mlir::Operation *root);

/// Makes one converter of two in a row, and a cast of one that changes nothing.
void foldConverters(dataflow::KernelOp kernel);

} // namespace lockstep::hardware
