// Runs a bundle on another machine, through the user's own ssh. docs/devices.md describes it.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"

namespace lockstep::device {

/// Refuses anything but `ssh://[USER@]HOST[:PORT]`.
llvm::Error checkAddress(llvm::StringRef address);

/// Copies the folder there, runs it, brings its `result` back, and leaves nothing behind.
llvm::Error runBundle(llvm::StringRef address, llvm::StringRef folder, const Deadline &deadline);

} // namespace lockstep::device
