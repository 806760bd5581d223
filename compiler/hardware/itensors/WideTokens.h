// Keeps the tokens of FIFOs within a width.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

/// Replaces each FIFO of wider vectors by several side by side. An element is never cut.
void splitWideTokens(dataflow::KernelOp kernel, int64_t maxBits);

} // namespace lockstep::hardware
