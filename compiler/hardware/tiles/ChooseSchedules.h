// Chooses among equally fast schedules, by what the routes between tasks store and delay.
#pragma once

#include "compiler/hardware/itensors/Routes.h"
#include "compiler/hardware/tiles/Nest.h"

namespace lockstep::hardware {

/// The part of a schedule that decides its speed.
struct Factors {
  llvm::SmallVector<int64_t> unroll, interleave;
};

struct Candidates {
  mlir::linalg::GenericOp generic;
  int64_t cycles = 1;           ///< What its task takes.
  std::vector<Factors> factors; ///< At least one.
};

/// Whether a floating sum gives up its order only for a large gain, or for a small one too.
enum class Priority : uint8_t { OrderOfSums, Speed };

/// Attaches a schedule to each generic. They are in program order, and their attributes are valid.
void chooseSchedules(llvm::ArrayRef<Candidates> tasks, const MemoryLimits &memory,
                     Priority priority = Priority::OrderOfSums);

/// Whether a task takes or gives this operand through a FIFO.
bool isStreamed(mlir::Value operand);

} // namespace lockstep::hardware
