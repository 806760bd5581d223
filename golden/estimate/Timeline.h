// An estimate's run as a trace, in the JSON trace event format that Perfetto opens.
#pragma once

#include "semantics/ir/dataflow/Timing.h"

namespace lockstep {

/// `estimate` is that of `lowered`, with its clock. docs/estimating.md describes the file.
llvm::Error writeTimeline(mlir::ModuleOp lowered, const dataflow::Estimate &estimate,
                          llvm::StringRef path, const Deadline &deadline);

} // namespace lockstep
