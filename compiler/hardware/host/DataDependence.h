// Loops that hardware cannot run: its timing never depends on tensor values.
#pragma once

#include "mlir/IR/Operation.h"

namespace lockstep::hardware {

/// Whether the op is a loop whose trip count depends on data.
bool isDataDependentLoop(mlir::Operation *op);

} // namespace lockstep::hardware
