#include "semantics/ir/dataflow/Timing.h"

#include "semantics/ir/dataflow/Clock.h"
#include "semantics/ir/dataflow/Directives.h"
#include "semantics/ir/dataflow/Host.h"
#include "semantics/ir/dataflow/Memories.h"
#include "semantics/ir/dataflow/Parts.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace lockstep::dataflow {

bool isScheduled(Operation *kernel) {
  return llvm::all_of(kernel->getRegion(0).front(), [](Operation &op) {
    std::optional<Process> task = Process::of(&op);
    if (!task)
      return isa<StreamOp, BufferOp, PortOp>(op) || !needsCycle(&op);
    PipelineOp pipeline = pipelineOf(*task->body);
    return pipeline && pipeline.getInterval().has_value();
  });
}

static StoredBits storedBits(Operation *kernel) {
  StoredBits stored;
  for (Operation &op : kernel->getRegion(0).front()) {
    if (auto fifo = dyn_cast<StreamOp>(op))
      stored.fifos += fifo.getType().getDepth() * tokenBits(fifo.getType().getTokenType());
    else if (auto buffer = dyn_cast<BufferOp>(op))
      stored.buffers += buffer.getStoredBits();
    else if (auto table = dyn_cast<memref::GetGlobalOp>(op))
      stored.constants += tokenBits(table.getType());
  }
  for (const Process &task : processesOf(kernel)) {
    for (Value carried : pipelineOf(*task.body).getCarried())
      stored.carried += tokenBits(carried.getType());
    task.body->walk(
        [&](memref::GetGlobalOp table) { stored.constants += tokenBits(table.getType()); });
  }
  return stored;
}

static Resources recordedResources(Operation *kernel) {
  Resources resources = Resources::of(kernel->getAttrOfType<DictionaryAttr>(resourcesAttribute));
  resources.dsp = 0;
  for (const Process &task : processesOf(kernel))
    resources.dsp += chargedDsp(task.body->getParentOp());
  return resources;
}

static bool writesResult(PortOp port) {
  Value memory = rootMemory(port.getMemory());
  Operation *end = port->getParentOp()->getBlock()->getTerminator();
  return PortTraits::of(port).writes &&
         llvm::is_contained(llvm::map_range(end->getOperands(), rootMemory), memory);
}

namespace {

/// In cycles from a kernel's start. They are the same each time that it runs.
struct Launch {
  int64_t cycles = 0;
  std::optional<int64_t> firstResult;
};

} // namespace

/// A kernel is started in the cycle in which the one before is first seen to be done.
static int64_t nextStart(const Estimate &result) {
  return result.kernelCycles.empty() ? 0 : result.cycles + 1;
}

static void addLaunch(const Launch &launch, Estimate &result) {
  int64_t start = nextStart(result);
  result.cycles = start + launch.cycles;
  result.kernelCycles.push_back(launch.cycles);
  if (launch.firstResult && !result.firstResultCycle)
    result.firstResultCycle = start + *launch.firstResult;
}

/// Runs the kernel after those that `result` has so far.
static llvm::Error addKernel(Operation *kernel, const Deadline &deadline, Estimate &result,
                             Launch &launch) {
  if (!isScheduled(kernel))
    return makeProblem(ProblemKind::Unsupported,
                       "this kernel has no schedule; run 'lockstep-schedule-tasks' first", kernel);
  int64_t start = nextStart(result);
  Clock clock(kernel, start);
  Clock::Outcome outcome = clock.run(deadline);
  if (outcome == Clock::Outcome::OutOfTime)
    return makeProblem(ProblemKind::Limit, "counting cycles passed the time limit", kernel);
  if (outcome == Clock::Outcome::Deadlocked)
    return makeProblem(ProblemKind::Deadlock, clock.describeDeadlock(deadline), kernel);
  if (Value unread = clock.unreadChannel())
    return makeProblem(ProblemKind::Deadlock, "'" + channelName(unread) + "' is left unread",
                       unread.getDefiningOp());

  launch.cycles = clock.cycles() - start;
  size_t number = result.kernelCycles.size();
  for (const TaskTiming &task : clock.taskTimings())
    result.tasks.emplace_back(task).kernel = number;
  for (auto stream : kernel->getRegion(0).getOps<StreamOp>()) {
    std::optional<Storage> storage = storageOf(stream);
    result.fifos.push_back(
        {.name = stream.getName().str(),
         .depth = stream.getType().getDepth(),
         .bits = tokenBits(stream.getType().getTokenType()),
         .highWater = clock.highWater(stream),
         .storage = storage ? storageNames.at(static_cast<size_t>(*storage)).str() : "",
         .kernel = number});
  }
  for (auto port : kernel->getRegion(0).getOps<PortOp>())
    if (int64_t first = clock.firstPush(port);
        isa<KernelOp>(kernel) && writesResult(port) && first != DueTimes::never)
      launch.firstResult = std::min(launch.firstResult.value_or(first - start), first - start);
  addLaunch(launch, result);
  result.resources.raiseTo(recordedResources(kernel));
  result.dsp = result.resources.dsp;
  StoredBits stored = storedBits(kernel);
  stored.constants = result.stored.constants = std::max(stored.constants, result.stored.constants);
  if (stored.activations() > result.stored.activations())
    result.stored = stored;
  return llvm::Error::success();
}

llvm::Expected<Estimate> estimate(Operation *kernel, const Deadline &deadline) {
  Estimate result;
  Launch launch;
  if (llvm::Error error = addKernel(kernel, deadline, result, launch))
    return error;
  return result;
}

llvm::Expected<Estimate> estimate(ModuleOp module, const Deadline &deadline) {
  SmallVector<KernelOp> kernels;
  module.walk([&](KernelOp kernel) { kernels.push_back(kernel); });
  if (kernels.empty())
    return makeProblem(ProblemKind::Unsupported,
                       "an estimate needs a kernel, and this program has none", module);
  SmallVector<KernelOp> launches = launchesOf(module);
  for (KernelOp kernel : kernels)
    if (!llvm::is_contained(launches, kernel) || !kernel->getBlock()->isEntryBlock())
      return makeProblem(ProblemKind::Unsupported,
                         "an estimate needs the kernels one after the other in one function",
                         kernel);

  Estimate result;
  FunctionOpInterface entry;
  llvm::DenseMap<KernelOp, Launch> firstLaunches;
  for (FunctionOpInterface run : runsOf(module)) {
    entry = run;
    // What an earlier part gives is no result of the program.
    result.firstResultCycle.reset();
    for (Operation &op : run.front()) {
      if (func::FuncOp function = hostCallee(&op))
        result.host.push_back({function->getAttrOfType<StringAttr>(hostWorkAttribute).str(),
                               describeLocation(op.getLoc()), result.kernelCycles.size()});
      auto kernel = dyn_cast<KernelOp>(op);
      if (!kernel)
        continue;
      auto [first, isNew] = firstLaunches.try_emplace(kernel);
      if (isNew) {
        if (llvm::Error error = addKernel(kernel, deadline, result, first->second))
          return error;
      } else {
        addLaunch(first->second, result);
      }
    }
  }
  result.resources = resourcesOnChip(module, recordedResources);
  result.dsp = result.resources.dsp;
  for (auto function : module.getOps<FunctionOpInterface>())
    entry = isSequence(function) ? function : entry;
  for (Value argument : entry.getArguments()) {
    auto type = dyn_cast<ShapedType>(argument.getType());
    int64_t elements = type && type.hasStaticShape() ? type.getNumElements() : 1;
    result.argumentReads.push_back(static_cast<double>(trafficOf(argument).read) /
                                   static_cast<double>(std::max<int64_t>(elements, 1)));
  }
  return result;
}

} // namespace lockstep::dataflow
