// Estimates a program's hardware at every combination of some options. docs/scale.md describes it.
#pragma once

#include "golden/batch/Batch.h"
#include "golden/report/Report.h"

namespace lockstep {

struct SweepOptions {
  /// Each an option's name, and its values with commas between them.
  std::vector<std::pair<std::string, std::string>> axes;
  BatchOptions batch;
};

Report sweepProgram(llvm::StringRef program, const SweepOptions &sweep, const Options &options);

} // namespace lockstep
