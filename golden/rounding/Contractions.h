// Hands a program's float contractions and convolutions to OpenBLAS, in f64.
#pragma once

#include "golden/rounding/Noise.h"
#include "semantics/interp/Interpreter.h"

namespace lockstep {

/// Replaces each by a call of a function that it adds to `options`. With `noise`, that function
/// adds to each sum the error derived for it in docs/checking.md.
void offloadContractions(mlir::ModuleOp module, const std::optional<Noise> &noise,
                         InterpreterOptions &options);

} // namespace lockstep
