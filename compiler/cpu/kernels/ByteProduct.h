// Sums of products of bytes with constant weights, which an instruction adds several at a time.
#pragma once

#include "compiler/cpu/kernels/ConstantTable.h"
#include "compiler/intrinsics/declarations/LaneProducts.h"

namespace lockstep::cpu {

struct ByteProduct {
  unsigned values = 0, weights = 1; ///< Inputs.
  bool hasSignedValues = true, hasSignedWeights = true;
  /// The loop of terms along which the values lie closest. An instruction takes neighbours of it.
  unsigned termLoop = 0;

  /// Empty unless the root adds such products in 32 bits, with several columns of weights for each
  /// value. Either factor may have been widened to a signed 16 bits.
  static std::optional<ByteProduct> of(const Group &group);
  /// Whether `lockstep-make-kernels` gives the op to such an instruction, if the processor has one.
  static bool covers(mlir::linalg::GenericOp op);
};

} // namespace lockstep::cpu
