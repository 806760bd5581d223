// Interprets a program on its way down, and finds the first step that changes what it computes.
#pragma once

#include "golden/judge/Lowering.h"
#include "golden/judge/Reference.h"

namespace lockstep {

struct StepFindings {
  std::vector<StepReport> steps;
  Outcome outcome;              ///< Of all comparisons together.
  std::optional<size_t> guilty; ///< The step that `outcome` is a finding about.
  Results accepted;             ///< Of the latest form that was interpreted and found right.
  Leeway leeway = Leeway::None; ///< What the steps since that form may have changed.
  std::string unchecked;        ///< Why the last form was not interpreted, if it was not.
};

/// Compares after every step that changed the IR while that is cheap. Otherwise it compares at the
/// ends of phases, and bisects a phase that went wrong.
llvm::Expected<StepFindings> checkSteps(const Case &source, Reference &reference,
                                        const Lowering &lowering, llvm::StringRef path,
                                        const Deadline &deadline);

} // namespace lockstep
