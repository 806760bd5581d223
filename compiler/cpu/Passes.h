// The passes of the CPU pipeline. Passes.td describes each.
#pragma once

#include "mlir/Pass/Pass.h"

namespace lockstep::cpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/cpu/Passes.h.inc"

} // namespace lockstep::cpu
