// How fast a generic's task can be, and what each speed costs.
#pragma once

#include "compiler/hardware/tiles/ChooseSchedules.h"

namespace lockstep::hardware {

struct Speed {
  int64_t lanes = 1; ///< Each does one iteration, or one call of an instruction.
  int64_t cycles = 1;

  bool operator==(const Speed &) const = default;
};

struct Choice : Speed {
  llvm::SmallVector<int64_t> unroll;
  std::vector<llvm::SmallVector<int64_t>> interleaves; ///< Equally fast.
};

struct Speeds {
  mlir::linalg::GenericOp generic;
  Resources lane;                  ///< With the DSPs that are charged.
  std::vector<Choice> choices;     ///< By rising lanes.
  llvm::SmallVector<Speed> speeds; ///< Each has more lanes than the one before, and is faster.
  bool pairsLanes = false;         ///< Whether two lanes take the DSP block of one.

  Resources costOf(int64_t lanes) const {
    Resources all = lane * lanes;
    all.dsp = pairsLanes ? llvm::divideCeilSigned(all.dsp, 2) : all.dsp;
    return all;
  }

  /// The fewest lanes that finish in `cycles`, or else the fastest.
  Speed speedFor(int64_t cycles) const {
    const auto *found = llvm::find_if(speeds, [&](Speed speed) { return speed.cycles <= cycles; });
    return found == speeds.end() ? speeds.back() : *found;
  }
};

/// Whether a task may hold back its first results, so as to be done sooner.
enum class Aim : uint8_t { Throughput, Latency };

/// `budget` is the most DSPs that it could get, and `lutShare` the LUTs for a lane of mostly logic.
mlir::FailureOr<Speeds> listSpeeds(mlir::linalg::GenericOp generic, const Board &board,
                                   int64_t budget, int64_t lutShare, Aim aim);

/// The unrollings that have this speed.
Candidates candidatesOf(const Speeds &node, Speed speed);

bool isFromTask(mlir::Value input);

} // namespace lockstep::hardware
