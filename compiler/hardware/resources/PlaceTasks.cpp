#include "compiler/hardware/Banking.h"
#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/resources/Placement.h"
#include "compiler/hardware/resources/Usage.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_PLACETASKS
#include "compiler/hardware/StreamPasses.h.inc"

/// The wires that have to cross if the channel's ends are on different dies.
static int64_t wiresOf(Value channel) {
  constexpr int64_t handshake = 2;
  if (auto stream = dyn_cast<StreamType>(channel.getType()))
    return handshake + tokenBits(stream.getTokenType());
  if (auto port = dyn_cast<PortType>(channel.getType()))
    return handshake + tokenBits(port.getTokenType());
  // A buffer is on its reader's die, so what crosses is a tile and its offsets.
  for (Operation *user : channel.getUsers())
    if (auto access = MemoryAccess::of(user); access && user->getNumResults() == 0)
      return handshake + 32 * std::ssize(access->offsets) +
             tokenBits(user->getOperand(0).getType());
  return handshake;
}

static void record(KernelOp kernel, StringRef attribute, const Resources &total) {
  kernel->setAttr(attribute, total.toAttribute(kernel.getContext()));
}

static void place(KernelOp kernel, const Board &board, Rates rates) {
  Usage cells = Usage::of(kernel, board, Rates::Cells);
  Usage vendor = Usage::of(kernel, board, Rates::Vendor);
  const Usage &usage = rates == Rates::Cells ? cells : vendor;
  PlacementProblem problem{.dies = board.dies, .memoryDie = static_cast<size_t>(board.memory.die)};
  DenseMap<Operation *, size_t> numbers;
  for (auto [task, needs] : usage.tasks) {
    numbers[task] = problem.tasks.size();
    problem.tasks.push_back({needs});
  }
  for (Operation &op : *kernel.getBody()) {
    if (!isa<StreamOp, BufferOp, PortOp>(op))
      continue;
    Value channel = op.getResult(0);
    TaskOp from = taskAtEnd(channel, /*producer=*/true);
    TaskOp to = taskAtEnd(channel, /*producer=*/false);
    if (!from || !to || from == to)
      continue;
    if (isa<PortOp>(op))
      for (TaskOp end : {from, to})
        problem.tasks[numbers[end]].memoryWires += wiresOf(channel);
    else
      problem.links.push_back({numbers[from], numbers[to], wiresOf(channel)});
  }

  Builder builder(kernel.getContext());
  for (auto [part, die] : llvm::zip(usage.tasks, placeOnDies(std::move(problem)))) {
    part.first->removeAttr(dieAttribute);
    if (die)
      part.first->setAttr(dieAttribute, builder.getI64IntegerAttr(static_cast<int64_t>(*die)));
  }
  record(kernel, resourcesAttribute, usage.total);
  record(kernel, cellResourcesAttribute, cells.total);
  record(kernel, vendorResourcesAttribute, vendor.total);
}

namespace {

struct PlaceTasks : impl::PlaceTasksBase<PlaceTasks> {
  using PlaceTasksBase::PlaceTasksBase;

  void runOnOperation() override {
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    if (failed(chosen) || failed(requireSchedule(getOperation())))
      return signalPassFailure();
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      place(kernel, *chosen, vendorRates ? Rates::Vendor : Rates::Cells);
  }
};

} // namespace
} // namespace lockstep::hardware
