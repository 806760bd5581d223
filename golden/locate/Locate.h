// Finds the op at which two forms of a program begin to differ.
#pragma once

#include "golden/Form.h"
#include "golden/report/Report.h"

namespace lockstep {

/// `outcome` says that `after` gave other outputs than `before` on `inputs`. Adds to it the first
/// op of `after` whose value differs, or else the op that made the wrong output.
void locateDifference(const Form &before, const Form &after, llvm::ArrayRef<Tensor> inputs,
                      const InterpreterOptions &options, Outcome &outcome);

/// Names, with its place, the first op whose value is far from what it is in f64. Empty if there is
/// none.
std::string locateRounding(const Form &program, llvm::ArrayRef<Tensor> inputs,
                           const InterpreterOptions &options);

} // namespace lockstep
