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

/// Any reshape is a collapse to one dimension and an expansion from it. Neither rank is 0.
mlir::Value buildReshape(mlir::OpBuilder &builder, mlir::Location location, mlir::Value tensor,
                         mlir::RankedTensorType type);

/// A slice with unit strides, or `tensor` itself if that is all of it.
mlir::Value buildSlice(mlir::OpBuilder &builder, mlir::Location location, mlir::Value tensor,
                       llvm::ArrayRef<int64_t> offsets, llvm::ArrayRef<int64_t> sizes);

/// Whether the slice has constant offsets, unit strides and at least one element.
bool isStaticBox(mlir::tensor::ExtractSliceOp slice);

/// Whether the user has given the op any part of a schedule.
bool hasSchedule(mlir::Operation *op);

/// Whether the map indexes each dimension of `shape` that is longer than 1 by a loop of its own.
bool isPlain(mlir::AffineMap map, llvm::ArrayRef<int64_t> shape);

bool isReshape(mlir::Operation *op);

/// Whether the op is a reshape or a constant pad, which a stream can follow without a task.
bool isView(mlir::Operation *op);

/// Whether nothing has been written to the tensor.
bool isEmptyTensor(mlir::Value tensor);

/// Whether the value is a constant that tasks keep in a ROM or in their logic.
bool isOnChipConstant(mlir::Value value);

/// A bare loop has to span its whole dimension, so a map reads the first `n` elements of a longer
/// one as `loop mod n`. These add and drop such remainders.
mlir::AffineMap withIdleRemainders(mlir::AffineMap map, llvm::ArrayRef<int64_t> extents,
                                   llvm::ArrayRef<int64_t> shape);
mlir::AffineMap withoutIdleRemainders(mlir::AffineMap map, llvm::ArrayRef<int64_t> extents);

/// Replaces a named op by its generic, with the same name and attributes of ours.
mlir::FailureOr<mlir::linalg::GenericOp> generalize(mlir::RewriterBase &rewriter,
                                                    mlir::linalg::LinalgOp op);

/// What `lockstep-legalize-generics` does to one generic, which it may replace.
mlir::FailureOr<mlir::linalg::GenericOp> legalizeGeneric(mlir::linalg::GenericOp generic);

} // namespace lockstep::hardware
