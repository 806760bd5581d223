// The parts of lowering to NVVM that upstream's conversions do not do, or do otherwise.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace lockstep::cuda {

/// Before those conversions.
void prepareArithmetic(mlir::gpu::GPUModuleOp kernels);

/// After them. It leaves casts to be reconciled.
void lowerTensorCores(mlir::gpu::GPUModuleOp kernels);

inline void replace(mlir::Operation *op, mlir::Value value) {
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

} // namespace lockstep::cuda
