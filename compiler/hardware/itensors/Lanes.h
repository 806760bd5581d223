// A generic on one tile as operations on flat vectors, with a lane for each of its iterations.
#pragma once

#include "compiler/hardware/tiles/Nest.h"

namespace lockstep::hardware {

/// `vector` itself if it has that type already.
mlir::Value reshapeVector(mlir::OpBuilder &builder, mlir::Value vector, mlir::VectorType type);

/// The one-dimensional type with the same elements.
mlir::VectorType flatType(mlir::VectorType type);

/// The lanes of a flat vector at these positions.
mlir::Value pickLanes(mlir::ImplicitLocOpBuilder &builder, mlir::Value flat,
                      llvm::ArrayRef<int64_t> positions);

/// A scalar in each of `count` lanes. A vector stays as it is.
mlir::Value widenToLanes(mlir::ImplicitLocOpBuilder &builder, mlir::Value value, int64_t count);

/// The scalar op `op` on operands that are scalars or vectors of `count` lanes.
mlir::Operation *applyToLanes(mlir::ImplicitLocOpBuilder &builder, mlir::Operation &op,
                              mlir::ValueRange operands, int64_t count);

/// Folds a flat vector's rows of `rowLanes` into one, by a tree that combines halves.
mlir::Value combineRows(mlir::ImplicitLocOpBuilder &builder, mlir::Value terms, int64_t rowLanes,
                        llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> combine);

/// Replaces a generic whose tensor operands have become vectors. `nest` is from before they did.
mlir::LogicalResult spreadOverLanes(mlir::linalg::GenericOp generic, const Nest &nest);

} // namespace lockstep::hardware
