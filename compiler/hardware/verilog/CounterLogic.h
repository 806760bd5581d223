// Addresses and conditions that follow from the loop counters, in adders alone.
#pragma once

#include "compiler/hardware/verilog/Datapath.h"

namespace lockstep::hardware {

/// Fails for an `affine.apply` or a guard that reads anything but counters.
mlir::LogicalResult emitCounterLogic(mlir::Operation *op, Datapath &path);

/// An offset over a number that is known to divide it, in `cycle`, as 32 bits.
std::string dividedOffset(mlir::Value offset, int64_t divisor, int64_t cycle, Datapath &path);

} // namespace lockstep::hardware
