// Which die each task goes to.
#pragma once

#include "semantics/ir/Resources.h"

#include <optional>
#include <vector>

namespace lockstep::hardware {

struct PlacementProblem {
  struct Task {
    Resources needs;
    int64_t memoryWires = 0;
  };
  struct Link {
    size_t from = 0;
    size_t to = 0;
    int64_t wires = 0;
  };

  std::vector<Resources> dies; ///< In a row: a wire from the first to the third crosses twice.
  size_t memoryDie = 0;
  std::vector<Task> tasks; ///< Neighbours in the graph are best kept near each other here.
  std::vector<Link> links;
};

/// No die is overfull. Where that cannot be had otherwise, the largest tasks get no die, and take
/// their share of each.
std::vector<std::optional<size_t>> placeOnDies(PlacementProblem problem);

} // namespace lockstep::hardware
