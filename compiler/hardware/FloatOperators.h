// The floating-point operators that a schedule may use, built from the board's six cores.
#pragma once

#include "semantics/ir/Board.h"

#include "mlir/IR/Operation.h"

namespace lockstep::hardware {

/// Whether IEEE 754 defines the op exactly, and its floats are f16, bf16, f32 or f64.
bool isFloatOperator(mlir::Operation *op);

/// The cell that does such an op, after `lockstep_float_`. Empty for work on the sign bit.
llvm::StringRef floatCellName(mlir::Operation *op);

/// The latency and the cost of one lane of such an op.
Board::FloatOperator floatOperator(mlir::Operation *op, const Board &board);

} // namespace lockstep::hardware
