// Where a design's time goes.
#pragma once

#include "semantics/ir/dataflow/Timing.h"

namespace lockstep {

/// The cycles in which the task waited, between its first and its last.
inline int64_t stalledCycles(const dataflow::TaskTiming &task) {
  return std::max<int64_t>(0, task.lastCycle + 1 - task.firstCycle - task.busyCycles);
}

/// The task that is busy longest, or whose port is. No FIFO depth can make it faster. Null if there
/// is none.
inline const dataflow::TaskTiming *bottleneckOf(const dataflow::Estimate &estimate) {
  auto busiest = std::ranges::max_element(estimate.tasks, {}, [](const dataflow::TaskTiming &task) {
    return std::max(task.busyCycles, task.portCycles);
  });
  return busiest == estimate.tasks.end() ? nullptr : &*busiest;
}

/// From a start to the end of that run. The next cannot start sooner.
inline double latencySeconds(const dataflow::Estimate &estimate) {
  return static_cast<double>(estimate.cycles) / (1e6 * static_cast<double>(estimate.clockMhz));
}

inline double timesBound(const dataflow::Estimate &estimate, int64_t bound) {
  return static_cast<double>(estimate.cycles) / static_cast<double>(bound);
}

} // namespace lockstep
