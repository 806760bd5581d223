// The `hls` target: the schedule of the `rtl` target, written as C++ for Vitis HLS.
#pragma once

#include "compiler/Target.h"

namespace lockstep::hardware {

const Target &hlsTarget();

} // namespace lockstep::hardware
