// Whether this processor has the instructions that a folder's code was compiled for.
#pragma once

#include "semantics/ir/Manifest.h"

namespace lockstep::cpu {

/// For code that runs natively. Fails as `Unavailable` if the host says that it lacks a feature
/// that was chosen by name, or one that LLVM uses unasked.
llvm::Error checkHostFeatures(const Manifest &manifest);

/// For code that has stopped at an illegal instruction. Fails as `Unavailable` if the choice of
/// processor or features explains that.
llvm::Error explainIllegalInstruction(const Manifest &manifest, bool isEmulated);

} // namespace lockstep::cpu
