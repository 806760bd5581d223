// Searches for a quicker schedule. docs/tuning.md describes it.
#pragma once

#include "golden/Options.h"
#include "golden/report/Report.h"

namespace lockstep {

struct TuneOptions {
  std::string target;
  std::string file = "schedule.mlir";
  std::optional<double> budget; ///< In seconds, for the search.
};

/// Writes the best schedule that it finds and that passes a check, or else one that chooses
/// nothing.
Report tuneProgram(llvm::StringRef program, const TuneOptions &tuning, const Options &options);

} // namespace lockstep
