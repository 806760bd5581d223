// The folder that a CPU target writes.
#pragma once

#include "compiler/Target.h"
#include "compiler/cpu/Machine.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep::cpu {

/// Writes the object, its header, a driver and the manifest. `module` is in the LLVM dialect.
llvm::Error writeFolder(mlir::ModuleOp module, const CompileOptions &options,
                        const Machine &machine, llvm::StringRef folder);

} // namespace lockstep::cpu
