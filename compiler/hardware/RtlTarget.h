// The `rtl` target: linalg on integer tensors to SystemVerilog.
#pragma once

#include "compiler/Target.h"

namespace lockstep::hardware {

const Target &rtlTarget();

} // namespace lockstep::hardware
