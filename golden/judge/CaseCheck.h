// Holds one program's expected outputs, passes and paths to its source.
#pragma once

#include "golden/judge/Lowering.h"
#include "golden/report/Report.h"

namespace lockstep {

/// The user's own passes, of which the source has had the first `start`.
struct UserPasses {
  const Lowering *lowering = nullptr;
  size_t start = 0;
};

/// Findings go into the report. Fails only if the source cannot be run.
llvm::Error checkCase(Case &source, UserPasses passes, Report &report);

} // namespace lockstep
