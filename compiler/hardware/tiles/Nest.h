// How a generic's loops are ordered, and what unrolling them does to its operands.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

class Nest {
public:
  /// The generic is as `lockstep-legalize-generics` leaves it.
  explicit Nest(mlir::linalg::GenericOp generic);

  /// Outermost first: the output's loops in its own order, then the reductions in theirs.
  llvm::ArrayRef<unsigned> order() const { return loopOrder; }
  llvm::ArrayRef<unsigned> outputLoops() const { return order().take_front(outputLoopCount); }
  llvm::ArrayRef<unsigned> reductionLoops() const { return order().drop_front(outputLoopCount); }
  llvm::ArrayRef<int64_t> extents() const { return loopExtents; }

  /// Whether several iterations of the loop can run side by side.
  bool canUnroll(unsigned loop) const { return unrollable[loop]; }

  /// The size of the part of an operand that one unrolled iteration touches.
  static llvm::SmallVector<int64_t> tileOf(mlir::AffineMap map, llvm::ArrayRef<int64_t> unroll);

  /// From the lanes of an unrolled iteration to positions in that part.
  static mlir::AffineMap mapWithinTile(mlir::AffineMap map, llvm::ArrayRef<int64_t> unroll);

private:
  llvm::SmallVector<unsigned> loopOrder;
  size_t outputLoopCount = 0;
  llvm::SmallVector<int64_t> loopExtents;
  llvm::SmallVector<bool> unrollable;
};

/// The op that folds a value into an output, if it alone uses that output and its operands can be
/// taken in any order. Null otherwise.
mlir::Operation *commutativeCombiner(mlir::linalg::GenericOp generic, unsigned output);

/// The generic's unroll factors, all 1 if it has none. Fails if they are not valid for it.
mlir::FailureOr<llvm::SmallVector<int64_t>> unrollFactors(mlir::linalg::GenericOp generic);

/// Fails, naming the pass that must come first, unless the generic has the form that `Nest` needs.
mlir::LogicalResult requireLegalized(mlir::linalg::GenericOp generic);

} // namespace lockstep::hardware
