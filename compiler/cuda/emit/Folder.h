// Writes the folder of the CUDA target. docs/cuda.md lists its files.
#pragma once

#include "compiler/Target.h"
#include "compiler/cuda/Arch.h"

namespace lockstep::cuda {

llvm::Error writeFolder(mlir::ModuleOp module, const CompileOptions &options, const Arch &arch,
                        llvm::StringRef folder);

} // namespace lockstep::cuda
