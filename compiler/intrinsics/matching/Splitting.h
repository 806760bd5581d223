// Takes an op apart, so that a piece of it fits an intrinsic.
#pragma once

#include "compiler/intrinsics/formulas/Formula.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace lockstep::intrinsics {

/// Whether `computeApart` takes the term.
bool isComputable(const Term &term);

/// The loops with several iterations on which the term depends.
llvm::SmallVector<unsigned> loopsOf(const Formula &formula, const TermRef &term);

/// An op before `op` whose output holds the term, with a dimension for each of `loopsOf`.
mlir::linalg::GenericOp computeApart(mlir::linalg::GenericOp op, const Formula &formula,
                                     const TermRef &term);

/// The tensor or the memref that `op` fills.
mlir::Value outputOf(mlir::linalg::GenericOp op);

/// Computes apart a term that stands in the body of `op`, which then reads it. Gives the new op.
mlir::linalg::GenericOp moveOutOfBody(mlir::linalg::GenericOp op, const Formula &formula,
                                      const TermRef &term);

/// Replaces `op` by two, which part its iterations of `loop` at `point`. Gives the first.
mlir::linalg::GenericOp splitLoop(mlir::linalg::GenericOp op, unsigned loop, int64_t point);

/// The box of `source` that `indices` touch when variable `n` runs from 0 to below `extents[n]`,
/// and the map into it.
std::pair<mlir::Value, mlir::AffineMap> boxOf(mlir::ImplicitLocOpBuilder &builder,
                                              mlir::Value source, llvm::ArrayRef<Linear> indices,
                                              llvm::ArrayRef<int64_t> extents);

/// The op of an `Apply`, on scalars or vectors.
mlir::Value applyTerm(mlir::ImplicitLocOpBuilder &builder, const Term &term,
                      mlir::ValueRange operands);

} // namespace lockstep::intrinsics
