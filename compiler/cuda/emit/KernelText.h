// Kernels as CUDA C++. What C++ lacks is a call into hw/cuda/lockstep_cuda.h.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace lockstep::cuda {

struct KernelFiles {
  std::string header, source;
};

/// The module has passed `checkPrintable`.
KernelFiles printKernels(mlir::gpu::GPUModuleOp kernels);

} // namespace lockstep::cuda
