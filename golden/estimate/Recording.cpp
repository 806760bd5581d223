#include "golden/estimate/Recording.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep {

llvm::Expected<Recording> Recording::of(Operation *kernel, int64_t start, int64_t cycles,
                                        int64_t mostSteps, const Deadline &deadline) {
  Recording recording;
  recording.start = start;
  recording.width = llvm::divideCeilSigned(cycles, mostSteps);
  recording.steps = llvm::divideCeilSigned(cycles, recording.width);
  Clock clock(kernel, start);
  clock.observe(recording);
  if (clock.run(deadline) != Clock::Outcome::Finished)
    return makeProblem(ProblemKind::Limit, "recording the timeline passed the time limit");
  recording.tasks = clock.taskTimings();
  return recording;
}

void Recording::stall(int task, int64_t first, int64_t end, Value channel, bool writes) {
  std::vector<int64_t> &waits = stalls[task][{channel, writes ? 1 : 0}];
  waits.resize(steps);
  for (int64_t step = stepOf(first); firstCycleOf(step) < end; ++step)
    waits[step] += std::min(end, firstCycleOf(step + 1)) - std::max(first, firstCycleOf(step));
}

void Recording::move(Value channel, int64_t cycle, bool isPush) {
  if (channel.getDefiningOp<PortOp>())
    return;
  std::vector<int64_t> &change = fillChanges[channel];
  change.resize(steps);
  change[stepOf(cycle)] += isPush ? 1 : -1;
}

Recording::Slice Recording::sliceOf(int task, int64_t step) const {
  Slice slice{"busy", firstCycleOf(step),
              std::min(firstCycleOf(step + 1), tasks[task].lastCycle + 1)};
  Cause longest;
  int64_t longestWait = 0;
  if (auto found = stalls.find(task); found != stalls.end())
    for (const auto &[cause, waits] : found->second) {
      slice.stalled += waits[step];
      if (waits[step] > longestWait)
        std::tie(longest, longestWait) = std::pair(cause, waits[step]);
    }
  if (2 * slice.stalled > slice.end - slice.first)
    slice.name = (Twine("waits to ") + (longest.second != 0 ? "write " : "read ") +
                  channelName(longest.first))
                     .str();
  return slice;
}

std::vector<Recording::Slice> Recording::slicesOf(int task) const {
  std::vector<Slice> slices;
  for (int64_t step = 0; step <= stepOf(tasks[task].lastCycle); ++step) {
    Slice slice = sliceOf(task, step);
    if (slices.empty() || slices.back().name != slice.name) {
      slices.push_back(slice);
      continue;
    }
    slices.back().end = slice.end;
    slices.back().stalled += slice.stalled;
  }
  return slices;
}

} // namespace lockstep
