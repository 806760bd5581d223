// Builds a kernel's loops and branches. Indices are affine expressions until an op needs them.
#pragma once

#include "compiler/groups/Ranges.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace lockstep::groups {

using Values = llvm::SmallVector<mlir::Value>;

class LoopBuilder {
public:
  /// It starts before `place`.
  LoopBuilder(mlir::Location location, mlir::Operation *place)
      : builder(location, place), ranges{location.getContext()}, lane(addVariable(nullptr, 1)) {}

  mlir::AffineExpr constant(int64_t value) const {
    return mlir::getAffineConstantExpr(value, ranges.context);
  }
  /// `value` is below `extent`, and not negative, wherever it is used.
  mlir::AffineExpr addVariable(mlir::Value value, int64_t extent);
  /// The same for an index.
  mlir::AffineExpr name(mlir::AffineExpr index, int64_t extent);
  /// Neither is negative.
  mlir::AffineExpr least(mlir::AffineExpr first, mlir::AffineExpr second);
  mlir::Value valueOf(mlir::AffineExpr index);

  /// Runs `body` where no bound is negative.
  void where(llvm::ArrayRef<mlir::AffineExpr> bounds, llvm::function_ref<void()> body);
  Values where(llvm::ArrayRef<mlir::AffineExpr> bounds, mlir::ValueRange otherwise,
               llvm::function_ref<Values()> body);
  Values choose(mlir::AffineExpr bound, mlir::TypeRange types, llvm::function_ref<Values()> body,
                llvm::function_ref<Values()> otherwise);
  /// A counter runs from 0 below `trips`.
  void loop(mlir::AffineExpr trips, llvm::function_ref<void(mlir::AffineExpr)> body);
  Values loop(mlir::AffineExpr trips, mlir::ValueRange starts,
              llvm::function_ref<Values(mlir::AffineExpr, mlir::ValueRange)> body,
              const mlir::NamedAttrList &attributes = {});

  /// Of a tensor or a memref. It is made before `frame`.
  mlir::Value bufferOf(mlir::Value source, bool isFlat);

  mlir::ImplicitLocOpBuilder builder;

protected:
  /// Null if no bound can be negative.
  mlir::Value holds(llvm::ArrayRef<mlir::AffineExpr> bounds);

  mlir::Operation *frame = nullptr; ///< The op that holds the kernel.
  Ranges ranges;

private:
  mlir::Value atomOf(mlir::AffineExpr atom);
  mlir::Value apply(mlir::AffineExpr index, bool isHoisted);

  Values variables;
  llvm::DenseMap<mlir::AffineExpr, mlir::Value> atoms;
  std::array<llvm::DenseMap<mlir::Value, mlir::Value>, 2> buffers; ///< Shaped, and flat.

public:
  /// The first variable. It counts a vector's lanes, and has no value of its own.
  const mlir::AffineExpr lane;
};

} // namespace lockstep::groups
