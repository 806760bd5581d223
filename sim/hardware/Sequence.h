// Runs a folder whose layers share hardware: each step runs one of its parts on other tensors.
#pragma once

#include "sim/Runner.h"

namespace lockstep {

/// Whether the folder's manifest lists `parts`.
bool hasParts(llvm::StringRef folder);

/// `runner` loads the parts.
llvm::Expected<std::unique_ptr<Executable>>
loadSequence(const Runner &runner, llvm::StringRef folder, llvm::StringRef waveform,
             mlir::MLIRContext *context, const Deadline &deadline);

} // namespace lockstep
