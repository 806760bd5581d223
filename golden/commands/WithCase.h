// The frame that every command works in.
#pragma once

#include "golden/cases/Case.h"
#include "golden/report/Report.h"

namespace lockstep {

/// Loads `program` into a fresh context and hands it to `work`. Any failure ends up in the report.
Report withCase(llvm::StringRef program, const Options &options,
                llvm::function_ref<llvm::Error(Case &, Report &)> work);

} // namespace lockstep
