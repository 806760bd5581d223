#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/instructions/Instruction.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Directives.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_SCHEDULETASKS
#include "compiler/hardware/StreamPasses.h.inc"

namespace {

/// `cycle[to] + iterations * interval >= cycle[from] + delay`.
struct Dependence {
  size_t from = 0;
  size_t to = 0;
  int64_t delay = 0;
  int64_t iterations = 0;
};

struct Body {
  SmallVector<Operation *> ops;
  SmallVector<int64_t> latencies;
  SmallVector<Dependence> dependences; ///< Ordered by the later of their two ops.
};

} // namespace

static LogicalResult findDependences(PipelineOp pipeline, Body &body) {
  DenseMap<Operation *, size_t> numbers;
  for (auto [number, op] : llvm::enumerate(body.ops))
    numbers[op] = number;
  DenseMap<Value, size_t> firstAccess;
  for (auto [number, op] : llvm::enumerate(body.ops)) {
    for (Value operand : op->getOperands()) {
      auto [value, iterations] = Origin::of(operand, pipeline);
      if (!value)
        return op->emitOpError("uses a carried value that no op computes");
      if (auto source = numbers.find(value.getDefiningOp()); source != numbers.end())
        body.dependences.push_back(
            {source->second, number, body.latencies[source->second], iterations});
    }
    auto access = ChannelAccess::of(op);
    if (!access)
      continue;
    auto [first, isFirst] = firstAccess.try_emplace(access->channel, number);
    if (!isFirst && !isa<MemRefType>(access->channel.getType()))
      return op->emitOpError("is a second op on its channel, which a pipeline cannot have");
    if (!isFirst)
      body.dependences.append({{first->second, number}, {number, first->second}});
  }
  return success();
}

/// The earliest cycles, or nothing if a recurrence is longer than the interval. Each op has an
/// operator of its own, so modulo scheduling is a longest-path problem.
static std::optional<SmallVector<int64_t>> earliestCycles(const Body &body, int64_t interval) {
  SmallVector<int64_t> cycles(body.ops.size(), 0);
  int64_t rounds = 2 + 2 * llvm::count_if(body.dependences, [](const Dependence &dependence) {
                         return dependence.from >= dependence.to;
                       });
  while (rounds-- > 0) {
    bool moved = false;
    for (const Dependence &dependence : body.dependences) {
      int64_t least = cycles[dependence.from] + dependence.delay - dependence.iterations * interval;
      moved = moved || least > cycles[dependence.to];
      cycles[dependence.to] = std::max(cycles[dependence.to], least);
    }
    if (!moved)
      return cycles;
  }
  return std::nullopt;
}

/// Wiring that fans a value out to lanes waits for its users, so that the narrow value is delayed.
static void delayWiring(const Body &body, int64_t interval, MutableArrayRef<int64_t> cycles) {
  SmallVector<SmallVector<const Dependence *, 2>> users(body.ops.size());
  for (const Dependence &dependence : body.dependences)
    users[dependence.from].push_back(&dependence);
  for (size_t number = body.ops.size(); number-- > 0;) {
    Operation *op = body.ops[number];
    if (!isWiring(op) || users[number].empty() ||
        laneCount(op->getResult(0).getType()) < laneCount(op->getOperand(0).getType()))
      continue;
    cycles[number] = INT64_MAX;
    for (const Dependence *use : users[number])
      cycles[number] = std::min(cycles[number], cycles[use->to] + use->iterations * interval);
  }
}

/// A pipeline holds back the results in flight until its next input comes, and the FIFOs around it
/// must then hold what those stand for. So a short task gets no overlap, where that costs next to
/// nothing beside the kernel's longest, or where its inputs take `pace` cycles to come anyway.
static int64_t relaxedInterval(PipelineOp pipeline, const Body &body, ArrayRef<int64_t> cycles,
                               int64_t longest, int64_t pace) {
  constexpr int64_t share = 256;
  int64_t firstRead = INT64_MAX;
  int64_t lastWrite = -1;
  for (auto [op, cycle] : llvm::zip(body.ops, cycles)) {
    firstRead = isa<StreamReadOp>(op) ? std::min(firstRead, cycle) : firstRead;
    lastWrite = isa<StreamWriteOp>(op) ? std::max(lastWrite, cycle) : lastWrite;
  }
  if (lastWrite <= firstRead)
    return 1;
  int64_t apart = lastWrite - firstRead + 1;
  // In a short run the last iterations would be late by more than the first ones gain.
  constexpr int64_t longRun = 1 << 14;
  if (longest >= longRun && 2 * apart * pipeline.getIterationCount() <= pace)
    return apart;
  return std::min(apart, longest / share / pipeline.getIterationCount());
}

/// Gates that take no cycle work in front of the next operator, which leaves room for two levels of
/// them. A longer row gets a register.
static int64_t limitChain(Operation *op, int64_t latency, DenseMap<Value, int64_t> &levels) {
  constexpr int64_t mostLevels = 2;
  if (latency != 0 || op->getNumResults() != 1)
    return latency;
  int64_t depth = 0;
  for (Value operand : op->getOperands())
    depth = std::max(depth, levels.lookup(operand));
  if (isa<arith::SelectOp>(op) && ++depth > mostLevels)
    return 1;
  levels[op->getResult(0)] = depth;
  return 0;
}

static int64_t dspOf(Operation *op, const Board &board, ValueRanges &ranges) {
  if (auto call = dyn_cast<InstructionOp>(op))
    return costOf(call).dsp;
  int64_t perLane = dspPerLane(op, board, ranges);
  return perLane == 0 ? 0 : perLane * laneCount(op->getResult(0).getType());
}

static LogicalResult schedule(TaskOp task, const Board &board, int64_t longest, int64_t pace) {
  PipelineOp pipeline = pipelineOf(task);
  if (!pipeline)
    return task.emitOpError("is not one pipeline; run 'lockstep-pipeline-loops' first");
  if (pipeline.getInterval())
    return success();
  if (failed(requireNone<vector::MultiDimReductionOp>(task, "lockstep-build-sum-trees")))
    return failure();
  ValueRanges ranges;
  Body body;
  DenseMap<Value, int64_t> levels;
  for (Operation &op : *pipeline.getBody()) {
    if (!needsCycle(&op))
      continue;
    std::optional<int64_t> latency = operatorLatency(&op, board, ranges);
    if (!latency)
      return op.emitError() << "hardware has no '" << op.getName() << "' of this form";
    body.ops.push_back(&op);
    body.latencies.push_back(limitChain(&op, *latency, levels));
  }
  if (failed(findDependences(pipeline, body)))
    return failure();

  Builder builder(task.getContext());
  auto wanted = dyn_cast_if_present<IntegerAttr>(directiveOf(pipeline, pipelineDirective));
  int64_t least = wanted ? std::clamp<int64_t>(wanted.getValue().getSExtValue(), 1, 1 << 16) : 1;
  if (auto cycles = earliestCycles(body, 1 + llvm::sum_of(body.latencies)))
    least = std::max(least, relaxedInterval(pipeline, body, *cycles, longest, pace));
  for (int64_t interval = least; interval <= least + llvm::sum_of(body.latencies); ++interval) {
    auto cycles = earliestCycles(body, interval);
    if (!cycles)
      continue;
    delayWiring(body, interval, *cycles);
    pipeline.setInterval(interval);
    if (wanted)
      setDirective(pipeline, pipelineDirective, builder.getI64IntegerAttr(interval));
    for (auto [op, cycle, latency] : llvm::zip(body.ops, *cycles, body.latencies)) {
      op->setAttr(cycleAttribute, builder.getI64IntegerAttr(cycle));
      op->setAttr(latencyAttribute, builder.getI64IntegerAttr(latency));
      if (int64_t dsp = dspOf(op, board, ranges))
        op->setAttr(dspAttribute, builder.getI64IntegerAttr(dsp));
    }
    return success();
  }
  return task.emitOpError("has ops on one buffer that depend on each other");
}

static LogicalResult scheduleKernel(KernelOp kernel, const Board &board) {
  int64_t longest = 1;
  for (PipelineOp pipeline : collect<PipelineOp>(kernel))
    longest = std::max(longest, pipeline.getIterationCount());
  // By FIFO, the fewest cycles in which all its tokens can come. Writers stand before readers.
  DenseMap<Value, int64_t> paces;
  return forEach<TaskOp>(kernel, [&](TaskOp task) {
    int64_t pace = 0;
    task.walk([&](StreamReadOp read) { pace = std::max(pace, paces.lookup(read->getOperand(0))); });
    if (failed(schedule(task, board, longest, pace)))
      return failure();
    PipelineOp pipeline = pipelineOf(task);
    pace = std::max(pace, pipeline.getIterationCount() *
                              static_cast<int64_t>(pipeline.getInterval().value_or(1)));
    task.walk([&](StreamWriteOp write) { paces[write->getOperand(1)] = pace; });
    return success();
  });
}

namespace {

struct ScheduleTasks : impl::ScheduleTasksBase<ScheduleTasks> {
  using ScheduleTasksBase::ScheduleTasksBase;

  void runOnOperation() override {
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    if (failed(chosen) || failed(forEach<KernelOp>(getOperation(), [&](KernelOp kernel) {
          return scheduleKernel(kernel, *chosen);
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
