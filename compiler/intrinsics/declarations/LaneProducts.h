// Built-in instructions that add a few products to each 32-bit lane of one register. Kernels call
// them, and block them as they see fit.
#pragma once

#include "compiler/intrinsics/Uses.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::intrinsics {

struct LaneProducts {
  llvm::StringLiteral family, target, feature;
  int64_t lanes, factorBits;
  /// LLVM's intrinsics for unsigned and for signed weights. One of 16 bits takes either, widened.
  std::array<llvm::StringLiteral, 2> instructions;
  bool mixesSigns; ///< Whether it takes one unsigned factor, and then a signed one.

  int64_t termsPerLane() const { return 32 / factorBits; }
  bool takesSignedValues(bool hasSignedWeights) const {
    return factorBits > 8 || hasSignedWeights != mixesSigns;
  }
  /// A file of declarations.
  std::string text() const;
};

/// The best come first.
llvm::ArrayRef<LaneProducts> allLaneProducts();
/// Null if there is no such family.
const LaneProducts *findLaneProducts(llvm::StringRef family);

/// The stand-in, which takes values, weights and sums, and the start of a record of its use by
/// `op`.
std::pair<mlir::func::FuncOp, Use> useLaneProducts(mlir::ModuleOp module, const LaneProducts &kind,
                                                   bool hasSignedWeights, mlir::Operation *op);

} // namespace lockstep::intrinsics
