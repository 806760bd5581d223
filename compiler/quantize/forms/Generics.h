// Builds generics, and tells what kind of work one does from its maps and its body.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace lockstep::quantize {

/// A tensor, and where each iteration reads it.
struct Operand {
  mlir::Value tensor;
  mlir::AffineMap map;

  /// Each element is read by the iteration of its own indices.
  static Operand inPlace(mlir::Value tensor);
};

using BodyBuilder = llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &, mlir::ValueRange)>;

/// A new tensor, whose elements have the type of what `body` gives.
mlir::Value buildMap(mlir::ImplicitLocOpBuilder &builder, llvm::ArrayRef<int64_t> shape,
                     llvm::ArrayRef<Operand> inputs, BodyBuilder body);

/// Loops that `output` lacks are reductions. The last argument of `body` is the output's element.
mlir::Value buildReduction(mlir::ImplicitLocOpBuilder &builder, llvm::ArrayRef<Operand> inputs,
                           Operand output, BodyBuilder body);

mlir::Value buildZeros(mlir::ImplicitLocOpBuilder &builder, llvm::ArrayRef<int64_t> shape,
                       mlir::Type element);

llvm::ArrayRef<int64_t> shapeOf(mlir::Value tensor);
bool isFloat(mlir::Value value);
/// Whether an operand or a result of `op`, or of an op inside it, holds floats.
bool touchesFloats(mlir::Operation *op);
/// The operands of `op`, and what its regions take from outside.
llvm::SmallVector<mlir::Value> valuesUsedBy(mlir::Operation *op);

/// Whether each result is a loop of its own, or 0.
bool isPlain(mlir::AffineMap map);
/// Whether `operand` has `shape`, and is read in place.
bool isInPlace(const Operand &operand, llvm::ArrayRef<int64_t> shape);
Operand operandOf(mlir::OpOperand *use);

/// The input that a generic only copies, transposes or broadcasts; or null.
mlir::OpOperand *movedOperand(mlir::Operation *op);

/// A generic that does one scalar op to each element, with `operands` in the order of that op's.
struct Elementwise {
  mlir::Operation *scalar;
  llvm::SmallVector<Operand> operands;

  static std::optional<Elementwise> match(mlir::Operation *op);
};

/// A generic with one output, whose body ends in `combiner(output, term)`.
struct Reduction {
  mlir::linalg::GenericOp op;
  mlir::Operation *combiner;
  mlir::Value term;

  static std::optional<Reduction> match(mlir::Operation *op);
  /// The input whose element `scalar` is, perhaps in another float type; or null.
  mlir::OpOperand *inputBehind(mlir::Value scalar) const;
  Operand output() const;
  /// How many terms each element of the output gets.
  int64_t termCount() const;
};

/// A sum of products of two inputs: a convolution, a matmul or any of their kin.
struct Contraction : Reduction {
  mlir::OpOperand *left, *right;

  static std::optional<Contraction> match(mlir::Operation *op);
};

/// Erases the ops of the body on which no result and no top-level effect depends.
void eraseUnusedOps(mlir::Block &body);

} // namespace lockstep::quantize
