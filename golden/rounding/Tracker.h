// Builds a copy of a program in which each float has become the four f64 parts of a `Sum`.
#pragma once

#include "golden/rounding/Real.h"
#include "golden/rounding/Tracked.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"

namespace lockstep::rounding {

/// Whether the type is a float or an array of floats.
bool isTracked(mlir::Type type);

/// The parts of a tensor of floats that are known exactly.
llvm::SmallVector<Tensor, partsOfSum> splitIntoParts(const Tensor &tensor);

class Tracker {
public:
  /// Arguments and results split in place, each into its parts. The copy asserts that rounding
  /// changes no branch and no integer. Fails on an op that has no rule.
  static llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> track(mlir::ModuleOp source);

private:
  explicit Tracker(mlir::ModuleOp source) : builder(source.getLoc(), source.getContext()) {}

  // Structure: Tracker.cpp.
  llvm::Error trackOp(mlir::Operation *op);
  llvm::Error trackRegion(mlir::Region &from, mlir::Region &to);
  llvm::Error trackBody(mlir::Block &from, mlir::Block &to);
  llvm::Error trackLinalg(mlir::linalg::LinalgOp op);
  llvm::Error trackControl(mlir::Operation *op);
  llvm::Error trackMovement(mlir::Operation *op);
  llvm::SmallVector<mlir::Value> partsOf(mlir::ValueRange values) const;
  void bind(mlir::ValueRange originals, mlir::ValueRange copies);

  // Arithmetic: Arithmetic.cpp. Each is false if it has no rule for the op.
  bool trackConstant(mlir::arith::ConstantOp op);
  bool trackArithmetic(mlir::Operation *op);
  bool trackFunction(mlir::Operation *op);
  bool trackDecision(mlir::Operation *op);
  Sum<Real> sumOf(mlir::Value original);
  Bounded<Real> settled(mlir::Value original);
  Real applyTo(mlir::Operation *op, llvm::ArrayRef<Real> operands);
  void define(mlir::Operation *op, const Sum<Real> &result);

  mlir::ImplicitLocOpBuilder builder;
  /// What stands for each value of the source: a float's parts, or one copy of anything else.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, partsOfSum>> parts;
  /// For each comparison of floats, whether rounding leaves its answer alone.
  llvm::DenseMap<mlir::Value, Real> certainties;
};

/// The type with f64 in place of a float element.
mlir::Type widened(mlir::Type type);

} // namespace lockstep::rounding
