// Linear programs for COIN-OR CLP, and integer ones for CBC.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <limits>
#include <optional>
#include <vector>

namespace lockstep::hardware {

/// Minimizes the sum of each variable times its cost.
class LinearProgram {
public:
  static constexpr double unbounded = std::numeric_limits<double>::max();

  struct Term {
    int variable = 0;
    double factor = 1;
  };

  /// Each gives the variable's position in a solution.
  int addVariable(double cost, double least = 0, double most = unbounded);
  int addChoice(double cost); ///< Zero or one.
  void addCost(int variable, double cost) { costs[variable] += cost; }
  /// A variable has at most one term in a constraint.
  void require(double least, llvm::ArrayRef<Term> terms, double most = unbounded);

  /// Empty if there is no solution. Choices may come out as fractions.
  std::optional<std::vector<double>> solve() const;
  /// The best with whole choices that a bounded search finds, and no worse than `start`. Of that
  /// only the choices count. The bound is on work, so every machine gets the same answer.
  std::vector<double> search(std::vector<double> start) const;

private:
  struct Solver;

  std::vector<double> costs, leastValues, mostValues;
  std::vector<int> choices;
  std::vector<double> leastSums, mostSums;
  std::vector<int> termRows, termVariables;
  std::vector<double> termFactors;
};

} // namespace lockstep::hardware
