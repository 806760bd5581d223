// Weights: tensors in external memory whose values the compiler knows, and may so lay out as it
// likes. One is a constant, or an argument of a part for which each call has a constant.
#pragma once

#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/Tensor.h"

namespace lockstep::hardware {

bool isExternalWeight(mlir::Value tensor);

/// The elements of a dense attribute or a resource. Empty if they are missing.
std::optional<Tensor> contentsOf(mlir::Attribute value, mlir::RankedTensorType type);
/// Empty unless the value is a constant tensor whose data is present.
std::optional<Tensor> contentsOfConstant(mlir::Value tensor);

/// New weights, each of which `derive` makes from the values of the old one. None if those are
/// missing.
llvm::SmallVector<mlir::Value>
deriveWeights(mlir::Value weight, llvm::function_ref<std::vector<Tensor>(const Tensor &)> derive);

/// Erases the weights that nothing reads, with their arguments.
void eraseUnusedWeights(mlir::ModuleOp module);

} // namespace lockstep::hardware
