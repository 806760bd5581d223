// A program whose layers share hardware. Its entry is a sequence: constants, and calls of parts.
// Each part is a design of its own, and all are on the chip together.
#pragma once

#include "semantics/ir/Resources.h"
#include "semantics/ir/dataflow/Dataflow.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::dataflow {

/// On such an entry.
inline constexpr llvm::StringLiteral sequenceAttribute = "lockstep.sequence";
/// On an argument of a part: every call gives it a constant.
inline constexpr llvm::StringLiteral weightAttribute = "lockstep.weight";

bool isSequence(mlir::Operation *op);

/// The part of each call in a sequence, in order. Any other function stands for itself.
llvm::SmallVector<mlir::FunctionOpInterface> runsOf(mlir::FunctionOpInterface entry);
/// The same for the module's sequence, or else for the function of its first kernel.
llvm::SmallVector<mlir::FunctionOpInterface> runsOf(mlir::ModuleOp module);

/// The kernels in the order in which they run, each as often as it does.
llvm::SmallVector<KernelOp> launchesOf(mlir::ModuleOp module);

/// Parts add up, and within one it is the most that any kernel takes.
Resources resourcesOnChip(mlir::ModuleOp module, llvm::function_ref<Resources(KernelOp)> ofKernel);

} // namespace lockstep::dataflow
