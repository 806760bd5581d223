// Writes a nest as loops over blocks and tiles.
#pragma once

#include "compiler/cpu/kernels/PackedWeights.h"
#include "compiler/cpu/kernels/Schedule.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::cpu {

/// Puts the kernel in the place of the group's ops. `product` stands in for the instruction, if the
/// nest has one.
void buildKernel(const Nest &nest, const Schedule &schedule, PackedWeights &packed,
                 mlir::func::FuncOp product);

} // namespace lockstep::cpu
