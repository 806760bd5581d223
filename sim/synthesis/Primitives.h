// The parts of an UltraScale+ FPGA that Yosys maps to: what each takes, and how slow it is.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace lockstep {

/// Delays count sixteenths of a level, which is a LUT and the wire to the next.
inline constexpr int64_t ticksPerLevel = 16;

struct Primitive {
  enum class Kind : uint8_t {
    Lut,
    Inverter,    ///< Those of one signal share a LUT.
    Multiplexer, ///< Joins LUTs within their slice.
    Carry,
    Dsp,
    LutMemory, ///< Written at a clock's edge, and read through its address at once.
    FlipFlop,
    Bram,
    Uram,
  };

  Kind kind = Kind::Lut;
  int64_t size = 1;  ///< In LUTs, halves of a BRAM, or else pieces.
  int64_t ticks = 0; ///< To its outputs, from the inputs or the clock.

  /// Empty for a type that is none of these.
  static std::optional<Primitive> of(llvm::StringRef type);
};

} // namespace lockstep
