// A user's pass pipeline as a list of steps.
#pragma once

#include "compiler/Target.h"

namespace lockstep {

/// Takes `mlir-opt` syntax and gives a step for each pass, nested as it was. Passes that are not
/// known to be exact are taken to reorder.
llvm::Expected<std::vector<Step>> splitPipeline(llvm::StringRef pipeline);

} // namespace lockstep
