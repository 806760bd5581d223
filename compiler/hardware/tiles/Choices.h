// Picks one option for each of many things, where both options and pairs of them have costs.
#pragma once

#include <cstddef>
#include <vector>

namespace lockstep::hardware {

struct ChoiceGraph {
  struct Edge {
    size_t first = 0;
    size_t second = 0;         ///< Greater than `first`.
    std::vector<double> costs; ///< Row-major, with a row for each option of `first`.
  };

  std::vector<std::vector<double>> costs; ///< By node and option.
  std::vector<Edge> edges;

  /// An option for each node. The sum of costs is the least if the graph is a chain, and near it
  /// otherwise. The method is sequential tree-reweighted message passing (Kolmogorov, 2006).
  std::vector<size_t> solve() const;
};

} // namespace lockstep::hardware
