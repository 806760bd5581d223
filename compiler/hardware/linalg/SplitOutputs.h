// A task has one nest of loops for all its outputs, so outputs that need different ones are parted.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace lockstep::hardware {

/// Whether every output is indexed by the same plain loops.
bool outputsShareLoops(mlir::linalg::GenericOp generic);

/// If they are not, gives each result that is used a generic of its own, unless one output is
/// computed from another.
void splitOutputs(mlir::linalg::GenericOp generic);

} // namespace lockstep::hardware
