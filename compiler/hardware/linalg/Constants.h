// Moves the elements of constants about at compile time.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

/// The elements of a constant, even if a resource holds them. Null for any other value.
mlir::DenseElementsAttr elementsOf(mlir::Value value);

/// The elements at these row-major positions. A negative position gives `padding`.
mlir::DenseElementsAttr gatherElements(mlir::DenseElementsAttr source,
                                       llvm::ArrayRef<int64_t> positions, mlir::ShapedType type,
                                       mlir::Attribute padding = {});

/// If `op` reshapes, slices, pads or transposes a constant, its users get a constant instead.
void foldConstantMove(mlir::Operation *op);

/// That constant, or else the op's one result.
mlir::Value foldedMove(mlir::Operation *op);

/// If it slices a weight that its part is given, its users get a weight of their own instead.
void foldWeightSlice(mlir::tensor::ExtractSliceOp slice);

/// The scalar constant that every element of the tensor has, or null.
mlir::TypedAttr fillValue(mlir::Value tensor);

} // namespace lockstep::hardware
