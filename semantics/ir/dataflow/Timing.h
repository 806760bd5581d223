// What a schedule means in time, as docs/timing.md specifies it. No data is needed.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/Resources.h"
#include "semantics/ir/dataflow/Dataflow.h"

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace lockstep::dataflow {

/// Whether every task of the kernel, which may be a function, is a pipeline with a schedule.
bool isScheduled(mlir::Operation *kernel);

struct TaskTiming {
  std::string name;
  int64_t firstCycle = 0;     ///< The cycle of its first channel op.
  int64_t lastCycle = 0;      ///< The last cycle in which it advanced.
  int64_t busyCycles = 0;     ///< The cycles in which it advanced, from the first on.
  std::optional<int64_t> die; ///< Empty unless it has been placed on one.
  int64_t portCycles = 0;     ///< Those that its requests take of the busiest port.
  size_t kernel = 0;
};

struct FifoTiming {
  std::string name;
  int64_t depth = 0;     ///< Zero if it has not been sized.
  int64_t bits = 0;      ///< Of one token.
  int64_t highWater = 0; ///< The least depth at which its writer would have waited no longer.
  std::string storage;   ///< `lutram`, `bram` or `uram`; empty if none has been chosen.
  size_t kernel = 0;
};

/// What a kernel holds on chip, in bits.
struct StoredBits {
  int64_t fifos = 0;
  int64_t buffers = 0;
  int64_t carried = 0; ///< Accumulators, and all else that pipelines keep between iterations.
  int64_t constants = 0;

  int64_t activations() const { return fifos + buffers + carried; }
};

/// Work that runs on the host. Its time depends on data, and is no part of any count of cycles.
struct HostWork {
  std::string op; ///< The one that hardware cannot do.
  std::string location;
  size_t kernelsBefore = 0;
};

/// The fewest cycles that any design could take. Zero where nothing bounds them.
struct Bounds {
  int64_t compute = 0;   ///< If every DSP worked in every cycle.
  int64_t dsp = 0;       ///< How many those are.
  int64_t bandwidth = 0; ///< If each argument, result and external constant moved once.
};

/// Kernels run one after the other, and each is a design of its own. So cycles add up, while
/// resources and storage are those of the kernel that takes most. The resources of parts add up. A
/// kernel that runs again has its tasks and FIFOs listed for the first time alone.
struct Estimate {
  int64_t cycles = 0;
  int64_t dsp = 0; ///< The DSP blocks that the schedule charges.
  std::vector<TaskTiming> tasks;
  std::vector<FifoTiming> fifos;
  Resources resources;
  StoredBits stored;
  std::vector<int64_t> kernelCycles;
  /// For each argument of the entry, the elements that ports request over those that it has.
  std::vector<double> argumentReads;
  std::vector<HostWork> host;
  /// The cycle in which the first part of a result is handed to its port.
  std::optional<int64_t> firstResultCycle;
  /// These two need the board, so `estimate` leaves them at zero.
  int64_t clockMhz = 0;
  Bounds bounds;
};

/// Runs a scheduled kernel's clock. Fails as `Deadlock`, saying who waits on what.
llvm::Expected<Estimate> estimate(mlir::Operation *kernel, const Deadline &deadline = {});

/// The same for all kernels of a module that has had every step of the `rtl` target.
llvm::Expected<Estimate> estimate(mlir::ModuleOp module, const Deadline &deadline = {});

} // namespace lockstep::dataflow
