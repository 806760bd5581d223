// How hard a perturbed run shakes each rounding.
#pragma once

#include <cstdint>

namespace lockstep {

struct Noise {
  /// Each rounding errs by up to this many times what it can in truth.
  double gain = 4;
  /// The error that a math function is allowed.
  double functionUlps = 4;
  uint64_t seed = 0;
};

} // namespace lockstep
