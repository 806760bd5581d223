// What to report of a pass that did not let its pipeline finish.
#pragma once

#include "golden/judge/Evidence.h"

namespace lockstep {

/// What the step that stopped a user's pipeline did wrong, unless it only refused the program.
std::optional<BlameKind> faultOf(const Lowering &lowering);

/// Makes the step that stopped the evidence's lowering the path's finding.
void blameFailure(Report &report, BlameKind kind, PathReport &path, Evidence evidence);

/// The lowering's failure, in words that tell a refusal from a miscompile.
llvm::Error describeRefusal(const Lowering &lowering);

} // namespace lockstep
