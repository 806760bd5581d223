// The operands on which an implementation is tried, and what its meaning gives for them.
#pragma once

#include "compiler/intrinsics/calls/CallShapes.h"
#include "compiler/intrinsics/declarations/Declaration.h"
#include "golden/cases/Case.h"

namespace lockstep {

struct Sample {
  std::vector<Tensor> operands; ///< A scalar has rank 0.
  Tensor expected;
  /// An operand holds a negative zero, an infinity, a NaN, a subnormal or the largest float, or is
  /// all zeros.
  bool isSpecial = false;
};

/// `meaning` is the declaration's as a program. Samples on which it is undefined are left out, and
/// big operands get fewer. The most telling come first.
llvm::Expected<std::vector<Sample>> drawSamples(const intrinsics::Declaration &declaration,
                                                const intrinsics::CallShape &shape,
                                                const Case &meaning);

} // namespace lockstep
