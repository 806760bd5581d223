// How far each of a user's passes may change a program's results.
#pragma once

#include "golden/judge/Lowering.h"

namespace lockstep {

/// Refuses a `--pass-kind` that is not `NAME=KIND`. `place` is the file that it came from, if any.
llvm::Error validatePassKinds(llvm::ArrayRef<std::string> declarations, llvm::StringRef place);

/// Gives each step the kind that was declared for it, or else upstream's, or else that declared for
/// `*`, or else `Reorders`. Gives a note on each declaration that names no step.
std::vector<std::string> classifySteps(llvm::ArrayRef<std::string> declarations,
                                       Lowering &lowering);

/// As `--pass-kind` takes it, after the name.
std::string describeKind(const Step &step);

} // namespace lockstep
