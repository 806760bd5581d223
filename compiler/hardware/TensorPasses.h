// The passes from linalg down to streams. TensorPasses.td describes each.
#pragma once

#include "mlir/Pass/Pass.h"

namespace lockstep::hardware {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/hardware/TensorPasses.h.inc"

} // namespace lockstep::hardware
