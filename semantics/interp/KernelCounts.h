// What the launches of a GPU kernel did to memory. docs/cuda.md defines each count.
#pragma once

#include <cstdint>
#include <string>

namespace lockstep {

struct KernelCounts {
  /// A request is one load or store of a warp.
  struct Global {
    int64_t requests = 0;
    int64_t transactions = 0;      ///< The 32-byte sectors that the requests touched.
    int64_t leastTransactions = 0; ///< Those that their distinct bytes would have filled.
    int64_t elements = 0;
  };

  std::string kernel;
  int64_t launches = 0;
  Global loads, stores;
  int64_t sharedRequests = 0;
  int64_t bankConflicts = 0; ///< The passes beyond the least that the requests took.
  int64_t multiplies = 0;

  /// How many products a globally loaded element is a factor of, on average.
  double usesPerLoad() const {
    return loads.elements ? 2 * static_cast<double>(multiplies) / loads.elements : 0;
  }
};

} // namespace lockstep
