#include "semantics/ir/dataflow/Schedule.h"

#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lockstep::dataflow {

bool needsCycle(Operation *op) {
  return !op->hasTrait<OpTrait::ConstantLike>() &&
         !isa<YieldOp, func::ReturnOp, memref::GetGlobalOp, PragmaOp, ViewOp>(op);
}

static int64_t integerAttribute(Operation *op, StringRef name, int64_t otherwise) {
  auto attribute = op->getAttrOfType<IntegerAttr>(name);
  return attribute ? attribute.getValue().getSExtValue() : otherwise;
}

int64_t cycleOf(Operation *op) { return integerAttribute(op, cycleAttribute, 0); }

int64_t latencyOf(Operation *op) { return integerAttribute(op, latencyAttribute, 0); }

int64_t readyCycle(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? cycleOf(op) + latencyOf(op) : 0;
}

Origin Origin::of(Value value, PipelineOp pipeline) {
  auto carried = pipeline.getCarried();
  for (int64_t iterations = 0; iterations <= std::ssize(carried); ++iterations) {
    const auto *slot = llvm::find(carried, value);
    if (slot == carried.end())
      return {value, iterations};
    value = pipeline.getBody()->getTerminator()->getOperand(slot - carried.begin());
  }
  return {};
}

int64_t lastCycle(PipelineOp pipeline) {
  int64_t last = 0;
  for (Operation &op : *pipeline.getBody())
    last = std::max(last, cycleOf(&op));
  return last;
}

int64_t chargedDsp(Operation *root) {
  int64_t dsp = 0;
  root->walk([&](Operation *op) { dsp += integerAttribute(op, dspAttribute, 0); });
  return dsp;
}

PipelineOp pipelineOf(TaskOp task) { return pipelineOf(*task.getBody()); }

PipelineOp pipelineOf(Block &task) {
  PipelineOp found;
  for (Operation &op : task) {
    if (!found && isa<PipelineOp>(op))
      found = cast<PipelineOp>(op);
    else if (needsCycle(&op))
      return nullptr;
  }
  return found;
}

int64_t PipelineOp::getIterationCount() { return computeProduct(getTrips()); }

static LogicalResult verifyOperandsReady(PipelineOp pipeline, Operation *op) {
  auto interval = static_cast<int64_t>(pipeline.getInterval().value_or(1));
  for (Value operand : op->getOperands()) {
    auto [source, iterations] = Origin::of(operand, pipeline);
    if (!source)
      return op->emitOpError("uses a carried value that no op computes [schedule_c3]");
    int64_t due = cycleOf(op) + iterations * interval;
    if (readyCycle(source) <= due)
      continue;
    if (iterations == 0)
      return op->emitOpError("is at cycle ")
             << due << ", but an operand is ready at " << readyCycle(source) << " [schedule_c2]";
    return op->emitOpError("needs a carried value by cycle ")
           << due << " of the iteration " << (iterations == 1 ? "before" : "that makes it")
           << ", but it is ready at " << readyCycle(source) << " [schedule_c3]";
  }
  return success();
}

static LogicalResult verifySchedule(PipelineOp pipeline) {
  DenseMap<Value, Operation *> firstAccess;
  for (Operation &op : *pipeline.getBody()) {
    if (!needsCycle(&op))
      continue;
    if (integerAttribute(&op, cycleAttribute, -1) < 0 ||
        integerAttribute(&op, latencyAttribute, -1) < 0 ||
        (op.getNumRegions() != 0 && !isa<InstructionOp>(op)))
      return op.emitOpError("needs a cycle, a latency and no region in a scheduled pipeline "
                            "[schedule_c1]");
    if (failed(verifyOperandsReady(pipeline, &op)))
      return failure();
    auto access = ChannelAccess::of(&op);
    if (!access)
      continue;
    auto [first, isFirst] = firstAccess.try_emplace(access->channel, &op);
    if (!isFirst && !isa<MemRefType>(access->channel.getType()))
      return op.emitOpError("is the second op on its channel in one pipeline [schedule_c4]");
    if (cycleOf(first->second) != cycleOf(&op))
      return op.emitOpError("needs the same cycle as the other ops on its buffer [schedule_c4]");
    if (access->guard && !access->guard.getDefiningOp<GuardOp>())
      return op.emitOpError("needs a guard from 'dataflow.guard', so that timing does not depend "
                            "on data [schedule_c5]");
  }
  return success();
}

LogicalResult PipelineOp::verifyRegions() {
  if (Operation *parent = (*this)->getParentOp();
      !isa<TaskOp>(parent) && !parent->hasAttr(taskAttribute))
    return emitOpError("needs to stand directly in a task or a task's function [pipeline_c2]");
  auto yield = getBody()->empty() ? nullptr : dyn_cast<YieldOp>(getBody()->back());
  if (!yield || llvm::any_of(getTrips(), [](int64_t trips) { return trips < 1; }) ||
      getBody()->getNumArguments() < getTrips().size() ||
      !llvm::all_of(getIndices(), [](Value index) { return index.getType().isIndex(); }) ||
      !llvm::equal(ValueRange(getCarried()).getTypes(), yield.getOperandTypes()))
    return emitOpError("needs positive trips, an index argument for each, then one argument for "
                       "each yielded value [pipeline_c1]");
  return getInterval() ? verifySchedule(*this) : success();
}

LogicalResult GuardOp::verify() {
  auto pipeline = cast<PipelineOp>((*this)->getParentOp());
  IntegerSet set = getSet().getValue();
  size_t loops = pipeline.getTrips().size();
  if (set.getNumSymbols() != 0 || set.getNumDims() != loops ||
      pipeline.getBody()->getNumArguments() < loops ||
      !llvm::equal(getIndices(), pipeline.getIndices()) ||
      !llvm::all_of(set.getConstraints(),
                    [&](AffineExpr side) { return LinearForm::of(side, loops).has_value(); }))
    return emitOpError("needs a linear set with no symbols, over all of the pipeline's counters "
                       "in order [guard_c1]");
  return success();
}

LogicalResult InstructionOp::verifyRegions() {
  Operation *end = getBody()->empty() ? nullptr : &getBody()->back();
  if (!isa_and_present<YieldOp>(end) || end->getOperandTypes() != (*this)->getResultTypes() ||
      !llvm::equal(getBody()->getArgumentTypes(), getInputs().getTypes()))
    return emitOpError("needs a region from its inputs to its output [instruction_c1]");
  for (Type type : llvm::concat<Type>((*this)->getOperandTypes(), (*this)->getResultTypes()))
    if (cast<VectorType>(type).getNumElements() % getCopies() != 0)
      return emitOpError("needs lanes that its ")
             << getCopies() << " copies share evenly, got " << type << " [instruction_c2]";
  return success();
}

} // namespace lockstep::dataflow
