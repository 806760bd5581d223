// The folder that a CPU target writes.
#pragma once

#include "compiler/cpu/Machine.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep::cpu {

/// Writes the object, its header, a driver and the manifest. `module` is in the LLVM dialect.
llvm::Error writeFolder(mlir::ModuleOp module, llvm::StringRef entryName, llvm::StringRef target,
                        const Machine &machine, llvm::StringRef folder);

} // namespace lockstep::cpu
