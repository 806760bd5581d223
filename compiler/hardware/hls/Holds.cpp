#include "compiler/hardware/hls/Holds.h"

#include "semantics/ir/dataflow/TileOrder.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware::hls {

AffineExpr onCounters(Value index, PipelineOp pipeline) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return getAffineConstantExpr(*constant, index.getContext());
  if (llvm::is_contained(pipeline.getIndices(), index))
    return getAffineDimExpr(cast<BlockArgument>(index).getArgNumber(), index.getContext());
  auto apply = index.getDefiningOp<affine::AffineApplyOp>();
  if (!apply || apply.getMap().getNumSymbols() != 0 || !apply.getMap().getResult(0).isPureAffine())
    return nullptr;
  auto operands = llvm::map_to_vector(apply.getOperands(),
                                      [&](Value operand) { return onCounters(operand, pipeline); });
  return llvm::is_contained(operands, AffineExpr())
             ? nullptr
             : apply.getMap().getResult(0).replaceDims(operands);
}

static bool usesLoopsIn(AffineExpr expression, ArrayRef<int64_t> trips, size_t first, size_t end) {
  return llvm::any_of(llvm::seq(first, end), [&](size_t loop) {
    return trips[loop] > 1 && expression.isFunctionOfDim(loop);
  });
}

/// If the guard wants the loops from `level` on to be all at their first iteration, or all at their
/// last, what it wants of the others. Else null.
static IntegerSet outerCondition(Value guard, ArrayRef<int64_t> trips, size_t level, bool atLast,
                                 MLIRContext *context) {
  SmallVector<AffineExpr> outer{getAffineConstantExpr(0, context)};
  SmallVector<bool> areEqualities{true};
  SmallVector<bool> isPinned = llvm::map_to_vector(trips, [](int64_t count) { return count == 1; });
  IntegerSet set = guard ? guard.getDefiningOp<GuardOp>().getSet().getValue()
                         : IntegerSet::get(trips.size(), 0, outer, areEqualities);
  for (auto [side, isEquality] : llvm::zip(set.getConstraints(), set.getEqFlags())) {
    auto allows = [&](int64_t value) { return isEquality ? value == 0 : value >= 0; };
    if (auto [least, most] = valueRange(side, trips); allows(least) && allows(most))
      continue;
    if (!usesLoopsIn(side, trips, level, trips.size())) {
      outer.push_back(side);
      areEqualities.push_back(isEquality);
      continue;
    }
    LinearForm form = *LinearForm::of(side, trips.size());
    auto loops = llvm::filter_to_vector(llvm::seq(trips.size()), [&](size_t loop) {
      return trips[loop] > 1 && form.coefficients[loop] != 0;
    });
    if (loops.size() != 1)
      return {};
    int64_t gradient = form.coefficients[loops[0]];
    int64_t atEnd = form.constant + (atLast ? gradient * (trips[loops[0]] - 1) : 0);
    if (!allows(atEnd))
      return {};
    isPinned[loops[0]] = isPinned[loops[0]] || !allows(atEnd + (atLast ? -gradient : gradient));
  }
  if (llvm::is_contained(ArrayRef(isPinned).drop_front(level), false))
    return {};
  return IntegerSet::get(trips.size(), 0, outer, areEqualities);
}

static bool isAlways(IntegerSet condition) {
  return condition && condition.getNumConstraints() == 1;
}

/// Each step has to write the same places, all in the newest slab.
static std::optional<Window> windowOf(const MemoryAccess &store, ArrayRef<int64_t> slide,
                                      PipelineOp pipeline, size_t level) {
  auto dimension = static_cast<unsigned>(slide[0]);
  int64_t rows = cast<MemRefType>(store.memory.getType()).getDimSize(dimension);
  for (Value offset : store.offsets)
    if (AffineExpr place = onCounters(offset, pipeline);
        !place || usesLoopsIn(place, pipeline.getTrips(), 0, level))
      return std::nullopt;
  AffineExpr row = onCounters(store.offsets[dimension], pipeline);
  if (rows % slide[1] != 0 || valueRange(row, pipeline.getTrips()).first < rows - slide[1])
    return std::nullopt;
  return Window{dimension, slide[1], rows / slide[1]};
}

static llvm::Expected<Hold> holdOf(BufferOp buffer, bool writes, PipelineOp pipeline) {
  using Kind = ChannelAccess::Kind;
  std::map<Kind, Operation *> ops;
  for (const ChannelUse &use : usesOf(buffer))
    if (use.access->producer == writes)
      ops[use.access->kind] = use.op;
  ArrayRef<int64_t> trips = pipeline.getTrips();
  auto conditionOf = [&](Kind kind, size_t level) {
    return outerCondition(ChannelAccess::of(ops[kind])->guard, trips, level, kind == Kind::Release,
                          buffer.getContext());
  };
  Hold hold{buffer, writes};
  while (hold.level <= trips.size() && !isAlways(conditionOf(Kind::Acquire, hold.level)))
    ++hold.level;
  IntegerSet handsOver =
      hold.level <= trips.size() ? conditionOf(Kind::Release, hold.level) : IntegerSet();
  bool slides = writes && buffer.getSlide();
  if (!handsOver || !(slides || isAlways(handsOver)))
    return makeProblem(ProblemKind::Unsupported,
                       "HLS C++ needs a buffer to be acquired in the first iteration of some inner "
                       "loops and released in their last",
                       ops[Kind::Acquire]);
  if (!slides)
    return hold;
  hold.window =
      windowOf(*MemoryAccess::of(ops[Kind::Touch]), *buffer.getSlide(), pipeline, hold.level);
  if (!hold.window)
    return makeProblem(ProblemKind::Unsupported,
                       "HLS C++ needs a line buffer of whole steps, each of which writes the same "
                       "places in its newest rows",
                       ops[Kind::Touch]);
  hold.window->isFull = handsOver;
  return hold;
}

llvm::Expected<std::vector<Hold>> holdsOf(const Task &task) {
  std::vector<Hold> holds;
  for (auto [channel, producer] : task.ends) {
    auto buffer = channel->value.getDefiningOp<BufferOp>();
    if (!buffer)
      continue;
    if (llvm::Error error =
            holdOf(buffer, producer != 0, task.pipeline).moveInto(holds.emplace_back()))
      return error;
  }
  std::ranges::sort(holds, {}, [](const Hold &hold) { return hold.level; });
  return holds;
}

} // namespace lockstep::hardware::hls
