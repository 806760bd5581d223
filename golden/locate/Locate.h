// Finds the op at which two forms of a program begin to differ.
#pragma once

#include "golden/Form.h"
#include "golden/report/Report.h"

namespace lockstep {

/// `outcome` says that `after` gave other outputs than `before` on `inputs`. Adds to it the first
/// op of `after` whose value differs, or else the op that made the wrong output.
void locateDifference(const Form &before, const Form &after, llvm::ArrayRef<Tensor> inputs,
                      const InterpreterOptions &options, Outcome &outcome);

} // namespace lockstep
