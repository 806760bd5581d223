// Indices and addresses as C++.
#pragma once

#include "compiler/cxx/Expression.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

namespace lockstep::cuda {

/// In `int` where that is enough, and otherwise in `int64_t`.
cxx::Expression indexText(mlir::affine::AffineApplyOp op, llvm::ArrayRef<cxx::Expression> operands);

/// How many elements lie between a memref's first and the one at `indices`.
cxx::Expression offsetText(mlir::MemRefType type, llvm::ArrayRef<cxx::Expression> indices);

} // namespace lockstep::cuda
