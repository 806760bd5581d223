// SystemVerilog for floating ops: instances of the cells in hw/cells/floats.
#pragma once

#include "compiler/hardware/verilog/Datapath.h"

namespace lockstep::hardware {

/// Drives the result of a scheduled op for which `isFloatOperator` holds. Fails, with no message,
/// if it needs a cell and has no latency.
mlir::LogicalResult emitFloatOperator(mlir::Operation *op, llvm::ArrayRef<Signal> operands,
                                      Datapath &path);

} // namespace lockstep::hardware
