#include "sim/synthesis/Primitives.h"

#include "llvm/ADT/StringSwitch.h"

namespace lockstep {

std::optional<Primitive> Primitive::of(llvm::StringRef type) {
  auto memory = [](int64_t luts) { return Primitive{Kind::LutMemory, luts, ticksPerLevel}; };
  return llvm::StringSwitch<std::optional<Primitive>>(type)
      .StartsWith("LUT", Primitive{Kind::Lut, 1, ticksPerLevel})
      .Case("INV", Primitive{Kind::Inverter, 1, ticksPerLevel})
      .StartsWith("MUXF", Primitive{Kind::Multiplexer, 1, ticksPerLevel / 2})
      .StartsWith("CARRY", Primitive{Kind::Carry, 1, ticksPerLevel})
      .Case("DSP48E2", Primitive{Kind::Dsp, 1, 6 * ticksPerLevel})
      .StartsWith("FD", Primitive{Kind::FlipFlop})
      .Case("RAMB18E2", Primitive{Kind::Bram, 1, 4 * ticksPerLevel})
      .Case("RAMB36E2", Primitive{Kind::Bram, 2, 4 * ticksPerLevel})
      .Case("URAM288", Primitive{Kind::Uram, 1, 5 * ticksPerLevel})
      .StartsWith("SRL", memory(1))
      .Cases({"RAM32X1S", "RAM64X1S"}, memory(1))
      .Cases({"RAM32X1D", "RAM64X1D", "RAM128X1S"}, memory(2))
      .Cases({"RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"}, memory(4))
      .Cases({"RAM32M16", "RAM64M8", "RAM256X1D", "RAM512X1S", "RAM32X16DR8", "RAM64X8SW"},
             memory(8))
      .Default(std::nullopt);
}

} // namespace lockstep
