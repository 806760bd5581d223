#include "compiler/hardware/resources/Delays.h"

#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/Pipelining.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

Resources delayLine(int64_t bits, int64_t cycles) {
  if (cycles <= 2)
    return {.ff = bits * std::max<int64_t>(cycles, 0)};
  return {.lut = bits * llvm::divideCeilSigned(cycles, 32)};
}

/// How far a shift by a constant moves its operand to the right.
static std::optional<int64_t> constantShift(Operation *op, ValueRanges &ranges) {
  if (!isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    return std::nullopt;
  llvm::ConstantRange range = ranges.of(op->getOperand(1));
  if (!range.isSingleElement())
    return std::nullopt;
  auto amount = static_cast<int64_t>(range.getLower().getLimitedValue(range.getBitWidth()));
  return isa<arith::ShLIOp>(op) ? -amount : amount;
}

/// Wiring of a carried value may close a circle, so it counts as an operator.
bool Delays::isFollowed(Operation *op) {
  return (isWiring(op) || constantShift(op, ranges)) &&
         llvm::none_of(op->getOperands(), [&](Value operand) {
           return llvm::is_contained(pipeline.getCarried(), operand);
         });
}

Delays::Delays(PipelineOp pipeline, ValueRanges &ranges) : pipeline(pipeline), ranges(ranges) {
  for (Operation &op : *pipeline.getBody()) {
    if (!needsCycle(&op) || isFollowed(&op))
      continue;
    ArrayRef<AffineExpr> expressions = counterExpressions(&op);
    for (OpOperand &use : op.getOpOperands()) {
      auto reads = [&](AffineExpr part) { return part.isFunctionOfDim(use.getOperandNumber()); };
      Value value = use.get();
      if (isa<VectorType, IntegerType, IndexType, FloatType>(value.getType()) &&
          (expressions.empty() || llvm::any_of(expressions, reads)))
        trace(value, llvm::to_vector(llvm::seq(laneCount(value.getType()))),
              {cycleOf(&op), 0, ranges.bits(value)});
    }
  }
}

void Delays::trace(Value value, ArrayRef<int64_t> lanes, Tap tap) {
  auto [origin, iterations] = Origin::of(value, pipeline);
  Operation *op = origin ? origin.getDefiningOp() : nullptr;
  if (!origin || lanes.empty() || (op && !needsCycle(op)))
    return;
  tap.cycle += iterations * static_cast<int64_t>(pipeline.getInterval().value_or(1));
  // Bits above the top one repeat it.
  tap.high = std::min(tap.high, ranges.bits(origin));
  tap.low = std::min(tap.low, ranges.bits(origin) - 1);
  if (!op || !isFollowed(op)) {
    auto &taps = tapsByLane[origin];
    taps.resize(laneCount(origin.getType()));
    for (int64_t lane : lanes)
      taps[lane].push_back(tap);
    return;
  }
  int64_t shift = constantShift(op, ranges).value_or(0);
  tap.low = std::max<int64_t>(0, tap.low + shift);
  tap.high = std::max<int64_t>(0, tap.high + shift);
  int64_t firstLanes = laneCount(op->getOperand(0).getType());
  SmallVector<int64_t> moved = movedLanes(op);
  std::array<SmallVector<int64_t>, 2> sources;
  for (int64_t lane : lanes)
    if (int64_t from = moved.empty() ? lane % firstLanes : moved[lane]; from >= 0)
      sources.at(from < firstLanes ? 0 : 1).push_back(from < firstLanes ? from : from - firstLanes);
  for (auto [operand, own] : llvm::zip(op->getOperands(), sources)) {
    llvm::sort(own);
    own.erase(llvm::unique(own), own.end());
    trace(operand, own, tap);
  }
}

unsigned Delays::varyingBits(Value value) {
  llvm::ConstantRange range = ranges.of(value);
  return range.isAllNonNegative() ? range.getActiveBits() : ranges.bits(value);
}

unsigned Delays::liveBits(Value value) {
  unsigned high = 0;
  for (ArrayRef<Tap> taps : tapsByLane[value])
    for (const Tap &tap : taps)
      high = std::max(high, tap.high);
  return std::min(high, varyingBits(value));
}

Resources Delays::cost(Value value, int64_t born) {
  unsigned first = 0;
  if (auto apply = value.getDefiningOp<affine::AffineApplyOp>())
    first = llvm::countr_zero<uint64_t>(apply.getMap().getResult(0).getLargestKnownDivisor());
  unsigned end = liveBits(value);
  Resources all;
  for (MutableArrayRef<Tap> taps : tapsByLane[value]) {
    llvm::sort(taps, [](const Tap &a, const Tap &b) { return a.cycle < b.cycle; });
    for (unsigned bit = first; bit < end; ++bit) {
      int64_t reached = born;
      for (const Tap &tap : taps)
        if (tap.low <= bit && bit < tap.high && tap.cycle > reached)
          all += delayLine(1, tap.cycle - std::exchange(reached, tap.cycle));
    }
  }
  return all;
}

} // namespace lockstep::hardware
