#include "compiler/hardware/LinearProgram.h"

#include <coin/CbcModel.hpp>
#include <coin/CoinPackedMatrix.hpp>
#include <coin/OsiClpSolverInterface.hpp>

namespace lockstep::hardware {

static constexpr int mostNodes = 400;
static constexpr int mostIterations = 20'000;

struct LinearProgram::Solver : OsiClpSolverInterface {
  explicit Solver(const LinearProgram &program) {
    CoinPackedMatrix matrix(true, program.termRows.data(), program.termVariables.data(),
                            program.termFactors.data(),
                            static_cast<CoinBigIndex>(program.termFactors.size()));
    matrix.setDimensions(static_cast<int>(program.leastSums.size()),
                         static_cast<int>(program.costs.size()));
    messageHandler()->setLogLevel(0);
    loadProblem(matrix, program.leastValues.data(), program.mostValues.data(), program.costs.data(),
                program.leastSums.data(), program.mostSums.data());
  }

  /// Not `initialSolve`, which takes over the interrupt signal.
  std::optional<std::vector<double>> optimum() {
    resolve();
    if (!isProvenOptimal())
      return std::nullopt;
    return std::vector(getColSolution(), getColSolution() + getNumCols());
  }
};

int LinearProgram::addVariable(double cost, double least, double most) {
  costs.push_back(cost);
  leastValues.push_back(least);
  mostValues.push_back(most);
  return static_cast<int>(costs.size()) - 1;
}

int LinearProgram::addChoice(double cost) { return choices.emplace_back(addVariable(cost, 0, 1)); }

void LinearProgram::require(double least, llvm::ArrayRef<Term> terms, double most) {
  for (const Term &term : terms) {
    termRows.push_back(static_cast<int>(leastSums.size()));
    termVariables.push_back(term.variable);
    termFactors.push_back(term.factor);
  }
  leastSums.push_back(least);
  mostSums.push_back(most);
}

std::optional<std::vector<double>> LinearProgram::solve() const {
  if (termFactors.empty())
    return leastValues;
  try {
    return Solver(*this).optimum();
  } catch (const CoinError &) {
    return std::nullopt;
  }
}

std::vector<double> LinearProgram::search(std::vector<double> start) const {
  start.resize(costs.size());
  try {
    Solver fixed(*this);
    for (int choice : choices)
      fixed.setColBounds(choice, start[choice], start[choice]);
    std::optional<std::vector<double>> known = fixed.optimum();

    Solver solver(*this);
    solver.setInteger(choices.data(), static_cast<int>(choices.size()));
    if (!solver.optimum())
      return start;
    CbcModel model(solver);
    model.setLogLevel(0);
    model.solver()->messageHandler()->setLogLevel(0);
    model.setMaximumNodes(mostNodes);
    model.setMaximumNumberIterations(mostIterations);
    model.setNumberStrong(0);
    model.setNumberBeforeTrust(0);
    if (known)
      model.setBestSolution(known->data(), static_cast<int>(known->size()), fixed.getObjValue());
    model.branchAndBound();
    if (const double *best = model.bestSolution())
      return {best, best + costs.size()};
    return known.value_or(start);
  } catch (const CoinError &) {
    return start;
  }
}

} // namespace lockstep::hardware
