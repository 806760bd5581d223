// How far rounding can take a program's results from the truth, in any order of summation.
#pragma once

#include "semantics/interp/Interpreter.h"

namespace lockstep {

/// For each element of one output. Both are empty for integers, which rounding does not reach.
struct OutputBound {
  std::vector<double> value; ///< As computed in f64.
  std::vector<double> error; ///< No correct result is further from `value`. May be infinite or NaN.
};

/// Interprets a copy of `source` that carries error bounds beside its values. Fails, with the
/// reason, where an op has no rule or rounding could change a branch or an integer.
llvm::Expected<std::vector<OutputBound>> deriveBounds(mlir::ModuleOp source,
                                                      llvm::ArrayRef<Tensor> inputs,
                                                      const InterpreterOptions &options);

} // namespace lockstep
