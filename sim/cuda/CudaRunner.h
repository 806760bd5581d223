// Runs a CUDA folder: on a GPU if there is one and a toolkit, and otherwise emulated on the CPU.
#pragma once

#include "sim/Runner.h"

namespace lockstep::cuda {

const Runner &cudaRunner();

/// Whether that runner would use a GPU.
bool runsOnDevice();

} // namespace lockstep::cuda
