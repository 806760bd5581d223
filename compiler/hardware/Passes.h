// The passes of the hardware pipeline.
#pragma once

#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/TensorPasses.h"

namespace lockstep::hardware {

inline void registerHardwarePasses() {
  registerTensorPasses();
  registerStreamPasses();
}

} // namespace lockstep::hardware
