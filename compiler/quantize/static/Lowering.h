// The integer program as it grows, op by op, beside the float one.
#pragma once

#include "compiler/quantize/Rewritten.h"
#include "compiler/quantize/static/Linear.h"
#include "compiler/quantize/static/Plan.h"

namespace lockstep::quantize {

/// Keeps each float value as a `Linear`, and builds ops for it only when its integers are needed.
class Lowering {
public:
  Lowering(const Scheme &scheme, const Plan &plan, mlir::ImplicitLocOpBuilder builder)
      : scheme(scheme), plan(plan), builder(builder) {}

  const Scheme &scheme;
  const Plan &plan;
  mlir::ImplicitLocOpBuilder builder;
  mlir::IRMapping integers; ///< The values that were no floats to begin with.
  Rewritten result;

  void define(mlir::Value value, const Linear &linear);
  /// Notes that `tensor` holds `value` on a calibrated grid. It is null if it could not be built.
  Stored record(mlir::Value value, mlir::Value tensor, const Grid &grid);

  Linear linearOf(mlir::Value value);
  /// A form that can be added and scaled.
  Linear unclampedOf(mlir::Value value);
  /// As it lies, if that takes at most `mostBits`; otherwise on its wide grid of `bits`.
  Stored storedOf(mlir::Value value, unsigned mostBits, unsigned bits = wideBits);
  Stored narrowOf(mlir::Value value);
  Stored roundedTo(mlir::Value value, const Grid &grid);

  /// The one float on which the result of `map` depends, through elementwise ops; or null.
  mlir::Value originOf(const Elementwise &map, mlir::Value result) const;
  void setOrigin(mlir::Value value, mlir::Value origin) { origins[value] = origin; }
  /// A deferred value is the end of a chain that becomes one table, unless the chain goes on.
  void defer(mlir::Value value) { deferred.insert(value); }
  bool isDeferred(mlir::Value value) const { return deferred.contains(value); }

  /// Erases what the results do not need. Fails if they need a value that no grid can hold.
  llvm::Error finish();

private:
  void buildTable(mlir::Value value);

  llvm::DenseMap<mlir::Value, Linear> linears;
  llvm::DenseMap<mlir::Value, Stored> wides;
  llvm::DenseMap<mlir::Value, mlir::Value> origins;
  llvm::DenseSet<mlir::Value> deferred;
  /// Integer tensors that are meaningless, each with the float value that it was meant for.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> broken;
};

/// Each takes a float op of its kind, and defines its results.
llvm::Error lowerContraction(Lowering &lowering, const Contraction &contraction);
void lowerSum(Lowering &lowering, const Reduction &sum);
void lowerSelection(Lowering &lowering, mlir::Operation *op);
/// False if the op has no integer form, or is a selection.
bool lowerElementwise(Lowering &lowering, const Elementwise &map, mlir::Value result);

} // namespace lockstep::quantize
