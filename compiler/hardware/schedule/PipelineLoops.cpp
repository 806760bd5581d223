#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/schedule/Guards.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Directives.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_PIPELINELOOPS
#include "compiler/hardware/StreamPasses.h.inc"

namespace {

/// Copies a task into one perfect nest. Level 0 is the task's body, and level `n` that of its
/// `n`th loop. An op before a loop is due in that loop's first iteration, and one after in its
/// last.
class Flattener {
public:
  Flattener(TaskOp task, ArrayRef<scf::ForOp> loops, ArrayRef<int64_t> trips)
      : task(task), loops(loops), trips(trips),
        builder(task.getLoc(), task.getBody()->getTerminator()) {}

  LogicalResult run() {
    SmallVector<Operation *> old(llvm::make_pointer_range(task.getBody()->without_terminator()));
    pipeline = PipelineOp::create(builder, trips, IntegerAttr());
    builder.createBlock(&pipeline.getRegion(), {},
                        SmallVector<Type>(trips.size(), builder.getIndexType()),
                        SmallVector<Location>(trips.size(), task.getLoc()));
    if (Attribute interval = loops.empty() ? nullptr : directiveOf(loops.back(), pipelineDirective))
      setDirective(pipeline, pipelineDirective, interval);
    if (failed(copyLevel(0, *task.getBody())))
      return failure();
    YieldOp::create(builder, nextValues);
    for (Operation *op : llvm::reverse(old))
      op->erase();
    return success();
  }

private:
  enum class End : uint8_t { First, Last };

  /// Whether all loops inside `level` are at that end. Null if they always are.
  Value guardOf(size_t level, End end) {
    SmallVector<AffineExpr> sides;
    for (size_t loop = level; loop < trips.size(); ++loop)
      if (trips[loop] > 1)
        sides.push_back(builder.getAffineDimExpr(loop) - (end == End::First ? 0 : trips[loop] - 1));
    if (sides.empty())
      return {};
    auto set = IntegerSet::get(trips.size(), 0, sides, SmallVector<bool>(sides.size(), true));
    return GuardOp::create(builder, builder.getI1Type(), IntegerSetAttr::get(set),
                           pipeline.getIndices());
  }

  Value choose(Value guard, Value then, Value otherwise) {
    return guard ? arith::SelectOp::create(builder, guard, then, otherwise) : then;
  }

  /// `fresh` where the guard holds, and else what the previous iteration left in the new slot.
  std::pair<Value, size_t> carry(Value guard, Value fresh) {
    Value previous = pipeline.getBody()->addArgument(fresh.getType(), fresh.getLoc());
    // Any value will do for an undefined start, and the one that is there takes no multiplexer.
    bool isUndefined = guard && fresh.getDefiningOp<ub::PoisonOp>();
    nextValues.push_back(isUndefined ? previous : choose(guard, fresh, previous));
    return {nextValues.back(), nextValues.size() - 1};
  }

  LogicalResult copyLevel(size_t level, Block &block) {
    End end = End::First;
    for (Operation &op : block.without_terminator()) {
      if (&op == pipeline)
        continue;
      builder.setLoc(op.getLoc());
      if (failed(isa<scf::ForOp>(op) ? copyLoop(level) : copyOp(op, level, end)))
        return failure();
      end = isa<scf::ForOp>(op) ? End::Last : end;
    }
    return success();
  }

  /// Whether the loop at `level` continues a value of the loop around it, which then needs no
  /// slot of its own.
  bool continues(size_t level, unsigned position) {
    if (level == 0 || level >= loops.size())
      return false;
    scf::ForOp outer = loops[level - 1];
    scf::ForOp inner = loops[level];
    return position < outer.getNumResults() && position < inner.getNumResults() &&
           inner.getInitArgs()[position] == outer.getRegionIterArg(position) &&
           outer.getRegionIterArg(position).hasOneUse() &&
           outer.getYieldedValues()[position] == inner.getResult(position);
  }

  LogicalResult copyLoop(size_t level) {
    scf::ForOp loop = loops[level];
    AffineExpr index =
        builder.getAffineDimExpr(0) * getConstantIntValue(loop.getStep()).value_or(1) +
        getConstantIntValue(loop.getLowerBound()).value_or(0);
    Value counter = pipeline.getIndices()[level];
    copies.map(loop.getInductionVar(),
               isa<AffineDimExpr>(index) ? counter
                                         : affine::AffineApplyOp::create(builder, index, counter));
    for (auto [position, init, argument] :
         llvm::enumerate(loop.getInitArgs(), loop.getRegionIterArgs())) {
      Value start = copies.lookupOrDefault(init);
      auto [current, slot] = continues(level, position) ? std::pair(start, slots.lookup(init))
                                                        : carry(guardOf(level, End::First), start);
      copies.map(argument, current);
      slots[argument] = slot;
    }
    if (failed(copyLevel(level + 1, *loop.getBody())))
      return failure();
    for (auto [position, result, yielded, argument] :
         llvm::enumerate(loop.getResults(), loop.getYieldedValues(), loop.getRegionIterArgs())) {
      copies.map(result, copies.lookupOrDefault(yielded));
      if (!continues(level + 1, position))
        nextValues[slots.lookup(argument)] =
            choose(guardOf(level + 1, End::Last), copies.lookup(result), copies.lookup(argument));
    }
    return success();
  }

  /// One, until the loops inside `level` end: a divisor that they are still computing may be zero.
  Value harmlessDivisor(Value divisor, size_t level) {
    return choose(guardOf(level, End::Last), divisor,
                  arith::ConstantOp::create(builder, builder.getOneAttr(divisor.getType())));
  }

  LogicalResult copyOp(Operation &op, size_t level, End end) {
    if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
      SmallVector<OpFoldResult> operands;
      for (Value operand : apply.getOperands())
        operands.push_back(getAsOpFoldResult(copies.lookupOrDefault(operand)));
      copies.map(apply.getResult(), getValueOrCreateConstantIndexOp(
                                        builder, op.getLoc(),
                                        affine::makeComposedFoldedAffineApply(
                                            builder, op.getLoc(), apply.getMap(), operands)));
      return success();
    }
    if (Value guard = guardFor(builder, &op, copies, pipeline)) {
      copies.map(op.getResult(0), guard);
      return success();
    }
    auto access = ChannelAccess::of(&op);
    bool takesGuard = access && access->kind != ChannelAccess::Kind::Touch;
    // Before a loop an op's operands stay as they are, so it can be repeated unless it writes.
    bool canRepeat =
        end == End::First ? !hasEffect<MemoryEffects::Write>(&op) : isPure(&op) || isDivision(&op);
    Value guard = takesGuard || !canRepeat ? guardOf(level, end) : Value();
    if ((op.getNumRegions() != 0 && !isa<InstructionOp>(op)) || (guard && !takesGuard))
      return op.emitOpError("cannot be part of a pipeline here");
    Value divisor = end == End::Last && !isPure(&op) && isDivision(&op)
                        ? harmlessDivisor(copies.lookupOrDefault(op.getOperand(1)), level)
                        : Value();
    Operation *copy = builder.clone(op, copies);
    if (divisor)
      copy->setOperand(1, divisor);
    if (takesGuard && failed(restrict(copy, guard)))
      return failure();
    if (guard && end == End::First && op.getNumResults() == 1)
      copies.map(op.getResult(0), carry(guard, copy->getResult(0)).first);
    return success();
  }

  /// Makes a channel op due only where its own guard and `guard` hold. Either may be missing.
  LogicalResult restrict(Operation *op, Value guard) {
    Value own = ChannelAccess::of(op).value_or(ChannelAccess()).guard;
    if (own) {
      OpBuilder::InsertionGuard scope(builder);
      builder.setInsertionPoint(op);
      guard = bothGuards(builder, own, guard, pipeline);
      if (!guard)
        return op->emitOpError("needs a guard that is linear in the loop indices, so that timing "
                               "does not depend on data");
      op->eraseOperand(op->getNumOperands() - 1);
    }
    if (guard)
      op->insertOperands(op->getNumOperands(), guard);
    return success();
  }

  TaskOp task;
  ArrayRef<scf::ForOp> loops;
  ArrayRef<int64_t> trips;
  ImplicitLocOpBuilder builder;
  PipelineOp pipeline;
  IRMapping copies;
  SmallVector<Value> nextValues;
  DenseMap<Value, size_t> slots; ///< From a loop's carried value to its place in `nextValues`.
};

} // namespace

static LogicalResult unroll(scf::ForOp loop) {
  constexpr uint64_t most = 4096;
  if (!directiveOf(loop, unrollDirective))
    return success();
  std::optional<APInt> count = loop.getStaticTripCount();
  if (!count || count->ugt(most))
    return loop.emitOpError("needs a constant count of at most ") << most << " to be unrolled";
  return loopUnrollFull(loop);
}

static LogicalResult flatten(TaskOp task) {
  if (pipelineOf(task))
    return success();
  if (failed(requireNone<PragmaOp>(task, "lockstep-absorb-pragmas")) ||
      failed(requireNone<affine::AffineForOp>(task, "lockstep-lower-affine-loops")) ||
      failed(forEach<scf::ForOp>(task, unroll)))
    return failure();
  if (task.getNumResults() != 0)
    return task.emitOpError("has results; run 'streamtensor-comprehensive-bufferize' first");
  SmallVector<scf::ForOp> loops;
  SmallVector<int64_t> trips;
  for (Block *block = task.getBody(); !block->getOps<scf::ForOp>().empty();) {
    scf::ForOp loop = *block->getOps<scf::ForOp>().begin();
    std::optional<APInt> count = loop.getStaticTripCount();
    if (!llvm::hasSingleElement(block->getOps<scf::ForOp>()) || !count || count->isZero() ||
        !getConstantIntValue(loop.getLowerBound()) || !getConstantIntValue(loop.getStep()) ||
        !loop.getInductionVar().getType().isIndex())
      return loop.emitOpError("needs constant index bounds and no other loop beside it");
    loops.push_back(loop);
    trips.push_back(count->getSExtValue());
    block = loop.getBody();
  }
  if (failed(Flattener(task, loops, trips).run()))
    return failure();
  eraseDeadOps(task);
  return success();
}

namespace {

struct PipelineLoops : impl::PipelineLoopsBase<PipelineLoops> {
  using PipelineLoopsBase::PipelineLoopsBase;

  void runOnOperation() override {
    if (failed(forEach<TaskOp>(getOperation(), flatten)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
