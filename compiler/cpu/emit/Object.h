// From the LLVM dialect to machine code.
#pragma once

#include "compiler/cpu/Machine.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep::cpu {

/// The bytes of an object file that exports only the function `entry`, as `symbol`.
llvm::Expected<std::string> compileObject(mlir::ModuleOp module, llvm::StringRef entry,
                                          llvm::StringRef symbol, const Machine &machine);

} // namespace lockstep::cpu
