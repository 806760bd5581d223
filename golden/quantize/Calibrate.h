// What the interpreter finds out about a float program before it is rewritten.
#pragma once

#include "compiler/quantize/static/Plan.h"
#include "golden/quantize/Samples.h"

namespace lockstep::quantize {

/// Replaces `values`, which do not depend on the arguments, with what they come to.
llvm::Error foldConstants(mlir::func::FuncOp function, llvm::ArrayRef<mlir::Value> values,
                          const InterpreterOptions &options);

/// Gives the plan its ranges. An 8-bit value's holds `percentile` of its elements at each end.
llvm::Error calibrate(const Case &source, llvm::ArrayRef<Inputs> samples, double percentile,
                      Plan &plan);

} // namespace lockstep::quantize
