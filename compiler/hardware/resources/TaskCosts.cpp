#include "compiler/hardware/resources/TaskCosts.h"

#include "compiler/hardware/Banking.h"
#include "compiler/hardware/FloatOperators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/Pipelining.h"
#include "compiler/hardware/instructions/Instruction.h"
#include "compiler/hardware/resources/CellCosts.h"
#include "compiler/hardware/resources/ChannelCosts.h"
#include "compiler/hardware/resources/Delays.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Ports.h"
#include "semantics/ir/dataflow/Schedule.h"
#include "semantics/ir/dataflow/TileOrder.h"

using namespace mlir;
using namespace lockstep::dataflow;
using llvm::divideCeilSigned;

namespace lockstep::hardware {

/// The LUTs that add up columns of these heights. The last two rows take a LUT a column beside the
/// carry chain, and each bit more takes a full adder of two.
static int64_t sumLuts(ArrayRef<int64_t> columns) {
  int64_t luts = 0;
  for (int64_t height : columns)
    luts += height < 2 ? 0 : 2 * height - 3;
  return luts;
}

static int64_t bitsFor(AffineExpr expression, ArrayRef<int64_t> trips) {
  auto [low, high] = valueRange(expression, trips);
  return llvm::Log2_64_Ceil(high - low + 1);
}

/// Adds the bits of `factor` times `expression` to the columns of a sum, and gives the LUTs of the
/// divisions in it.
static int64_t addTerms(AffineExpr expression, int64_t factor, ArrayRef<int64_t> trips,
                        SmallVector<int64_t> &columns) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (binary && binary.getKind() == AffineExprKind::Add)
    return addTerms(binary.getLHS(), factor, trips, columns) +
           addTerms(binary.getRHS(), factor, trips, columns);
  auto right = binary ? dyn_cast<AffineConstantExpr>(binary.getRHS()) : AffineConstantExpr();
  if (right && binary.getKind() == AffineExprKind::Mul)
    return addTerms(binary.getLHS(), factor * right.getValue(), trips, columns);
  int64_t bits = bitsFor(expression, trips);
  for (int64_t shift = 0; (std::abs(factor) >> shift) != 0; ++shift)
    for (int64_t bit = 0; bit < bits * ((std::abs(factor) >> shift) & 1); ++bit) {
      columns.resize(std::max<size_t>(columns.size(), shift + bit + 1));
      ++columns[shift + bit];
    }
  if (!binary)
    return 0;
  SmallVector<int64_t> inner;
  int64_t luts = addTerms(binary.getLHS(), 1, trips, inner);
  // A reciprocal is as wide as its dividend, and half of its bits are set.
  int64_t width = bitsFor(binary.getLHS(), trips);
  return luts + sumLuts(inner) + (isOddDivision(expression) ? width * width : 0);
}

static int64_t counterLogicLuts(Operation *op) {
  SmallVector<int64_t> trips = counterTrips(op->getOperands()).value_or(SmallVector<int64_t>());
  int64_t luts = 0;
  for (AffineExpr expression : counterExpressions(op)) {
    SmallVector<int64_t> columns;
    luts += addTerms(expression, 1, trips, columns);
    luts += sumLuts(columns) + (isa<GuardOp>(op) ? divideCeilSigned(std::ssize(columns), 3) : 0);
  }
  return luts;
}

/// A product of several DSP blocks has a register after each, and their sum.
static Resources productCost(Operation *op, int64_t bits, const Board &board, ValueRanges &ranges) {
  if (std::optional<unsigned> trivial = trivialFactor(op, ranges))
    return {.lut = ranges.of(op->getOperand(*trivial)).isSingleElement() ? 0 : bits};
  SmallVector<PartialProduct> products = partialProducts(op, board.resources.dspInputBits, ranges);
  Resources all{.dsp = std::ssize(products)};
  if (products.size() == 1)
    return all;
  SmallVector<int64_t> columns(bits);
  for (auto [left, right] : products) {
    int64_t first = left.first + right.first;
    int64_t end = std::min<int64_t>(bits, first + left.count + right.count);
    all.ff += std::max<int64_t>(0, end - first);
    for (int64_t bit = first; bit < (left.isSigned || right.isSigned ? bits : end); ++bit)
      ++columns[bit];
  }
  all.lut = sumLuts(columns);
  return all;
}

/// One lane of an operator that is written out in the task's module, as Yosys maps it.
static int64_t operatorLuts(Operation *op, int64_t bits, ValueRanges &ranges) {
  auto isConstant = [](Value value) { return matchPattern(value, m_Constant()); };
  bool hasConstant = llvm::any_of(op->getOperands(), isConstant);
  auto compared = [&] {
    int64_t width = std::max(ranges.bits(op->getOperand(0)), ranges.bits(op->getOperand(1)));
    return hasConstant ? divideCeilSigned(width, 3) : divideCeilSigned(2 * width, 3);
  };
  // A register's own set or reset chooses a constant.
  int64_t chosen = hasConstant && latencyOf(op) > 0 ? 0 : bits;
  return TypeSwitch<Operation *, int64_t>(op)
      .Case<arith::AddIOp, arith::SubIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp>(
          [&](auto) { return hasConstant ? bits / 8 : bits; })
      .Case([&](arith::CmpIOp) { return compared(); })
      .Case<arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp>(
          [&](auto) { return compared() + chosen; })
      .Case([&](arith::SelectOp) { return chosen; })
      .Case<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>([&](auto) {
        int64_t width = std::max<int64_t>(bits, ranges.bits(op->getOperand(0)));
        return isConstant(op->getOperand(1)) ? 0 : (bits + width) * llvm::Log2_64_Ceil(width) / 4;
      })
      .Case<affine::AffineApplyOp, GuardOp>(counterLogicLuts)
      .Default(int64_t{0});
}

static Resources laneCost(Operation *op, int64_t bits, const Board &board, ValueRanges &ranges) {
  if (hasCell(op))
    return cellCost(op, ranges);
  if (isa<arith::MulIOp>(op))
    return productCost(op, bits, board, ranges);
  return {.lut = operatorLuts(op, bits, ranges)};
}

/// A queue in a block of memory has the register after it built in.
static bool readsBlockQueue(Operation *op) {
  std::optional<ChannelAccess> access = ChannelAccess::of(op);
  Operation *channel = access ? access->channel.getDefiningOp() : nullptr;
  if (!channel || storageOf(channel).value_or(Storage::Lutram) == Storage::Lutram)
    return false;
  auto port = dyn_cast<PortOp>(channel);
  return !port || PortTraits::of(port).kind != PortKind::OnChip;
}

/// The cycle in which the result leaves what `laneCost` or a memory's cost covers.
static int64_t bornCycle(Operation *op, const Board &board, ValueRanges &ranges) {
  if (hasCell(op))
    return readyCycle(op->getResult(0));
  bool isStaged = isa<arith::MulIOp>(op) && dspPerLane(op, board, ranges) > 1;
  return cycleOf(op) + (isStaged || MemoryAccess::of(op) || readsBlockQueue(op) ? 1 : 0);
}

/// The counters, a flip-flop for each stage, and the gates that stall them all.
static Resources sequencerCost(PipelineOp pipeline) {
  Resources all{.lut = 5 + divideCeilSigned(lastCycle(pipeline), 5), .ff = lastCycle(pipeline) + 2};
  for (int64_t trips : pipeline.getTrips())
    all += counterCost(trips);
  all += counterCost(static_cast<int64_t>(pipeline.getInterval().value_or(1)));
  all.lut += llvm::count_if(*pipeline.getBody(),
                            [](Operation &op) { return ChannelAccess::of(&op).has_value(); });
  return all;
}

Resources pipelineCost(PipelineOp pipeline, const Board &board, Rates rates) {
  ValueRanges ranges;
  Delays delays(pipeline, ranges);
  Resources all = sequencerCost(pipeline);
  for (Value index : pipeline.getIndices())
    all += delays.cost(index, 0);
  for (Operation &op : *pipeline.getBody()) {
    if (!needsCycle(&op) || op.getNumResults() != 1)
      continue;
    Value result = op.getResult(0);
    if (auto call = dyn_cast<InstructionOp>(op)) {
      all += costOf(call);
      all += delays.cost(result, readyCycle(result));
      continue;
    }
    int64_t born = bornCycle(&op, board, ranges);
    Resources lane = laneCost(&op, delays.liveBits(result), board, ranges);
    if (rates == Rates::Vendor && isLaneOperator(&op)) {
      lane = costPerLane(&op, board, ranges);
      // The vendor's cores and DSP blocks hold their own stages.
      if (isFloatOperator(&op) || lane.dsp > 0)
        born = readyCycle(result);
      else if (isDivision(&op))
        born = cycleOf(&op);
    }
    all += lane * laneCount(result.getType());
    all += delays.cost(result, born);
  }
  if (rates == Rates::Vendor)
    all.dsp = chargedDsp(pipeline);
  return all;
}

} // namespace lockstep::hardware
