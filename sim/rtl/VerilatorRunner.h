// The `rtl` path: a compiled folder's test bench, built and run by Verilator.
#pragma once

#include "sim/Runner.h"

namespace lockstep {

const Runner &verilatorRunner();

} // namespace lockstep
