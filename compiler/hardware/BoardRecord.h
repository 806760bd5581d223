// What can be read back from the note that a form keeps of its board.
#pragma once

#include "mlir/IR/Operation.h"

#include <array>

namespace lockstep::hardware {

/// The signed operands that a DSP block multiplies, on the board that `op` was scheduled for.
std::array<int64_t, 2> recordedDspInputBits(mlir::Operation *op);

} // namespace lockstep::hardware
