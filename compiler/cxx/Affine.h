// Affine expressions and conditions on loop counters, as C++.
#pragma once

#include "compiler/cxx/Expression.h"

#include "mlir/IR/IntegerSet.h"

namespace lockstep::cxx {

/// A nest of loops whose counters are `int`s that start at 0. A loop of one trip has no counter.
struct Counters {
  llvm::SmallVector<std::string> names;
  llvm::SmallVector<int64_t> trips;

  /// `expression` is purely affine, with a dimension for each loop.
  Expression valueOf(mlir::AffineExpr expression) const;
  /// The set is linear.
  Expression holds(mlir::IntegerSet set) const;
};

} // namespace lockstep::cxx
