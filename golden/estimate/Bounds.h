// How far a design is from what its board could do.
#pragma once

#include "golden/Options.h"
#include "semantics/ir/dataflow/Timing.h"

namespace lockstep {

/// `dataflow::estimate`, with the clock and the bounds of the board and budget in `options`.
llvm::Expected<dataflow::Estimate>
estimateOnBoard(mlir::ModuleOp lowered, const CaseOptions &options, const Deadline &deadline);

} // namespace lockstep
