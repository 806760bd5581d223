// The time that each layer took.
#pragma once

#include "golden/report/Report.h"

namespace lockstep {

/// Adds a table to the text and a list to the JSON, or a note on why the run has no profile.
void addProfile(const RunResult &result, Report &report);

} // namespace lockstep
