// The passes of the hardware pipeline. Passes.td describes each.
#pragma once

#include "mlir/Pass/Pass.h"

namespace lockstep::hardware {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/hardware/Passes.h.inc"

} // namespace lockstep::hardware
