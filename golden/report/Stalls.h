// Where a design's time goes.
#pragma once

#include "semantics/ir/dataflow/Timing.h"

namespace lockstep {

/// The cycles in which the task waited, between its first and its last.
inline int64_t stalledCycles(const dataflow::TaskTiming &task) {
  return std::max<int64_t>(0, task.lastCycle + 1 - task.firstCycle - task.busyCycles);
}

/// The task that is busy longest, which no FIFO depth can make faster. Null if there is none.
inline const dataflow::TaskTiming *bottleneckOf(const dataflow::Estimate &estimate) {
  auto busiest = std::ranges::max_element(estimate.tasks, {}, &dataflow::TaskTiming::busyCycles);
  return busiest == estimate.tasks.end() ? nullptr : &*busiest;
}

} // namespace lockstep
