// What CUDA C++ can be written for.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace lockstep::cuda {

/// Reports the first op of the kernels or of the entry that cannot be exported, and the first
/// launch that passes a GPU's limits.
mlir::LogicalResult checkPrintable(mlir::ModuleOp module);

/// ASCII letters, digits and single underscores, with a letter first.
std::string identifierOf(const llvm::Twine &name);

/// The static shared memory of a kernel.
int64_t sharedBytesOf(mlir::Operation *kernel);

} // namespace lockstep::cuda
