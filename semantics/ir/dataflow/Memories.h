// External memory: which values stand for the same, and how much of it a kernel moves.
#pragma once

#include "mlir/IR/Value.h"

namespace lockstep::dataflow {

/// The argument, allocation or global that a tensor, memref or pointer shows, element for element
/// in row-major order. The search leaves a `dataflow.kernel`, but no function.
mlir::Value rootMemory(mlir::Value value);

/// Whether the op's result is its first operand under another type.
bool isAlias(mlir::Operation *op);

/// In elements. An access whose count is not known counts for the whole memory.
struct Traffic {
  int64_t read = 0;
  int64_t written = 0;
};

/// What the uses of a tensor, memref or pointer move, through aliases, kernels and calls.
Traffic trafficOf(mlir::Value memory);

} // namespace lockstep::dataflow
