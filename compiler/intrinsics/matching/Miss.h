// Why an intrinsic does not fit an op.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>

namespace lockstep::intrinsics {

struct Miss {
  /// In the order in which they are checked.
  enum Stage : uint8_t { Op, Arithmetic, Loops, Indices, Edges, Parameters, Remainders, Target };

  Stage stage = Op;
  std::string difference, remedy;
  double likeness = 0; ///< Orders the misses of one stage.

  bool isNearerThan(const Miss &other) const {
    return std::tie(stage, likeness) > std::tie(other.stage, other.likeness);
  }
};

} // namespace lockstep::intrinsics
