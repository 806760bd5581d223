// Shrinks a case while `check` still finds the same thing in it.
#pragma once

#include "golden/Options.h"
#include "golden/report/Report.h"

namespace lockstep {

inline constexpr double defaultReduceSeconds = 300;

/// Writes the smallest case found within `budgetSeconds` to the output folder, which holds the best
/// one so far at any moment. The report is that of checking it, with exit code `Done` and a note on
/// the sizes. With no finding to keep, it fails as bad input.
Report reduceProgram(llvm::StringRef program, const Options &options,
                     double budgetSeconds = defaultReduceSeconds);

} // namespace lockstep
