// Float tensors as weighted sums of integer ones. Biases, batch norms, residual adds and clamps
// pile up here for free, and are rounded once.
#pragma once

#include "compiler/quantize/forms/Constants.h"
#include "compiler/quantize/numbers/Grid.h"

#include <cmath>

namespace lockstep::quantize {

/// An integer tensor and what its elements stand for.
struct Stored {
  mlir::Value tensor;
  Grid grid;

  Int integers() const { return {tensor, grid.low, grid.high}; }
};

/// The sum of the terms and the offset, clamped.
struct Linear {
  struct Term {
    Int integers;
    mlir::AffineMap map;
    Field factor;
  };

  llvm::SmallVector<Term, 1> terms;
  Field offset = 0;
  double least = -INFINITY, most = INFINITY;

  static Linear of(Int integers, Field factor, Field offset = 0);
  static Linear of(const Stored &stored);

  bool isClamped() const { return least != -INFINITY || most != INFINITY; }
  /// The one term, if it is read in place in a tensor of `shape` and not clamped; or null.
  const Term *soleTerm(llvm::ArrayRef<int64_t> shape) const;
  /// What needs no rounding to lie on a grid.
  std::optional<Stored> asStored(llvm::ArrayRef<int64_t> shape) const;

  /// As the loops of a plain map see it.
  Linear through(mlir::AffineMap map) const;
  Linear clamped(double low, double high) const;
  /// Neither of these takes a clamped operand.
  Linear plus(const Linear &other) const;
  Linear times(const Field &factor) const;
};

/// Rounds to nearest and saturates, with integer multipliers and one shift. Each multiplier is
/// fine enough for a quarter of a step on any input. Null if that does not fit 64 bits.
mlir::Value requantize(mlir::ImplicitLocOpBuilder &builder, const Linear &linear,
                       llvm::ArrayRef<int64_t> shape, const Grid &grid);

} // namespace lockstep::quantize
