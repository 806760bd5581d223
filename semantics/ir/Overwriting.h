// Flags that name a file to write are easily taken for switches, and then name a program. So such a
// file replaces only one of its own kind.
#pragma once

#include "semantics/ir/Problem.h"

namespace lockstep {

/// `remedy` ends the message.
llvm::Error checkReplacesJson(llvm::StringRef file, llvm::StringRef flag,
                              llvm::StringRef remedy = "name another file");

/// FST and VCD count as one kind.
llvm::Error checkReplacesWaveform(llvm::StringRef file);

} // namespace lockstep
