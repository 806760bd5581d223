// Where an operand's elements come from, seen through the ops that only move them.
#pragma once

#include "compiler/groups/Ranges.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace lockstep::groups {

using Indices = llvm::SmallVector<mlir::AffineExpr>;

struct Access {
  /// A tensor, a memref with the plain layout, or the scalar that every element is. Null for an
  /// operand that is never read.
  mlir::Value source;
  mlir::Type element;
  mlir::AffineExpr offset; ///< In the source's elements, row-major.
  /// Unless one of these is negative. The element is then `filler`.
  Indices guards;
  mlir::TypedAttr filler;

  /// Reads through pads, slices, reshapes, fills, broadcasts and transposes. Empty for a memref
  /// whose place is known only at run time.
  static std::optional<Access> of(mlir::Value operand, Indices indices, const Ranges &loops);

  bool isInMemory() const { return source && llvm::isa<mlir::ShapedType>(source.getType()); }
  bool dependsOn(unsigned loop) const;
  /// With each loop replaced.
  Access at(llvm::ArrayRef<mlir::AffineExpr> loops) const;
  /// The most neighbours along the dimension, up to `most`, that one aligned load can fetch.
  int64_t lanesAlong(unsigned dimension, const Ranges &ranges, int64_t most) const;
};

/// The most bytes in one load or store, and what every buffer is aligned to.
inline constexpr int64_t widestAccess = 16;

mlir::AffineExpr offsetIn(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<mlir::AffineExpr> indices,
                          mlir::MLIRContext *context);

/// The op's loops at the point that has these indices of the operand. Empty unless every element of
/// the operand belongs to exactly one point.
std::optional<Indices> loopsAt(mlir::linalg::GenericOp op, mlir::OpOperand &operand,
                               llvm::ArrayRef<mlir::AffineExpr> indices);

Indices indicesOf(mlir::linalg::GenericOp op, mlir::OpOperand &operand,
                  llvm::ArrayRef<mlir::AffineExpr> loops);

/// Whether the op keeps the row-major order of a static tensor's elements.
bool isReshape(mlir::Operation *op);

/// Whether `Access::of` reads through the op.
bool onlyMoves(mlir::linalg::GenericOp op);

} // namespace lockstep::groups
