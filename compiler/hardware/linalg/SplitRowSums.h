// Long floating sums whose terms arrive one row after the other.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

/// Whether the op is a reduction that reads each element of its inputs for one result alone.
bool reducesRows(mlir::linalg::LinalgOp op);

/// Whether `lockstep-split-row-sums` splits the op, once it is a generic.
bool isLongRowSum(mlir::Operation *op);

} // namespace lockstep::hardware
