// The cells of hw/cells around a kernel's memories, as Yosys maps them.
#pragma once

#include "compiler/hardware/resources/Storage.h"

namespace lockstep::hardware {

/// A counter that wraps round after this many values.
Resources counterCost(int64_t values);

/// All of a FIFO, buffer, ROM or port but what `OnChipMemory::units` counts.
Resources logicAround(const OnChipMemory &memory, dataflow::Storage kind);

/// The control block without its base addresses, which count with their ports.
inline constexpr Resources controlCost{.lut = 40, .ff = 45};

} // namespace lockstep::hardware
