// Counts what a program's GPU kernels do to memory, in the interpreter.
#pragma once

#include "golden/judge/Lowering.h"
#include "golden/report/Report.h"

namespace lockstep {

/// With `--gpu-counts`, interprets once more the last form that launches kernels of the gpu
/// dialect, or else the source.
void countGpuTraffic(const Case &source, const Lowering &lowering, llvm::ArrayRef<Tensor> inputs,
                     Report &report);

} // namespace lockstep
