// Tensors that lie in memory in another order than their type's. Such a tensor is a transpose that
// kernels read through.
#pragma once

#include "compiler/cpu/Groups.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace lockstep::cpu {

/// A tensor's dimensions, from the outermost in memory.
using Order = llvm::SmallVector<int64_t>;
using ElementBuilder =
    llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &, mlir::ValueRange)>;

/// An elementwise op whose loops are the result's dimensions. `maps` are those of the inputs.
mlir::linalg::GenericOp createElementwise(mlir::ImplicitLocOpBuilder &builder,
                                          mlir::ValueRange inputs,
                                          llvm::ArrayRef<mlir::AffineMap> maps,
                                          llvm::ArrayRef<int64_t> shape, mlir::Type element,
                                          ElementBuilder body);

/// Its dimension N is the dimension `order[N]` of `tensor`.
mlir::Value transposed(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor,
                       llvm::ArrayRef<int64_t> order);

struct Copy {
  mlir::linalg::GenericOp op;
  mlir::Value view; ///< Its result in the original's shape.
};

/// A copy that lies in the order of what `tensor` is read from, but with `innermost` last if that
/// is given. `convert` may give its elements the type `element`.
Copy copyInOwnOrder(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor,
                    std::optional<int64_t> innermost = {}, mlir::Type element = {},
                    ElementBuilder convert = nullptr);

/// Pads at the high ends, with the value of any padding that it has, so that both are read as one.
mlir::Value extendedTo(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor,
                       llvm::ArrayRef<int64_t> shape);

/// Makes the op write its one result in that order.
void storeInOrder(mlir::linalg::GenericOp op, llvm::ArrayRef<int64_t> order);

} // namespace lockstep::cpu
