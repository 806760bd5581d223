// What a user's folder has beyond what a check runs: an entry for DLPack, and a shared library.
#pragma once

#include "compiler/cpu/Machine.h"
#include "compiler/cpu/emit/CSources.h"

#include "llvm/IR/Function.h"

namespace lockstep::cpu {

/// Adds a function that checks its tensors, and then calls `entry`.
void exportDlpackEntry(llvm::Function &entry, const CInterface &interface);

/// Writes that function's header, and links the library if there is a C compiler. Names them in
/// `manifest`.
llvm::Error writeExports(const CInterface &interface, const Machine &machine,
                         llvm::StringRef folder, Manifest &manifest);

} // namespace lockstep::cpu
