// What a step did to a program's floats, besides moving ops around.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// Whether `after` has other float constants, or takes floats apart in a new place. If not, a
/// correct step left the program the same function of real numbers.
bool mayApproximate(mlir::ModuleOp before, mlir::ModuleOp after);

/// Whether `after` rounds to a coarse type in more places than `before`.
bool narrows(mlir::ModuleOp before, mlir::ModuleOp after);

} // namespace lockstep
