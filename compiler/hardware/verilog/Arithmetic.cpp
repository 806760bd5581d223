#include "compiler/hardware/verilog/Arithmetic.h"

#include "compiler/hardware/FloatOperators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/verilog/FloatCells.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Schedule.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

using Predicate = arith::CmpIPredicate;

static unsigned typeBits(Value value) { return elementBits(getElementTypeOrSelf(value)); }

/// Sign extension keeps the unsigned order too, so the wider operand's width is enough.
static std::string compare(Predicate predicate, const Signal &left, const Signal &right) {
  static constexpr std::array symbols{"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
  unsigned width = std::max(left.bits, right.bits);
  bool isSigned = predicate >= Predicate::slt && predicate <= Predicate::sge;
  return text(isSigned ? "$signed({0}) {1} $signed({2})" : "{0} {1} {2}", left.lane("i", width),
              symbols.at(static_cast<size_t>(predicate)), right.lane("i", width));
}

/// One lane of the result, `width` bits wide.
static std::string laneExpression(Operation *op, ArrayRef<Signal> in, unsigned width) {
  auto binary = [&](const char *symbol) {
    return text("{0} {1} {2}", in[0].lane("i", width), symbol, in[1].lane("i", width));
  };
  auto choose = [&](const std::string &condition, const Signal &then, const Signal &otherwise) {
    return text("{0} ? {1} : {2}", condition, then.lane("i", width), otherwise.lane("i", width));
  };
  auto pickBy = [&](Predicate predicate) {
    return choose(compare(predicate, in[0], in[1]), in[0], in[1]);
  };
  // A shift by the type's width or more is undefined, so higher bits of the amount do not matter.
  auto amount = [&] {
    return in[1].lane("i", std::max(1U, llvm::Log2_32_Ceil(typeBits(op->getOperand(0)))));
  };
  return TypeSwitch<Operation *, std::string>(op)
      .Case([&](arith::AddIOp) { return binary("+"); })
      .Case([&](arith::SubIOp) { return binary("-"); })
      .Case([&](arith::AndIOp) { return binary("&"); })
      .Case([&](arith::OrIOp) { return binary("|"); })
      .Case([&](arith::XOrIOp) { return binary("^"); })
      .Case([&](arith::MulIOp) {
        // Signed operands let synthesis see how narrow the factors are.
        return text("$signed({0}) * $signed({1})", in[0].lane("i", width), in[1].lane("i", width));
      })
      .Case([&](arith::ShLIOp) { return text("{0} << {1}", in[0].lane("i", width), amount()); })
      .Case([&](arith::ShRSIOp) {
        return text("{0}'($signed({1}) >>> {2})", width,
                    in[0].lane("i", std::max(width, in[0].bits)), amount());
      })
      .Case([&](arith::ShRUIOp shift) {
        return text("{0}'({1} >> {2})", width, in[0].lane("i", typeBits(shift)), amount());
      })
      .Case([&](arith::MaxSIOp) { return pickBy(Predicate::sgt); })
      .Case([&](arith::MinSIOp) { return pickBy(Predicate::slt); })
      .Case([&](arith::MaxUIOp) { return pickBy(Predicate::ugt); })
      .Case([&](arith::MinUIOp) { return pickBy(Predicate::ult); })
      .Case([&](arith::CmpIOp cmp) { return compare(cmp.getPredicate(), in[0], in[1]); })
      .Case([&](arith::SelectOp) { return choose(in[0].lane("i", 1), in[1], in[2]); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
          [&](auto) { return in[0].unsignedLane("i", typeBits(op->getOperand(0)), width); })
      .Default([&](Operation *) { return in[0].lane("i", width); });
}

static void emitDivision(Operation *op, ArrayRef<Signal> in, Datapath &path) {
  unsigned width = dividerBits(op, path.ranges);
  Signal result = path.define(op->getResult(0), cycleOf(op) + latencyOf(op));
  SmallVector<Signal> operands;
  for (const Signal &operand : in) {
    operands.push_back(path.temporary(result.lanes, width));
    path.driveLanes(operands.back(),
                    isa<arith::DivSIOp, arith::RemSIOp>(op)
                        ? operand.lane("i", width)
                        : operand.unsignedLane("i", typeBits(op->getResult(0)), width));
  }
  Signal answer = path.temporary(result.lanes, width + 1);
  path.addLine(
      text("lockstep_divider #(.Width({0}), .Lanes({1}), .Latency({2}), .Remainder(1'b{3})) "
           "u_{4} (",
           width, result.lanes, latencyOf(op), isa<arith::RemSIOp, arith::RemUIOp>(op) ? 1 : 0,
           answer.name));
  path.addLine(text("  .clk_i, .enable_i(advance_o), .dividend_i({0}), .divisor_i({1}), "
                    ".result_o({2}));",
                    operands[0].name, operands[1].name, answer.name));
  path.driveLanes(result, answer.lane("i", result.bits));
}

namespace {

/// Writes affine expressions of loop counters in signed arithmetic that is wide enough for every
/// part. Products are shifts and adds, so that addresses take no DSP.
class AffineWriter {
public:
  AffineWriter(AffineExpr whole, ArrayRef<Signal> counters, ArrayRef<int64_t> trips, unsigned least)
      : counters(counters), trips(trips), width(least) {
    whole.walk([&](AffineExpr part) {
      auto [low, high] = valueRange(part, trips);
      width = std::max(width, 3 + llvm::Log2_64_Ceil(std::max({-low, high, int64_t{1}})));
    });
    expression = write(whole);
  }

  std::string atWidth(unsigned bits) const { return text("{0}'({1})", bits, expression); }
  std::string compared(const char *symbol) const {
    return text("{0} {1} {2}", expression, symbol, number(0));
  }

private:
  std::string number(int64_t value) const {
    return text(value < 0 ? "(-{0}'sd{1})" : "{0}'sd{1}", width, std::abs(value));
  }

  std::string product(const std::string &factor, int64_t constant) const {
    SmallVector<std::string> terms{number(0)};
    for (int bit = 0; (std::abs(constant) >> bit) != 0; ++bit)
      if (((std::abs(constant) >> bit) & 1) != 0)
        terms.push_back(bit == 0 ? factor : text("({0} <<< {1})", factor, bit));
    return "(" +
           llvm::join(llvm::drop_begin(terms, constant > 0 ? 1 : 0), constant > 0 ? " + " : " - ") +
           ")";
  }

  std::string write(AffineExpr part) const {
    if (auto constant = dyn_cast<AffineConstantExpr>(part))
      return number(constant.getValue());
    if (auto counter = dyn_cast<AffineDimExpr>(part))
      return text("$signed({0})", counters[counter.getPosition()].lane("0", width));
    auto binary = cast<AffineBinaryOpExpr>(part);
    std::string left = write(binary.getLHS());
    if (part.getKind() == AffineExprKind::Add)
      return text("({0} + {1})", left, write(binary.getRHS()));
    int64_t right = cast<AffineConstantExpr>(binary.getRHS()).getValue();
    if (part.getKind() == AffineExprKind::Mul)
      return product(left, right);
    // Division truncates, so the dividend is first raised by whole multiples until it is positive.
    int64_t raised = llvm::divideCeilSigned(
        std::max<int64_t>(0, -valueRange(binary.getLHS(), trips).first), right);
    int64_t added = raised * right + (part.getKind() == AffineExprKind::CeilDiv ? right - 1 : 0);
    std::string dividend = added == 0 ? left : text("({0} + {1})", left, number(added));
    if (part.getKind() == AffineExprKind::Mod)
      return text("({0} % {1})", dividend, number(right));
    return text("({0} / {1} - {2})", dividend, number(right), number(raised));
  }

  ArrayRef<Signal> counters;
  ArrayRef<int64_t> trips;
  unsigned width;
  std::string expression;
};

} // namespace

static LogicalResult emitCounterLogic(Operation *op, Datapath &path) {
  auto trips = counterTrips(op->getOperands());
  auto apply = dyn_cast<affine::AffineApplyOp>(op);
  if (!trips || (apply && (apply.getMap().getNumSymbols() != 0 ||
                           !apply.getMap().getResult(0).isPureAffine())))
    return failure();
  auto write = [&](AffineExpr expression, unsigned least) {
    SmallVector<Signal> counters(op->getNumOperands());
    for (auto [loop, counter] : llvm::enumerate(op->getOperands()))
      if (expression.isFunctionOfDim(loop))
        counters[loop] = path.at(counter, cycleOf(op));
    return AffineWriter(expression, counters, *trips, least);
  };
  Signal result = path.define(op->getResult(0), cycleOf(op));
  if (apply) {
    path.driveLanes(result, write(apply.getMap().getResult(0), result.bits).atWidth(result.bits));
    return success();
  }
  IntegerSet set = cast<GuardOp>(op).getSet().getValue();
  SmallVector<std::string> conditions;
  for (auto [side, isEquality] : llvm::zip(set.getConstraints(), set.getEqFlags()))
    conditions.push_back(write(side, 1).compared(isEquality ? "==" : ">="));
  path.driveLanes(result, conditions.empty() ? "1'b1" : llvm::join(conditions, " && "));
  return success();
}

/// For wiring that moves lanes, the source's lane for each of the result's.
static SmallVector<int64_t> movedLanes(Operation *op) {
  int64_t sourceLanes = laneCount(op->getOperand(0).getType());
  if (auto shuffle = dyn_cast<vector::ShuffleOp>(op))
    return llvm::map_to_vector(shuffle.getMask(), [&](int64_t lane) {
      return shuffle.getV1() == shuffle.getV2() ? lane % sourceLanes : lane;
    });
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return {linearize(extract.getStaticPosition(),
                      computeStrides(extract.getSourceVectorType().getShape()))};
  if (isa<vector::ShapeCastOp>(op))
    return llvm::to_vector(llvm::seq(sourceLanes));
  return {};
}

/// The lanes of `low`, then those of `high`.
static Signal join(const Signal &low, const Signal &high, unsigned bits, Datapath &path) {
  Signal lower = path.temporary(low.lanes, bits);
  Signal upper = path.temporary(high.lanes, bits);
  Signal both = path.temporary(low.lanes + high.lanes, bits);
  path.driveLanes(lower, low.lane("i", bits));
  path.driveLanes(upper, high.lane("i", bits));
  path.addLine("assign " + both.name + " = {" + upper.name + ", " + lower.name + "};");
  return both;
}

LogicalResult emitArithmetic(Operation *op, Datapath &path) {
  if (isa<affine::AffineApplyOp, GuardOp>(op))
    return emitCounterLogic(op, path);
  if (!isLaneOperator(op) && !isWiring(op))
    return failure();
  SmallVector<Signal> in = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return path.at(value, cycleOf(op)); });
  if (isFloatOperator(op))
    return emitFloatOperator(op, in, path);
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op)) {
    if (latencyOf(op) < 1)
      return failure();
    emitDivision(op, in, path);
    return success();
  }
  Signal result = path.define(op->getResult(0), cycleOf(op));
  if (isa<vector::ShuffleOp>(op) && op->getOperand(0) != op->getOperand(1))
    in[0] = join(in[0], in[1], result.bits, path);
  if (SmallVector<int64_t> lanes = movedLanes(op); !lanes.empty())
    path.driveFrom(result, in[0], lanes);
  else
    path.driveLanes(result, laneExpression(op, in, result.bits));
  return success();
}

} // namespace lockstep::hardware
