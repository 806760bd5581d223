// How the TOSA ops round.
#pragma once

#include "golden/rounding/Jitter.h"

namespace lockstep {

/// For a TOSA op with a float result.
Rounding roundingOfTosa(mlir::Operation *op);

/// How many terms each result of a TOSA op that rounds `Many` times has.
int64_t termsOfTosa(mlir::Operation *op);

/// Whether a tiny change in an operand can make a large one in the result.
bool jumpsInTosa(mlir::Operation *op);

/// Verifies all but the TOSA ops. These admit no f64 sums, though the interpreter has them.
mlir::LogicalResult verifyAroundTosa(mlir::ModuleOp module);

} // namespace lockstep
