// Static quantization: a program with no float in it.
#pragma once

#include "compiler/quantize/Rewritten.h"
#include "compiler/quantize/static/Plan.h"

namespace lockstep::quantize {

/// `function` is prepared and split, has no computed constants, and is not changed.
llvm::Expected<Rewritten> quantizeStatically(mlir::func::FuncOp function, const Scheme &scheme,
                                             const Plan &plan);

} // namespace lockstep::quantize
