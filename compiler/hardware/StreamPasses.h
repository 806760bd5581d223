// The passes from streams down to the schedule. StreamPasses.td describes each.
#pragma once

#include "mlir/Pass/Pass.h"

namespace lockstep::hardware {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/hardware/StreamPasses.h.inc"

} // namespace lockstep::hardware
