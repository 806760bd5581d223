// What a program does with each argument, as far as that limits its values and its shape.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <optional>

namespace lockstep {

/// A guess. Whether a set of inputs keeps the program defined is for the interpreter to say.
struct Role {
  std::optional<int64_t> below; ///< An index or a shift: from 0 to just below this.
  bool divisor = false;
  bool positive = false; ///< It reaches a logarithm, a root or a power's base.
  bool unit = false;     ///< It reaches a function that is defined only between -1 and 1.
};

Role roleOf(mlir::Value argument);

/// The extent that the loads, stores and slices of `array` need along `axis`, as far as constants
/// bound their indices. 0 if nothing is known.
int64_t extentReached(mlir::Value array, unsigned axis);

/// What that extent has to be a multiple of, to be reshaped.
int64_t extentFactor(mlir::Value array, unsigned axis);

} // namespace lockstep
