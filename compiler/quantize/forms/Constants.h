// Constants, read from a program and written into one.
#pragma once

#include "compiler/quantize/forms/Generics.h"
#include "compiler/quantize/numbers/Field.h"
#include "compiler/quantize/numbers/Integers.h"
#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::quantize {

/// Whether `value` is an `arith.constant` whose numbers are at hand.
bool isConstant(mlir::Value value);
/// Its numbers. Those of a splat are uniform.
Field constantOf(mlir::Value value);
/// The number that all its elements have, if `value` is such a constant.
std::optional<double> uniformOf(mlir::Value value);

/// The name of the weight that `value` is or is made from, or else of its layer.
std::string weightName(mlir::Value value);

/// A tensor of the field's shape. `type` holds its numbers, or is a float type.
Tensor tensorOf(const Field &field, mlir::Type type);

/// A constant that goes to the weights' file under `name`.
mlir::Value buildWeight(mlir::ImplicitLocOpBuilder &builder, const llvm::Twine &name, Tensor value);

/// A constant of `shape`. Unless it is tiny or uniform it is a weight, named after the builder's
/// layer.
mlir::Value buildShaped(mlir::ImplicitLocOpBuilder &builder, const Field &field,
                        llvm::ArrayRef<int64_t> shape, mlir::Type type);

/// A constant for the loops of a tensor of `rank`, with only the dimensions along which it varies.
/// Unless it is tiny it is a weight, named after the builder's layer and `role`.
Operand buildField(mlir::ImplicitLocOpBuilder &builder, const Field &field, size_t rank,
                   mlir::Type type, llvm::StringRef role);

/// The same for whole numbers, in the narrowest type. A uniform field needs no operand.
class IntegerField {
public:
  IntegerField(mlir::ImplicitLocOpBuilder &builder, const Field &field, size_t rank,
               llvm::StringRef role, llvm::SmallVectorImpl<Operand> &operands);
  /// Its element, among those of `operands`.
  Int in(mlir::ValueRange elements) const;

private:
  Int bounds;
  size_t position;
};

/// Lets weights of equal contents, such as those of a layer that is used twice, be stored once.
void shareEqualWeights(mlir::func::FuncOp function);

/// The values that do not depend on the arguments, and are not yet constants, where an op that
/// does depend on them takes them.
llvm::SmallVector<mlir::Value> computedConstants(mlir::func::FuncOp function);

/// A copy of the program that takes nothing and returns `values`, which are computed constants.
mlir::OwningOpRef<mlir::ModuleOp> programComputing(mlir::func::FuncOp function,
                                                   llvm::ArrayRef<mlir::Value> values);

void replaceWithConstant(mlir::Value value, Tensor contents);

} // namespace lockstep::quantize
