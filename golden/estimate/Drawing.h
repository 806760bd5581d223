// A design as the HTML report draws it: each kernel's graph and timeline, and the board.
#pragma once

#include "golden/Options.h"
#include "golden/report/Report.h"

namespace lockstep {

/// Adds to the report's drawings, if `options` ask for them. Its estimate is that of `lowered`.
llvm::Error drawDesign(mlir::ModuleOp lowered, const Options &options, const Deadline &deadline,
                       Report &report);

} // namespace lockstep
