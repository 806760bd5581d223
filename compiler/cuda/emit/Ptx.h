// The LLVM route: from the kernels in the NVVM dialect to PTX.
#pragma once

#include "compiler/Target.h"
#include "compiler/cuda/Arch.h"
#include "compiler/intrinsics/declarations/Declaration.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/JSON.h"

namespace lockstep::cuda {

/// By the symbol that kernels call it by: an intrinsic whose implementation is IR.
using Implementations = std::map<std::string, const intrinsics::Declaration *>;

/// Writes the route's files, and gives their fields of the manifest.
llvm::Expected<llvm::json::Object> writePtx(mlir::gpu::GPUModuleOp kernels,
                                            const Implementations &implementations,
                                            const CompileOptions &options, const Arch &arch,
                                            llvm::StringRef folder);

} // namespace lockstep::cuda
