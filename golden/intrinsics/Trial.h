// Runs one implementation against its meaning, through a path's own pipeline and runner.
#pragma once

#include "golden/intrinsics/Samples.h"
#include "golden/report/Report.h"

namespace lockstep {

struct Trial {
  /// A finding, or `Skipped` or `Unavailable` with the reason why there was no trial.
  Outcome outcome;
  int64_t samples = 0;
  /// What shows the finding, unless the code crashed.
  std::optional<Sample> sample;
  Tensor actual;
  /// A line for each sample that differs on special values alone, the simplest first.
  std::vector<std::string> oddities;

  static llvm::Expected<Trial> run(const Case &source, const Target &target,
                                   const intrinsics::Declaration &declaration,
                                   const intrinsics::CallShape &shape);
};

/// Whether a difference in this element is one of special values, whatever the operands were: the
/// right value is infinite, NaN or subnormal, or only the sign of a zero differs.
bool isSpecialDifference(const Tensor &expected, const Tensor &actual, int64_t position);

} // namespace lockstep
