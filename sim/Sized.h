// Runs a folder that was compiled for the maxima of its run-time sizes on tensors of real sizes.
#pragma once

#include "sim/Runner.h"

namespace lockstep {

/// `padded` itself, if the folder's manifest has no sizes.
llvm::Expected<std::unique_ptr<Executable>> withRunTimeSizes(std::unique_ptr<Executable> padded,
                                                             llvm::StringRef folder);

} // namespace lockstep
