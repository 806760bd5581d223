// Copies a function's ops with every tensor at its largest shape. The real elements keep their
// indices, and the padding may hold anything.
#pragma once

#include "compiler/Passes.h"
#include "compiler/sizes/SizeTables.h"

namespace lockstep::sizes {

using Tables = llvm::SmallVector<Table>;

class Padder {
public:
  /// `block` has the padded arguments, and then the sizes.
  Padder(const RunTimeSizes &declared, mlir::ValueRange arguments, mlir::Block *block);

  mlir::LogicalResult copy(mlir::Operation *op);

  /// The real extents of one of the source's values.
  Tables shapeOf(mlir::Value old);
  /// The copy of one of the source's tensors, with zeros as its padding.
  mlir::Value zeroPadded(mlir::Value old);
  /// Makes each generic take the sizes that its body needs as operands, which hardware can stream.
  void passSizesAsOperands();

  SizeTables tables;

private:
  // Integers that depend on the sizes, in Padder.cpp.

  /// Null if it depends on data.
  Table tableOf(mlir::OpFoldResult old);
  /// As an index.
  mlir::Value valueOf(Table table);
  mlir::Value valueOf(mlir::OpFoldResult old);
  /// The table of a new op on indices.
  template <typename Op>
  Table compute(Table left, Table right) {
    return remember(Op::create(builder, valueOf(left), valueOf(right)), {left, right});
  }
  Table remember(mlir::Operation *fresh, llvm::ArrayRef<Table> operands);
  bool copyScalar(mlir::Operation *op);
  /// Gives the source's value its copy and its real extents.
  void define(mlir::Value old, mlir::Value fresh, llvm::ArrayRef<Table> shape);
  static mlir::RankedTensorType paddedType(mlir::Type old, llvm::ArrayRef<Table> shape);
  /// In a generic's body: whether each of these loops is below its real extent. Null for always.
  mlir::Value buildInside(mlir::OpBuilder &inner, llvm::ArrayRef<Table> extents);

  // PadGenerics.cpp.

  mlir::LogicalResult copyGeneric(mlir::linalg::GenericOp old);
  void dropIdleBroadcasts(mlir::linalg::GenericOp old, llvm::ArrayRef<Table> loops);
  void mask(mlir::linalg::GenericOp fresh, llvm::ArrayRef<Table> loops);

  // PadMoves.cpp.

  /// Empty if the op is none of those that only move elements.
  std::optional<mlir::LogicalResult> copyMove(mlir::Operation *op);
  mlir::LogicalResult copyReshape(mlir::Operation *op, llvm::ArrayRef<Table> shape);
  mlir::LogicalResult copySlice(mlir::tensor::ExtractSliceOp slice);
  mlir::LogicalResult copyInsert(mlir::tensor::InsertSliceOp insert);
  mlir::LogicalResult copyConcat(mlir::tensor::ConcatOp concat);
  mlir::LogicalResult copyPad(mlir::tensor::PadOp pad);
  bool keepsLayout(llvm::ArrayRef<Table> from, llvm::ArrayRef<Table> to);
  /// `around`, a tensor or a scalar of the copy, with the source's `part` at `offsets`.
  mlir::Value overlay(mlir::Value around, llvm::ArrayRef<Table> shape, mlir::Value part,
                      llvm::ArrayRef<mlir::Value> offsets);

  mlir::ImplicitLocOpBuilder builder;
  mlir::IRMapping copies;
  llvm::SmallVector<mlir::Value> sizeValues; ///< Each is cast from the element of a tensor.
  llvm::DenseMap<mlir::Value, Table> scalars;
  llvm::DenseMap<mlir::Value, Tables> shapes;
  llvm::DenseMap<Table, mlir::Value> values;
  llvm::DenseSet<mlir::Value> withZeros; ///< The source's tensors whose copies are zero-padded.
};

} // namespace lockstep::sizes
