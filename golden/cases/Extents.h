// Which dimensions of a program's values have to be equally long.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace lockstep {

using Dimension = std::pair<mlir::Value, unsigned>;

class ExtentClasses {
public:
  /// How to take an op whose meaning is not known.
  enum class Unknown : uint8_t {
    Separates, ///< It ties nothing together.
    Joins,     ///< Its dimensions that are equally long have to stay so.
  };

  ExtentClasses(mlir::ModuleOp module, Unknown unknown);

  /// The same for every dimension of one class.
  Dimension leader(Dimension dimension) const;
  /// The extent that a type or an assertion gives to this dimension's class, if any does.
  std::optional<int64_t> fixedExtent(Dimension dimension) const;

private:
  void joinValues(mlir::ValueRange left, mlir::ValueRange right);
  void joinEqual(mlir::Operation *op);
  void visitAssertion(mlir::Value condition);
  bool visit(mlir::Operation *op);

  llvm::EquivalenceClasses<Dimension> classes;
  llvm::DenseMap<Dimension, int64_t> asserted;
};

/// The dimensions of a ranked value; none for another.
llvm::SmallVector<Dimension> dimensionsOf(mlir::Value value);
/// Dynamic where its type leaves it open.
int64_t extentOf(Dimension dimension);
/// The op's operands and results, and the arguments of its blocks.
llvm::SmallVector<mlir::Value> valuesAround(mlir::Operation *op);

} // namespace lockstep
