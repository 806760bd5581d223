// The `hls` path: a compiled folder's kernels, built into its SystemC model and run.
#pragma once

#include "sim/Runner.h"

namespace lockstep {

const Runner &systemcRunner();

} // namespace lockstep
