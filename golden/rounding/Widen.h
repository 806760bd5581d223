// The same program in f64, where rounding is as good as gone.
#pragma once

#include "semantics/ir/Tensor.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// A copy with f64 for every float type, and the constants' values as they were. Null if the
/// program depends on its types, as the LLVM dialect or a call of `expf` does.
mlir::OwningOpRef<mlir::ModuleOp> widen(mlir::ModuleOp module);

/// Other tensors than those of floats stay as they are.
std::vector<Tensor> widen(llvm::ArrayRef<Tensor> tensors);

} // namespace lockstep
