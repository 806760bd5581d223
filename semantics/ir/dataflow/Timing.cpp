#include "semantics/ir/dataflow/Timing.h"

#include "semantics/ir/dataflow/Clock.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;

namespace lockstep::dataflow {

bool isScheduled(Operation *kernel) {
  return llvm::all_of(kernel->getRegion(0).front(), [](Operation &op) {
    auto task = dyn_cast<TaskOp>(op);
    if (!task)
      return isa<StreamOp, BufferOp, PortOp>(op) || !needsCycle(&op);
    PipelineOp pipeline = pipelineOf(task);
    return pipeline && pipeline.getInterval().has_value();
  });
}

llvm::Expected<Estimate> estimate(Operation *op, const Deadline &deadline) {
  auto kernel = cast<KernelOp>(op);
  if (!isScheduled(kernel))
    return makeProblem(ProblemKind::Unsupported,
                       "this kernel has no schedule; run 'lockstep-schedule-tasks' first", kernel);
  Clock clock(kernel);
  Clock::Outcome outcome = clock.run(deadline);
  if (outcome == Clock::Outcome::OutOfTime)
    return makeProblem(ProblemKind::Limit, "counting cycles passed the time limit", kernel);
  if (outcome == Clock::Outcome::Deadlocked)
    return makeProblem(ProblemKind::Deadlock, clock.describeDeadlock(), kernel);
  if (Value unread = clock.unreadChannel())
    return makeProblem(ProblemKind::Deadlock, "'" + channelName(unread) + "' is left unread",
                       unread.getDefiningOp());

  Estimate result{
      .cycles = clock.cycles(), .dsp = chargedDsp(kernel), .tasks = clock.taskTimings()};
  for (auto stream : kernel.getOps<StreamOp>())
    result.fifos.push_back({.name = stream.getName().str(),
                            .depth = stream.getType().getDepth(),
                            .bits = tokenBits(stream.getType().getTokenType()),
                            .highWater = clock.highWater(stream)});
  return result;
}

llvm::Expected<Estimate> estimate(ModuleOp module, const Deadline &deadline) {
  SmallVector<KernelOp> kernels;
  module.walk([&](KernelOp kernel) { kernels.push_back(kernel); });
  if (kernels.size() != 1)
    return makeProblem(
        ProblemKind::Unsupported,
        "an estimate needs one kernel, and this program has " + Twine(kernels.size()), module);
  return estimate(kernels.front().getOperation(), deadline);
}

} // namespace lockstep::dataflow
