#include "compiler/hardware/Operators.h"

#include "compiler/hardware/FloatOperators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/Pipelining.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/TileOrder.h"

using namespace mlir;
using llvm::ConstantRange;

namespace lockstep::hardware {

static ConstantRange between(int64_t least, int64_t most) {
  return ConstantRange::getNonEmpty(APInt(64, least, true), APInt(64, most + 1, true));
}

static std::optional<int64_t> tripsOfCounter(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto pipeline =
      argument ? dyn_cast<dataflow::PipelineOp>(argument.getOwner()->getParentOp()) : nullptr;
  if (!pipeline || argument.getArgNumber() >= pipeline.getTrips().size())
    return std::nullopt;
  return pipeline.getTrips()[argument.getArgNumber()];
}

std::optional<SmallVector<int64_t>> counterTrips(ValueRange operands) {
  SmallVector<int64_t> all;
  for (Value operand : operands) {
    std::optional<int64_t> trips = tripsOfCounter(operand);
    if (!trips)
      return std::nullopt;
    all.push_back(*trips);
  }
  return all;
}

ConstantRange ValueRanges::of(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  ConstantRange range = infer(value);
  known.try_emplace(value, range);
  return range;
}

ConstantRange ValueRanges::infer(Value value) {
  unsigned width = elementBits(getElementTypeOrSelf(value));
  ConstantRange any = ConstantRange::getFull(width);
  if (isa<FloatType>(getElementTypeOrSelf(value)))
    return any;
  if (std::optional<int64_t> trips = tripsOfCounter(value))
    return between(0, *trips - 1);
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant;
  if (DenseElementsAttr elements = denseConstant(value)) {
    ConstantRange all = ConstantRange::getEmpty(width);
    for (const APInt &element : elements.getValues<APInt>())
      all = all.unionWith(element, ConstantRange::Signed);
    return all;
  }
  Operation *op = value.getDefiningOp();
  if (!op)
    return any;
  auto in = [&](unsigned position) { return of(op->getOperand(position)); };
  ConstantRange range =
      TypeSwitch<Operation *, ConstantRange>(op)
          .Case([&](arith::AddIOp) { return in(0).add(in(1)); })
          .Case([&](arith::SubIOp) { return in(0).sub(in(1)); })
          .Case([&](arith::MulIOp) { return in(0).multiply(in(1)); })
          .Case([&](arith::AndIOp) { return in(0).binaryAnd(in(1)); })
          .Case([&](arith::ShLIOp) {
            ConstantRange amounts = in(1);
            const APInt *amount = amounts.getSingleElement();
            return amount && amount->ult(width)
                       ? in(0).multiply(APInt::getOneBitSet(width, amount->getZExtValue()))
                       : any;
          })
          .Case([&](arith::ShRSIOp) { return in(0).ashr(in(1)); })
          .Case([&](arith::ShRUIOp) { return in(0).lshr(in(1)); })
          .Case([&](arith::MaxSIOp) { return in(0).smax(in(1)); })
          .Case([&](arith::MinSIOp) { return in(0).smin(in(1)); })
          .Case([&](arith::SelectOp) { return in(1).unionWith(in(2), ConstantRange::Signed); })
          .Case([&](vector::ShuffleOp) { return in(0).unionWith(in(1), ConstantRange::Signed); })
          .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(
              [&](auto) { return in(0).sextOrTrunc(width); })
          .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
              [&](auto) { return in(0).zextOrTrunc(width); })
          .Case<vector::BroadcastOp, vector::ShapeCastOp, vector::ExtractOp>(
              [&](auto) { return in(0); })
          .Case([&](linalg::IndexOp index) {
            auto generic = index->getParentOfType<linalg::LinalgOp>();
            return between(0, generic.getStaticLoopRanges()[index.getDim()] - 1);
          })
          .Case([&](affine::AffineApplyOp apply) {
            auto trips = counterTrips(apply.getOperands());
            if (!trips || apply.getMap().getNumSymbols() != 0)
              return any;
            auto [least, most] = dataflow::valueRange(apply.getMap().getResult(0), *trips);
            return between(least, most);
          })
          .Default(any);
  // An empty range means that the result is always undefined.
  return range.isEmptySet() ? any : range;
}

bool isDivision(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op);
}

static bool isCast(Operation *op) {
  return isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp,
             arith::IndexCastUIOp, arith::BitcastOp>(op);
}

bool isLaneOperator(Operation *op) {
  return isDivision(op) || isCast(op) || isFloatOperator(op) ||
         isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp, arith::OrIOp,
             arith::XOrIOp, arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp, arith::MaxSIOp,
             arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp, arith::CmpIOp, arith::SelectOp>(op);
}

bool isWiring(Operation *op) {
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return !extract.hasDynamicPosition() && !isa<VectorType>(extract.getType());
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(op))
    return laneCount(broadcast.getSourceType()) == 1;
  if (auto shuffle = dyn_cast<vector::ShuffleOp>(op))
    return shuffle.getV1VectorType().getRank() == 1;
  return isCast(op) || isa<vector::ShapeCastOp>(op);
}

unsigned dividerBits(Operation *op, ValueRanges &ranges) {
  if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    return std::max({2U, ranges.bits(op->getOperand(0)), ranges.bits(op->getOperand(1))});
  return std::max(
      {2U, ranges.unsignedBits(op->getOperand(0)), ranges.unsignedBits(op->getOperand(1))});
}

std::optional<int64_t> operatorLatency(Operation *op, const Board &board, ValueRanges &ranges) {
  const Board::Latency &latency = board.latency;
  if (llvm::any_of(op->getResultTypes(),
                   [](Type type) { return !getElementTypeOrSelf(type).isIntOrIndexOrFloat(); }))
    return std::nullopt;
  if (isFloatOperator(op))
    return floatOperator(op, board).latency;
  if (isWiring(op))
    return 0;
  if (isDivision(op))
    return llvm::divideCeilSigned(latency.divide * dividerBits(op, ranges), 32);
  using Result = std::optional<int64_t>;
  return TypeSwitch<Operation *, Result>(op)
      .Case<arith::AddIOp, arith::SubIOp>([&](auto) { return latency.add; })
      .Case<arith::AndIOp, arith::OrIOp, arith::XOrIOp>([&](auto) { return latency.logic; })
      .Case<arith::CmpIOp, arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp>(
          [&](auto) { return latency.compare; })
      .Case([&](dataflow::GuardOp) { return latency.compare + divisionStages(op); })
      .Case<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(
          [&](auto) { return matchPattern(op->getOperand(1), m_Constant()) ? 0 : latency.shift; })
      .Case([&](arith::MulIOp) {
        return latency.multiply + (dspPerLane(op, board, ranges) > 1 ? latency.add : 0);
      })
      .Case([&](arith::SelectOp select) {
        // A choice by the loop counters is a multiplexer in front of the next operator.
        return select.getCondition().getDefiningOp<dataflow::GuardOp>() ? 0 : latency.select;
      })
      .Case([&](affine::AffineApplyOp apply) {
        bool onCounters = counterTrips(apply.getOperands()) && apply.getMap().getNumSymbols() == 0;
        return onCounters ? Result(latency.add + divisionStages(op)) : std::nullopt;
      })
      .Case([](dataflow::InstructionOp call) { return static_cast<int64_t>(call.getLatency()); })
      .Case<dataflow::StreamReadOp, dataflow::ReadResponseOp>(
          [&](auto) { return latency.streamRead; })
      .Case<vector::TransferReadOp, memref::LoadOp>([&](auto) { return latency.memoryRead; })
      .Default([](Operation *other) {
        return dataflow::ChannelAccess::of(other) ? Result(0) : std::nullopt;
      });
}

static int64_t multiplierDsp(Operation *op, const Board &board, ValueRanges &ranges) {
  return std::ssize(partialProducts(op, board.resources.dspInputBits, ranges));
}

/// The LUTs of an integer operator that is 32 bits wide.
static int64_t lutsAt32Bits(Operation *op, const Board &board, ValueRanges &ranges) {
  const Board::Luts &luts = board.luts;
  if (isDivision(op))
    return luts.divide * dividerBits(op, ranges) / 32;
  return TypeSwitch<Operation *, int64_t>(op)
      .Case<arith::AddIOp, arith::SubIOp>([&](auto) { return luts.add; })
      .Case<arith::AndIOp, arith::OrIOp, arith::XOrIOp>([&](auto) { return luts.logic; })
      .Case<arith::CmpIOp, dataflow::GuardOp>([&](auto) { return luts.compare; })
      .Case<arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp>(
          [&](auto) { return luts.compare + luts.select; })
      .Case<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(
          [&](auto) { return matchPattern(op->getOperand(1), m_Constant()) ? 0 : luts.shift; })
      .Case([&](arith::SelectOp) { return luts.select; })
      .Case([&](arith::MulIOp) {
        return luts.add * std::max<int64_t>(0, multiplierDsp(op, board, ranges) - 1);
      })
      .Case([&](affine::AffineApplyOp) { return luts.add * op->getNumOperands(); })
      .Default(int64_t{0});
}

Resources costPerLane(Operation *op, const Board &board, ValueRanges &ranges) {
  if (isFloatOperator(op))
    return floatOperator(op, board).cost;
  int64_t luts = lutsAt32Bits(op, board, ranges);
  if (luts != 0) {
    unsigned bits = ranges.bits(op->getResult(0));
    for (Value operand : op->getOperands())
      bits = std::max(bits, ranges.bits(operand));
    luts = llvm::divideCeilSigned(luts * bits, 32);
  }
  return {.dsp = isa<arith::MulIOp>(op) ? multiplierDsp(op, board, ranges) : 0, .lut = luts};
}

int64_t dspPerLane(Operation *op, const Board &board, ValueRanges &ranges) {
  return costPerLane(op, board, ranges).dsp;
}

int64_t laneCount(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

} // namespace lockstep::hardware
