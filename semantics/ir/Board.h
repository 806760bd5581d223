// An FPGA board as the compiler sees it. docs/boards.md describes the file.
#pragma once

#include "semantics/ir/Problem.h"
#include "semantics/ir/Resources.h"

#include <array>
#include <vector>

namespace lockstep {

struct Board {
  /// Files of every earlier format still load.
  static constexpr int64_t format = 2;

  struct Resources : lockstep::Resources {
    std::array<int64_t, 2> dspInputBits{}; ///< The signed operands that one DSP block multiplies.
    int64_t lutramBits = 0;                ///< The most that may be stored in LUTs.
  };

  struct Memory {
    int64_t channels = 0;
    int64_t wordBits = 0;
    int64_t interval = 0;
    int64_t latency = 0;
    int64_t outstanding = 0;
    int64_t megabytesPerSecond = 0; ///< Of one channel.
    int64_t die = 0;                ///< Where the channels attach.
    std::string kind;               ///< What a link file calls a channel, such as `HBM`.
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

  /// The LUTs of a 32-bit integer operator.
  struct Luts {
    int64_t add = 0;
    int64_t compare = 0;
    int64_t logic = 0;
    int64_t select = 0;
    int64_t shift = 0;
    int64_t divide = 0;
  };

  struct FloatOperator {
    int64_t latency = 0;
    lockstep::Resources cost;
  };

  /// The operators of one floating format.
  struct Floats {
    FloatOperator add, multiply, divide, sqrt, compare, convert;
  };

  /// What a Vitis project needs. Either may be empty.
  struct Vitis {
    std::string platform;
    std::string host; ///< The path of the host's processor: `x86` or `aarch64`.
  };

  std::string name;
  int64_t clockMhz = 0;
  int64_t logicDepth = 0; ///< The most levels of logic between two registers, at that clock.
  Resources resources;
  std::vector<lockstep::Resources> dies; ///< At least one, in the order in which they adjoin.
  Memory memory;
  Latency latency;
  Luts luts;
  Floats f16, bf16, f32, f64;
  Vitis vitis;
  bool flushesSubnormals = false; ///< Whether its floating cores take and give zero in their place.

  /// A built-in board by its name, or else a board file by its path.
  static llvm::Expected<Board> load(llvm::StringRef nameOrPath);

  int64_t onChipBits() const { return (resources.bram * 36 + resources.uram * 288) * 1024; }
  /// The least cycles between two requests of this size on one channel.
  int64_t requestInterval(int64_t bytes) const;
};

} // namespace lockstep
