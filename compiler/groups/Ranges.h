// Affine expressions of variables that count from 0, simplified by what their ranges allow.
#pragma once

#include "compiler/intrinsics/formulas/Linear.h"

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Value.h"

namespace lockstep::groups {

using intrinsics::Interval;

/// It holds every value that the expression takes, and may hold more. Empty on overflow, and unless
/// the expression is purely affine. `variables` are the dimensions, then the symbols.
std::optional<Interval> rangeOf(mlir::AffineExpr expression, llvm::ArrayRef<Interval> variables,
                                unsigned dimensions);

/// A sum of multiples of atoms: dimensions, quotients and remainders.
struct Terms {
  llvm::SmallVector<std::pair<mlir::AffineExpr, int64_t>> multiples;
  int64_t constant = 0;

  void add(const Terms &other, int64_t factor = 1);
  mlir::AffineExpr toAffine(mlir::MLIRContext *context) const;
};

struct Ranges {
  mlir::MLIRContext *context;
  llvm::SmallVector<int64_t> extents; ///< By dimension.

  Interval of(mlir::AffineExpr expression) const;
  Terms termsOf(mlir::AffineExpr expression) const;
  /// How far the expression moves with each step of the dimension. Empty if that varies.
  std::optional<int64_t> strideOf(mlir::AffineExpr expression, unsigned dimension) const;
  mlir::AffineExpr simplify(mlir::AffineExpr expression) const {
    return termsOf(expression).toAffine(context);
  }

private:
  Terms divide(const Terms &dividend, int64_t divisor, bool givesRemainder) const;
  Terms rejoin(Terms terms) const;
};

/// The digits of `index`, the first of which is not cut off.
llvm::SmallVector<mlir::AffineExpr> digitsOf(mlir::AffineExpr index, llvm::ArrayRef<int64_t> bases);

/// How far `expression` moves when the dimension goes from 0 to 1 and the others are 0.
int64_t stepAlong(mlir::AffineExpr expression, unsigned dimension, unsigned dimensions);

} // namespace lockstep::groups
