// What to quantize, and how finely. docs/quantizing.md describes each choice.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::quantize {

struct Scheme {
  bool isPerToken = false;
  int weightBits = 8;
  int64_t groupSize = 0;            ///< With 0 each channel is one group.
  std::vector<std::string> exclude; ///< Names or patterns of layers, as `half` has too.
  std::vector<std::string> half;

  bool excludes(mlir::Operation *op) const;
  bool halves(mlir::Operation *op) const;

  /// Refuses choices that make no sense, and patterns that match no layer of `function`.
  llvm::Error validate(mlir::func::FuncOp function) const;
};

/// The layer of an op. Where its location names none, `lineN`.
std::string layerName(mlir::Location location);

} // namespace lockstep::quantize
