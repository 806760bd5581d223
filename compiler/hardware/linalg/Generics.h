// Small builders for generics.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

using ElementBuilder = llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::ValueRange)>;

/// A parallel generic that fills a new tensor. With no `maps`, every input is read in place.
mlir::Value buildElementwise(mlir::OpBuilder &builder, mlir::Location location,
                             mlir::RankedTensorType type, mlir::ValueRange inputs,
                             ElementBuilder element, llvm::ArrayRef<mlir::AffineMap> maps = {});

mlir::Value buildCopy(mlir::OpBuilder &builder, mlir::Location location, mlir::Value tensor);

/// The indices of a generic's first `count` loops, from inside its body.
llvm::SmallVector<mlir::Value> buildIndices(mlir::OpBuilder &builder, mlir::Location location,
                                            int64_t count);

/// Whether `begin <= index < end`, where the index is known to lie from 0 below `extent`. Null if
/// that always holds.
mlir::Value buildInRange(mlir::OpBuilder &builder, mlir::Location location, mlir::Value index,
                         int64_t begin, int64_t end, int64_t extent);

/// `inside` where all conditions hold, else `outside`. Null conditions hold.
mlir::Value buildChoice(mlir::OpBuilder &builder, mlir::Location location,
                        llvm::ArrayRef<mlir::Value> conditions, mlir::Value inside,
                        mlir::Value outside);

/// The value of a pad with static, non-negative amounts and a constant value, or null.
mlir::TypedAttr constantPadding(mlir::tensor::PadOp pad);

} // namespace lockstep::hardware
