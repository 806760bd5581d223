// What a schedule means in time, as docs/timing.md specifies it. No data is needed.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/dataflow/Dataflow.h"

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace lockstep::dataflow {

/// Whether every task of the kernel is a pipeline with a schedule.
bool isScheduled(KernelOp kernel);

struct TaskTiming {
  std::string name;
  int64_t firstCycle = 0; ///< The cycle of its first channel op.
  int64_t lastCycle = 0;  ///< The last cycle in which it advanced.
  int64_t busyCycles = 0; ///< The cycles in which it advanced, from the first on.
};

struct FifoTiming {
  std::string name;
  int64_t depth = 0;     ///< Zero if it has not been sized.
  int64_t bits = 0;      ///< Of one token.
  int64_t highWater = 0; ///< The least depth at which its writer would have waited no longer.
};

struct Estimate {
  int64_t cycles = 0;
  int64_t dsp = 0; ///< The DSP blocks that the schedule charges.
  std::vector<TaskTiming> tasks;
  std::vector<FifoTiming> fifos;
};

/// Runs a scheduled kernel's clock. Fails as `Deadlock`, saying who waits on what.
llvm::Expected<Estimate> estimate(KernelOp kernel, const Deadline &deadline = {});

/// The same for the one kernel of a module that has had every step of the `rtl` target.
llvm::Expected<Estimate> estimate(mlir::ModuleOp module, const Deadline &deadline = {});

} // namespace lockstep::dataflow
