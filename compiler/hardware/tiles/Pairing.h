// Two narrow products that share a factor take one DSP block: the other factors stand side by side
// in one operand, and so do the products in the result.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

struct Pairing {
  mlir::arith::MulIOp product;
  unsigned productBits = 0;
  std::array<mlir::AffineMap, 2> maps; ///< Of the product's operands.

  /// Empty unless the generic's only multiply is of two widened elements, and is narrow enough.
  static std::optional<Pairing> of(mlir::linalg::GenericOp generic);
  /// The operand that is packed and the loop along which it is, for a tile of these sizes. Empty if
  /// no loop of even size changes one operand alone.
  std::optional<std::pair<unsigned, unsigned>> within(llvm::ArrayRef<int64_t> tile) const;
};

} // namespace lockstep::hardware
