// Holds the LLVM intrinsics that an implementation calls against LLVM's own tables.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"
#include "semantics/ir/Problem.h"

namespace lockstep::intrinsics {

/// Checks each one's name, operands and result, and narrows the declaration's targets to theirs.
llvm::Error checkLlvmCalls(Declaration &declaration);

} // namespace lockstep::intrinsics
