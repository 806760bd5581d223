// The step with which every target begins on a program that has TOSA ops.
#pragma once

#include "compiler/Target.h"

namespace lockstep {

bool isTosa(mlir::Operation *op);
/// Whether lowering `op` leaves floating arithmetic.
bool isTosaOnFloats(mlir::Operation *op);

/// None if `root` has no TOSA op.
std::optional<Step> tosaStep(mlir::Operation *root, llvm::StringRef phase);

} // namespace lockstep
