// SystemVerilog for the ops that only compute.
#pragma once

#include "compiler/hardware/verilog/Datapath.h"

namespace lockstep::hardware {

/// Drives the result of a scheduled op. Fails, with no message, if it is not one of these.
mlir::LogicalResult emitArithmetic(mlir::Operation *op, Datapath &path);

} // namespace lockstep::hardware
