// Dynamic quantization: weights are multiplied in integers, and all else stays float.
#pragma once

#include "compiler/quantize/Rewritten.h"

namespace lockstep::quantize {

/// `function` is prepared, its weights are constants, and it is not changed.
llvm::Expected<Rewritten> quantizePerToken(mlir::func::FuncOp function, const Scheme &scheme);

} // namespace lockstep::quantize
