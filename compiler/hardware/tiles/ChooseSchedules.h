// Chooses among equally fast schedules, by what the routes between tasks store and delay.
#pragma once

#include "compiler/hardware/itensors/Routes.h"
#include "compiler/hardware/tiles/CriticalPath.h"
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

/// Whether a floating sum gives up its order only for a large gain, or for a small one too; or
/// whether, beyond that, a shorter wait is worth much of the chip's memory.
enum class Priority : uint8_t { OrderOfSums, Speed, Latency };

/// A schedule for each task, and who then waits for whom.
struct Plan {
  std::vector<Schedule> schedules;
  CriticalPath path;
};

/// The generics are in program order, and their attributes are valid.
Plan chooseSchedules(llvm::ArrayRef<Candidates> tasks, const MemoryLimits &memory,
                     Priority priority = Priority::OrderOfSums);

/// Whether a task takes or gives this operand through a FIFO.
bool isStreamed(mlir::Value operand);

/// What such a tile of the operand counts for, in lanes of FIFOs and banks.
int64_t wiredLanes(mlir::Value operand, llvm::ArrayRef<int64_t> tile);

} // namespace lockstep::hardware
