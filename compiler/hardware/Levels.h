// What the passes below bufferization ask of the form that they are given.
#pragma once

#include "semantics/ir/Board.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep::hardware {

/// On a module: the timing of the board that it was lowered for.
inline constexpr llvm::StringLiteral boardAttribute = "lockstep.board";
/// On a kernel: the memory channel of each input, from its connectivity.
inline constexpr llvm::StringLiteral channelsAttribute = "dataflow.channels";
/// On a port of a kernel that has no connectivity, and more ports than there are channels: its own.
inline constexpr llvm::StringLiteral portChannelAttribute = "dataflow.channel";
/// On a kernel: the milliseconds that the host waits for it.
inline constexpr llvm::StringLiteral timeoutAttribute = "dataflow.timeout_ms";

/// `loadBoard` for a pass that looks at resources alone, so that the form's timing is no obstacle.
mlir::FailureOr<Board> readBoard(llvm::StringRef nameOrPath, mlir::ModuleOp module);

/// Whether the op takes or gives a tensor or an itensor.
bool hasTensors(mlir::Operation *op);

// Each fails, and names the pass that must come first, unless the form is as it says.

/// No kernel works on tensors or itensors.
mlir::LogicalResult requireMemRefs(mlir::ModuleOp module);
/// That, and there are kernels, none of which has become a function.
mlir::LogicalResult requireTasks(mlir::ModuleOp module);
/// That, and each kernel is scheduled.
mlir::LogicalResult requireSchedule(mlir::ModuleOp module);
/// There are kernels, all of which have become functions.
mlir::LogicalResult requireFunctions(mlir::ModuleOp module);

} // namespace lockstep::hardware
