// How long a graph of tasks takes when some have to wait for others, as the layers of a network do
// on a single input.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace lockstep::hardware {

struct CriticalPath {
  struct Wait {
    size_t task = 0; ///< An earlier one.
    double lag = 0;  ///< The share of its tokens that has to come before the first can be used.
  };
  struct Task {
    std::vector<Wait> waits;
    double lead = 1;          ///< The share of its work that comes before its first result.
    int64_t memoryCycles = 0; ///< What its slowest DMA takes.
  };
  std::vector<Task> tasks;

  /// For the cycles that each task takes alone. With a `blur`, times that are about that close
  /// count for more than the later of them, so that hurrying either shows as a gain.
  double length(llvm::ArrayRef<int64_t> cycles, double blur = 0) const;
};

} // namespace lockstep::hardware
