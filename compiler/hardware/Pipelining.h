// What products, divisions of counters and wiring are built from. The schedule, the cost model and
// the SystemVerilog all follow this.
#pragma once

#include "compiler/hardware/Operators.h"

#include "mlir/IR/AffineExpr.h"

namespace lockstep::hardware {

/// Some bits of a factor. Only its top part is signed.
struct FactorPart {
  unsigned first = 0;
  unsigned count = 0;
  bool isSigned = false;
};

/// What one DSP block multiplies: a part of each operand.
using PartialProduct = std::array<FactorPart, 2>;

/// An operand of an `arith.muli` that is a power of two, or always 0 or 1. It needs no multiplier.
std::optional<unsigned> trivialFactor(mlir::Operation *op, ValueRanges &ranges);

/// The terms of an `arith.muli`. If there are several, they are summed in the cycle after.
llvm::SmallVector<PartialProduct>
partialProducts(mlir::Operation *op, std::array<int64_t, 2> dspInputBits, ValueRanges &ranges);

/// For wiring that moves lanes, the source's lane for each of the result's; else none.
llvm::SmallVector<int64_t> movedLanes(mlir::Operation *op);

/// Whether it is a quotient or remainder by a constant that is no power of two.
bool isOddDivision(mlir::AffineExpr expression);

/// The registers on the way through an expression of loop counters: each odd division has one after
/// its dividend and one after its quotient.
int64_t divisionStages(mlir::AffineExpr expression);

/// The expressions that an `affine.apply` or a guard computes; none for another op.
llvm::ArrayRef<mlir::AffineExpr> counterExpressions(mlir::Operation *op);

/// The most `divisionStages` among those.
int64_t divisionStages(mlir::Operation *op);

} // namespace lockstep::hardware
