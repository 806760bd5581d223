// Makes a program round worse than it does, at random. docs/checking.md gives the rules.
#pragma once

#include "golden/rounding/Noise.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

enum class Rounding : uint8_t {
  None,
  Once,     ///< By a unit of the result.
  Constant, ///< Likewise, even where it came out whole.
  Sum,      ///< By a unit of the largest term, since another order could round that.
  Function, ///< By the error that math functions are allowed.
  Many,     ///< A reduction whose steps are not ops.
};

/// Adds an error to the result of every op that rounds. Types do not change, so overflow, underflow
/// and a sum that stalls still happen.
void addJitter(mlir::ModuleOp module, const Noise &noise);

/// Has each op that computes on floats take and give zero in place of a subnormal.
void addFlushing(mlir::ModuleOp module);

} // namespace lockstep
