// Rounds a contraction's weights, and multiplies integers by them.
#pragma once

#include "compiler/quantize/Scheme.h"
#include "compiler/quantize/forms/Constants.h"

namespace lockstep::quantize {

/// The operand that can have a scale per channel, or null. The other is the activation.
mlir::OpOperand *weightOf(const Contraction &contraction);
mlir::OpOperand *activationOf(const Contraction &contraction);

/// Refuses a weight that is NaN or infinite.
llvm::Error checkWeight(const Contraction &contraction);

/// The fields are indexed as `sums` is.
struct WeightedSums {
  Int sums; ///< In the contraction's shape, then a dimension of groups if there are several.
  bool isGrouped = false;
  Field scales;     ///< What a weight of 1 stands for.
  Field codeSums;   ///< What `sums` would be for activations of 1.
  double error = 0; ///< Of the rounded weights, relative.
};

/// Groups run along the longest reduction that both operands have as a dimension. The last one may
/// be short.
WeightedSums multiplyByWeight(mlir::ImplicitLocOpBuilder &builder, const Contraction &contraction,
                              Int activation, int bits, int64_t groupSize);

/// Sums the products of two integer operands, each less its zero point, into a new tensor.
Int buildProducts(mlir::ImplicitLocOpBuilder &builder, std::array<Operand, 2> operands,
                  std::array<int64_t, 2> zeroPoints, llvm::ArrayRef<int64_t> shape,
                  mlir::AffineMap map, int64_t magnitude);

/// Where a tensor of `rank`, less its last dimension of groups, is indexed by all its loops.
mlir::AffineMap withoutGroups(mlir::MLIRContext *context, size_t rank);

/// Such as `int8` or `int4/64`.
std::string describeWeights(int bits, int64_t groupSize, bool isGrouped);

} // namespace lockstep::quantize
