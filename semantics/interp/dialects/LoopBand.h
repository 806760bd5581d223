// Finds loops whose iterations cannot affect each other.
#pragma once

#include "semantics/interp/dialects/Dialects.h"
#include "semantics/interp/engine/Formula.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace lockstep::interp {

/// A load, store or extraction of one element.
struct ElementAccess {
  static std::optional<ElementAccess> of(mlir::Operation *op);

  mlir::Value memory, value;
  std::vector<Formula> indices; ///< Of the operands.
  mlir::ValueRange operands;
  bool stores = false;
};

/// A constant, plus multiples of counters and of values that are the same in all iterations.
struct LinearIndex {
  int64_t constant = 0;
  llvm::SmallMapVector<mlir::Value, int64_t, 4> terms;

  void add(const LinearIndex &other, int64_t factor);
};

/// Perfectly nested loops, around scalar arithmetic, element accesses and loops whose bounds are
/// the same in all iterations. In each memref that is written, each counter has a dimension to
/// itself that every access indexes alike. So if the memrefs do not overlap, which only a run can
/// tell, no two iterations touch the same element, and they may run in any order or side by side.
class LoopBand {
public:
  /// The band that starts at `loop`, unless there is none or loops further in make a better one.
  static std::optional<LoopBand> choose(mlir::Operation *loop);

  /// Whether the value may differ between iterations.
  bool varies(mlir::Value value) const { return varying.contains(value); }
  std::optional<LinearIndex> linearOf(mlir::Value value) const;
  std::optional<LinearIndex> linearOf(const Formula &formula, mlir::ValueRange operands) const;

  llvm::SmallVector<mlir::Operation *> loops; ///< Outermost first.
  llvm::SmallVector<mlir::Value> counters;
  llvm::SmallSetVector<mlir::Value, 4> read, written;

private:
  static std::optional<LoopBand> find(mlir::Operation *loop);
  static bool hasLongBand(mlir::Operation *loop);
  bool scan(mlir::Block &block);
  void noteIfLinear(mlir::Operation *op);
  bool isOutside(mlir::Value value) const;
  bool separates(mlir::Value counter, mlir::Value memory) const;

  llvm::DenseSet<mlir::Value> varying;
  llvm::DenseMap<mlir::Value, LinearIndex> linear;
  std::vector<ElementAccess> accesses;
};

} // namespace lockstep::interp
