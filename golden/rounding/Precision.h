// What rounding does in one float type.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace lockstep {

/// Whether the type is a float or an array of floats.
inline bool isFloatLike(mlir::Type type) {
  return llvm::isa<mlir::FloatType>(mlir::getElementTypeOrSelf(type));
}

struct Precision {
  double unit = 0;     ///< The most relative error of one rounding.
  double integers = 0; ///< The type holds every integer up to this.
  double smallest = 0; ///< Covers the error of a result that underflows.
  double largest = 0;

  /// Of a float type or an array of them. Types wider than f64 count as f64.
  static Precision of(mlir::Type type);
};

/// Whether the op adds a constant so large that the sum is a whole number. That rounding is meant:
/// it is how fast code finds the nearest integer.
bool roundsOnPurpose(mlir::Operation *op);

/// The float type of least precision among the results of the module's ops; null if there is none.
mlir::FloatType coarsestFloatType(mlir::ModuleOp module);

} // namespace lockstep
