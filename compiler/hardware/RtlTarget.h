// The `rtl` target: linalg on tensors to SystemVerilog.
#pragma once

#include "compiler/Target.h"

namespace lockstep::hardware {

const Target &rtlTarget();

} // namespace lockstep::hardware
