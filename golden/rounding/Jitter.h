// Makes a program round worse than it does, at random. docs/checking.md gives the rules.
#pragma once

#include "golden/rounding/Noise.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// Adds an error to the result of every op that rounds. Types do not change, so overflow, underflow
/// and a sum that stalls still happen.
void addJitter(mlir::ModuleOp module, const Noise &noise);

} // namespace lockstep
