// Vector code for neighbouring iterations of a linalg op.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/bit.h"

namespace lockstep::cpu {

/// `width` iterations that start at `indices` and run along `laneLoop`. Its values are vectors, or
/// scalars where all lanes agree; a strip of width 1 has only scalars. Vectors have a power of two
/// of lanes, since LLVM keeps others in scalar registers. Spare lanes repeat the last iteration.
class Strip {
public:
  Strip(mlir::OpBuilder &builder, mlir::linalg::LinalgOp op, llvm::ArrayRef<mlir::Value> indices,
        unsigned laneLoop, int64_t width)
      : builder(builder), loc(op.getLoc()), op(op), indices(indices), laneLoop(laneLoop),
        width(width), vectorWidth(static_cast<int64_t>(llvm::bit_ceil<uint64_t>(width))) {}

  void setIndex(unsigned loop, mlir::Value index) { indices[loop] = index; }

  mlir::Value load(mlir::OpOperand &operand);
  void store(mlir::Value value, mlir::OpOperand &output);

  /// Runs the op's body on the outputs' `current` values and gives their next ones.
  llvm::SmallVector<mlir::Value> compute(mlir::ValueRange current);

  /// `value` in every lane, unless it has lanes already.
  mlir::Value spread(mlir::Value value);

private:
  llvm::SmallVector<mlir::Value> elementIndices(mlir::AffineMap map, int64_t lane);
  mlir::Value laneOf(mlir::Value value, int64_t lane);
  mlir::Value fromLanes(llvm::function_ref<mlir::Value(int64_t)> lane);
  llvm::SmallVector<int64_t> laneOffsets(int64_t distance) const;
  mlir::Value loopIndex(unsigned loop);
  mlir::Value widen(mlir::Operation &scalarOp, llvm::ArrayRef<mlir::Value> operands);

  mlir::OpBuilder &builder;
  mlir::Location loc;
  mlir::linalg::LinalgOp op;
  llvm::SmallVector<mlir::Value> indices;
  unsigned laneLoop;
  int64_t width;
  int64_t vectorWidth;
};

/// `index + offset`, folded where it can be.
mlir::Value addOffset(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value index,
                      int64_t offset);

} // namespace lockstep::cpu
