// Kernels and tasks as functions, and the host around them. docs/functions.md specifies them.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#define GET_OP_CLASSES
#include "semantics/ir/dataflow/FunctionOps.h.inc"

namespace lockstep::dataflow {

/// On a function whose calls are tasks: their name.
inline constexpr llvm::StringLiteral taskAttribute = "dataflow.task";
/// On such a function's argument that is a ping-pong buffer.
inline constexpr llvm::StringLiteral bufferAttribute = "dataflow.buffer";
/// On a function whose body is that of a kernel.
inline constexpr llvm::StringLiteral kernelAttribute = "dataflow.kernel";
/// On a function that holds nothing but a `dataflow.kernel`.
inline constexpr llvm::StringLiteral wrapperAttribute = "dataflow.wrapper";
/// On the function that drives the board.
inline constexpr llvm::StringLiteral hostAttribute = "dataflow.host";

/// A `dataflow.kernel`, or a function that stands for one.
bool isKernel(mlir::Operation *op);

/// Whether the host may launch `op`: it is a kernel's function, or a wrapper.
bool isLaunchable(mlir::Operation *op);

/// The function of one block that a `func.call` or a `dataflow.launch` runs, or null.
mlir::func::FuncOp calleeOf(mlir::Operation *op);

/// A `dataflow.task`, or a call that is one.
struct Process {
  llvm::StringRef name;
  mlir::Operation *op = nullptr;
  mlir::Block *body = nullptr;

  static std::optional<Process> of(mlir::Operation *op);
  /// What a value of the body is to the kernel: a call's operand for its function's argument.
  mlir::Value outside(mlir::Value value) const;
};

llvm::SmallVector<Process> processesOf(mlir::Operation *kernel);

} // namespace lockstep::dataflow
