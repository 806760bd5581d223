// LLVM IR for a GPU as an object for the CPU, which calls hw/cuda/emulation for the GPU's own ops.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"

namespace lockstep::cuda {

/// A kernel then takes the list of its arguments. Fails as `Unavailable` on an op that the
/// emulation does not have.
llvm::Error compileForHost(llvm::StringRef source, llvm::StringRef object,
                           const Deadline &deadline);

} // namespace lockstep::cuda
