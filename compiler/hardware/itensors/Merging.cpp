#include "compiler/hardware/itensors/Merging.h"

#include "compiler/hardware/itensors/Lanes.h"
#include "compiler/hardware/itensors/Links.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "semantics/ir/dataflow/Directives.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

static bool addUse(TaskUses &uses, Operation *op) {
  if (isa<ITensorReadOp, StreamReadOp>(op)) {
    uses.reads.push_back(op);
    return op->getNumOperands() == 1;
  }
  if (isa<ITensorWriteOp, StreamWriteOp>(op)) {
    uses.writes.push_back(op);
    return op->getNumOperands() == 2;
  }
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    bool isNested = loopsAround(loop) == uses.loops;
    uses.loops.push_back(loop);
    return isNested;
  }
  if (isa<tensor::ExtractSliceOp, tensor::ExtractOp, vector::TransferReadOp, memref::LoadOp>(op)) {
    uses.readsTables = true;
    return isa_and_present<arith::ConstantOp, memref::GetGlobalOp>(
        op->getOperand(0).getDefiningOp());
  }
  if (isa<tensor::InsertSliceOp, vector::TransferWriteOp>(op))
    return false;
  return isa<TensorInstanceOp>(op) ||
         (isMemoryEffectFree(op) &&
          (op->getNumRegions() == 0 || isa<linalg::GenericOp, InstructionOp>(op)));
}

std::optional<TaskUses> TaskUses::of(TaskOp task) {
  TaskUses uses;
  if (!llvm::all_of(task.getResultTypes(), llvm::IsaPred<ITensorType>) ||
      findOp(task, [&](Operation *op) { return op != task && !addUse(uses, op); }))
    return std::nullopt;
  return uses;
}

static bool haveSameBounds(scf::ForOp a, scf::ForOp b) {
  return llvm::all_of(llvm::seq(3U), [&](unsigned bound) {
    return isEqualConstantIntOrValue(a->getOperand(bound), b->getOperand(bound));
  });
}

/// The task that takes all of the writer's tokens, each in the iteration that makes it.
static TaskOp soleReader(const TaskUses &writer) {
  TaskOp reader;
  for (Operation *write : writer.writes) {
    Operation *read = readerOf(write);
    if (!read || write->getBlock() != writer.writes.front()->getBlock() ||
        read->getBlock() != readerOf(writer.writes.front())->getBlock() ||
        !llvm::all_of_zip(loopsAround(write), loopsAround(read), haveSameBounds))
      return nullptr;
    Type token = write->getOperand(0).getType();
    if (token != read->getResult(0).getType() &&
        !(isa<VectorType>(token) && isa<VectorType>(read->getResult(0).getType())))
      return nullptr;
    for (scf::ForOp loop : loopsAround(write))
      if (!llvm::all_of(loop.getResultTypes(), llvm::IsaPred<ITensorType>))
        return nullptr;
    reader = read->getParentOfType<TaskOp>();
  }
  return reader;
}

/// Whether the result is one nest, in which no table is read after an inner loop.
static bool staysOneNest(const TaskUses &writer, const TaskUses &reader) {
  size_t shared = loopsAround(writer.writes.front()).size();
  return writer.loops.size() == shared || (reader.loops.size() == shared && !reader.readsTables);
}

static void merge(ArrayRef<Operation *> writes) {
  auto reads = llvm::map_to_vector(writes, readerOf);
  for (Operation *write : writes)
    if (auto threaded = dyn_cast<ITensorWriteOp>(write))
      unthread(threaded);
  auto from = writes.front()->getParentOfType<TaskOp>();
  auto to = reads.front()->getParentOfType<TaskOp>();
  SmallVector<scf::ForOp> fromLoops = loopsAround(writes.front());
  SmallVector<scf::ForOp> toLoops = loopsAround(reads.front());
  for (size_t level = 0; level <= fromLoops.size(); ++level) {
    Block *source = level == 0 ? from.getBody() : fromLoops[level - 1].getBody();
    Block *target = level == 0 ? to.getBody() : toLoops[level - 1].getBody();
    Operation *place = &target->front();
    for (Operation &op : llvm::make_early_inc_range(source->without_terminator())) {
      if (level < fromLoops.size() && &op == fromLoops[level]) {
        fromLoops[level].getInductionVar().replaceAllUsesWith(toLoops[level].getInductionVar());
        place = target->getTerminator();
      } else {
        op.moveBefore(place);
      }
    }
  }
  for (auto [write, read] : llvm::zip(writes, reads)) {
    OpBuilder builder(read);
    Value token = write->getOperand(0);
    auto vector = dyn_cast<VectorType>(read->getResult(0).getType());
    read->getResult(0).replaceAllUsesWith(vector ? reshapeVector(builder, token, vector) : token);
    read->erase();
    write->erase();
  }
  // Only an innermost loop is pipelined, and the writer may have brought another.
  if (!toLoops.empty() && !toLoops.back().getOps<scf::ForOp>().empty())
    toLoops.back()->removeAttr(directivesAttribute);
  to.setName((from.getName() + "_" + to.getName()).str());
  from.erase();
}

void mergeTasks(Operation *root, function_ref<bool(const TaskUses &, const TaskUses &)> allows) {
  for (KernelOp kernel : collect<KernelOp>(root)) {
    // Only the task in hand is replaced, and what it merges into comes later.
    for (TaskOp task : llvm::to_vector(kernel.getOps<TaskOp>())) {
      std::optional<TaskUses> writer = TaskUses::of(task);
      TaskOp next = writer ? soleReader(*writer) : nullptr;
      if (!next || next->getBlock() != task->getBlock() || !task->isBeforeInBlock(next))
        continue;
      if (std::optional<TaskUses> reader = TaskUses::of(next);
          reader && staysOneNest(*writer, *reader) && allows(*writer, *reader))
        merge(writer->writes);
    }
    eraseDeadOps(kernel);
  }
}

} // namespace lockstep::hardware
