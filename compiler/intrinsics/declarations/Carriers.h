// The types in which an implementation is handed its operands.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"
#include "semantics/ir/Problem.h"

namespace lockstep::intrinsics {

/// Checks the implementations of one file against their meanings, chooses types where there is
/// none, and fills in carriers, signatures and digests.
llvm::Error settleCarriers(llvm::ArrayRef<Declaration *> declarations);

} // namespace lockstep::intrinsics
