// What Vitis asks of HLS C++ and its connectivity files, checked on the text alone.
#pragma once

#include "semantics/ir/Problem.h"

namespace lockstep::hardware {

/// Reads a folder as `compile --target hls` writes it. The first broken rule is a problem of
/// `kind`, at its file and line.
llvm::Error checkVendorRules(llvm::StringRef folder, ProblemKind kind);

} // namespace lockstep::hardware
