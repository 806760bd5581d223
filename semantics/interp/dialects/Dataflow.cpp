// Kernels, tasks and pipelines, as docs/dataflow.md specifies them.
#include "semantics/interp/dialects/Kernel.h"
#include "semantics/interp/engine/Formula.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Timing.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::interp {

static void checkSchedule(Machine &machine, Operation *op) {
  llvm::Expected<Estimate> timing = estimate(op, machine.options.deadline);
  if (timing)
    return;
  Problem problem = takeProblem(timing.takeError());
  machine.fail(problem.kind, problem.message);
}

static void checkAllRead(Frame &f, Kernel &kernel) {
  for (auto &[value, queue] : kernel.queues)
    if (queue->ready && isa<StreamOp, ITensorToStreamOp>(queue->op))
      f.machine.fail(ProblemKind::Deadlock,
                     queue->description + " is left with " + Twine(queue->ready) + " unread " +
                         (queue->ready == 1 ? "token" : "tokens"),
                     queue->op);
  for (auto [read, cursor] : kernel.readers) {
    int64_t total = read.getSource().getType().getTokenCount();
    if (f.peek(cursor) != total)
      f.machine.fail(ProblemKind::Deadlock,
                     "only " + Twine(f.peek(cursor)) + " of the itensor's " + Twine(total) +
                         " tokens are read",
                     read);
    f.setInteger(cursor, 0);
  }
}

void emitKernel(Decoder &d, Operation *op, function_ref<void()> enter,
                function_ref<void(Operation *)> leave) {
  auto kernel = std::make_shared<Kernel>();
  llvm::SaveAndRestore scope(d.kernel, kernel.get());
  // The stages of a scheduled pipeline hold tokens too, so its clock judges the depths.
  d.emit([kernel, op, isTimed = isScheduled(op)](Frame &f) {
    if (isTimed)
      checkSchedule(f.machine, op);
    kernel->scheduler.reset(f.machine.options.seed, !isTimed);
  });
  enter();
  Operation *terminator = d.decodeBody(op->getRegion(0).front());
  d.emit([kernel](Frame &f) {
    kernel->scheduler.finishAll(f);
    checkAllRead(f, *kernel);
  });
  leave(terminator);
}

static void decodeKernel(Decoder &d, KernelOp op) {
  for (Operation &inner : *op.getBody())
    for (Value result : inner.getResults())
      if (auto type = dyn_cast<ITensorType>(result.getType());
          type && result.use_empty() && !isa<ITensorEmptyOp, ITensorInstanceOp>(inner))
        d.emit([type, at = &inner](Frame &f) {
          f.machine.fail(
              ProblemKind::Deadlock,
              "none of this itensor's " + Twine(type.getTokenCount()) + " tokens is read", at);
        });
  auto enter = [&] {
    for (auto [argument, input] : llvm::zip(op.getBody()->getArguments(), op->getOpOperands()))
      emitBoundary(d, argument, input);
  };
  emitKernel(d, op, enter, [&](Operation *yield) {
    for (auto [result, value] : llvm::zip(op.getResults(), yield->getOpOperands()))
      emitBoundary(d, result, value);
  });
}

void emitTask(Decoder &d, StringRef name, bool isAwaited, function_ref<void()> decode) {
  Label *start = d.decodeDetached(decode);
  ++d.kernel->taskCount;
  d.emit([&scheduler = d.kernel->scheduler, start, name, isAwaited](Frame &f) {
    scheduler.spawn(name, start->target);
    if (isAwaited)
      scheduler.finishNewest(f);
  });
}

static void decodeTask(Decoder &d, TaskOp op) {
  d.emitMoves(d.regs(op.getBody()->getArguments()), op.getInits());
  auto decode = [&] {
    d.emitMoves(d.regs(op.getResults()), d.decodeBody(*op.getBody())->getOpOperands());
  };
  // Itensors and tensors never change, so without channels every order gives the same values.
  if (!isKernel(op->getParentOp()) || !d.kernel || d.kernel->queues.empty())
    return decode();
  emitTask(d, op.getName(), op.getNumResults() > 0, [&] {
    emitBufferViews(d, op);
    decode();
  });
}

static void decodePipeline(Decoder &d, PipelineOp op) {
  for (Value value : op.getCarried()) {
    if (!d.reg(value).isView)
      d.emitMove(d.reg(value), d.undefined(value.getType()));
    else if (auto tensor = dyn_cast<RankedTensorType>(value.getType());
             tensor && tensor.hasStaticShape())
      decodeEmpty(d, value, {});
    else
      return d.unsupported("it can carry only scalars, vectors and static tensors");
  }
  SmallVector<Decoder::Loop> loops;
  for (auto [index, trips] : llvm::zip(op.getIndices(), op.getTrips()))
    loops.push_back({d.reg(index), d.constant(0), d.constant(trips), d.constant(1)});
  d.emitLoops(loops, [&] {
    d.emitMoves(d.regs(op.getCarried()), d.decodeBody(*op.getBody())->getOpOperands());
  });
}

static void decodeGuard(Decoder &d, GuardOp op) {
  d.emit([result = d.reg(op), set = Membership(op.getSet().getValue(), d.regs(op.getIndices()))](
             Frame &f) { f.setInteger(result, set.holds(f)); });
}

static void decodeInstruction(Decoder &d, InstructionOp op) {
  for (auto [argument, input] : llvm::zip(op.getBody()->getArguments(), op.getInputs()))
    d.bind(argument, d.reg(input));
  d.emitMoves(d.regs(op->getResults()), d.decodeBody(*op.getBody())->getOpOperands());
}

void addDataflowOps(OpTable &table) {
  table.addAll(decodeKernel, decodeTask, decodePipeline, decodeGuard, decodeInstruction);
  addChannelOps(table);
  addFunctionOps(table);
  addITensorOps(table);
  addBridgeOps(table);
  addDataflowTensorOps(table);
}

} // namespace lockstep::interp
