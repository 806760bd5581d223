// An FPGA board as the compiler sees it. docs/hardware.md describes the file.
#pragma once

#include "semantics/ir/Problem.h"

#include <array>

namespace lockstep {

struct Board {
  static constexpr int64_t format = 1;

  struct Resources {
    int64_t dsp = 0;
    int64_t bram = 0;
    int64_t uram = 0;
    std::array<int64_t, 2> dspInputBits{}; ///< The signed operands that one DSP block multiplies.
  };

  struct Memory {
    int64_t channels = 0;
    int64_t wordBits = 0;
    int64_t interval = 0;
    int64_t latency = 0;
    int64_t outstanding = 0;
  };

  struct Latency {
    int64_t add = 0;
    int64_t compare = 0;
    int64_t logic = 0;
    int64_t select = 0;
    int64_t shift = 0;
    int64_t multiply = 0;
    int64_t divide = 0; ///< For 32 bits. Other widths take their share.
    int64_t streamRead = 0;
    int64_t memoryRead = 0;
  };

  std::string name;
  int64_t clockMhz = 0;
  Resources resources;
  Memory memory;
  Latency latency;

  /// A built-in board by its name, or else a board file by its path.
  static llvm::Expected<Board> load(llvm::StringRef nameOrPath);

  int64_t onChipBits() const { return (resources.bram * 36 + resources.uram * 288) * 1024; }
};

} // namespace lockstep
