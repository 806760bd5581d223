// How hard a perturbed run shakes each rounding.
#pragma once

#include "mlir/IR/Attributes.h"
#include "llvm/ADT/DenseSet.h"

namespace lockstep {

struct Noise {
  /// Each rounding errs by up to this many times what it can in truth.
  double gain = 4;
  /// The error that a math function is allowed.
  double functionUlps = 4;
  uint64_t seed = 0;
  /// Whether every other run also makes zero of each subnormal that an op takes or gives.
  bool flushes = false;
  /// Constants with these values count as rounded too.
  llvm::DenseSet<mlir::Attribute> constants;
};

} // namespace lockstep
