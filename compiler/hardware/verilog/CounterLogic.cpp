#include "compiler/hardware/verilog/CounterLogic.h"

#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/Pipelining.h"
#include "semantics/ir/dataflow/Schedule.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {
namespace {

/// Writes an expression of an op's counters in signed arithmetic that is wide enough for every
/// part. The result is ready `stages` cycles after the op's own.
class AffineWriter {
public:
  AffineWriter(Operation *op, AffineExpr whole, ArrayRef<int64_t> trips, unsigned least,
               Datapath &path)
      : op(op), trips(trips), path(path), width(least), stages(stagesOf(op)) {
    whole.walk([&](AffineExpr part) {
      auto [low, high] = valueRange(part, trips);
      width = std::max(width, 3 + llvm::Log2_64_Ceil(std::max({-low, high, int64_t{1}})));
    });
    expression = write(whole, cycleOf(op) + stages);
  }

  /// A schedule that was written by hand may leave no time for registers.
  static int64_t stagesOf(Operation *op) {
    return divisionStages(op) <= latencyOf(op) ? divisionStages(op) : 0;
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
    if (constant == 0)
      return number(0);
    std::string size = shiftsAndAdds(factor, APInt(64, std::abs(constant)));
    return constant > 0 ? size : text("({0} - {1})", number(0), size);
  }

  std::string read(const Signal &natural) const {
    return text("$signed({0})", natural.field("0", 0, natural.bits, /*isSigned=*/false, width));
  }

  /// A number from 0 to `most`, as a signal of its own.
  Signal hold(const std::string &value, int64_t most) {
    Signal signal = path.temporary(1, std::max(1U, llvm::Log2_64_Ceil(most + 1)));
    path.driveLanes(signal, text("{0}'({1})", signal.bits, value));
    return signal;
  }

  /// The product with a reciprocal that is rounded up, and just precise enough for every dividend.
  Signal divide(const Signal &dividend, int64_t most, int64_t divisor) {
    constexpr unsigned plenty = 192;
    unsigned shift = 0;
    APInt reciprocal(plenty, 1);
    auto power = [&] { return APInt::getOneBitSet(plenty, shift); };
    while (((reciprocal * divisor - power()) * most).uge(power())) {
      ++shift;
      reciprocal = (power() + (divisor - 1)).udiv(divisor);
    }
    std::string factor = dividend.field("0", 0, dividend.bits, false, dividend.bits + shift);
    return hold(text("{0} >> {1}", shiftsAndAdds(factor, reciprocal), shift), most / divisor);
  }

  std::string writeDivision(AffineBinaryOpExpr part, int64_t cycle) {
    int64_t divisor = cast<AffineConstantExpr>(part.getRHS()).getValue();
    int64_t roundsUp = part.getKind() == AffineExprKind::CeilDiv ? divisor - 1 : 0;
    bool isRemainder = part.getKind() == AffineExprKind::Mod;
    auto dividendAt = [&](int64_t when, int64_t added) {
      std::string left = write(part.getLHS(), when);
      return added == 0 ? left : text("({0} + {1})", left, number(added));
    };
    if (!isOddDivision(part))
      return isRemainder
                 ? text("({0} & {1})", dividendAt(cycle, 0), number(divisor - 1))
                 : text("({0} >>> {1})", dividendAt(cycle, roundsUp), llvm::Log2_64(divisor));
    // The dividend is first raised by whole multiples until it is positive.
    auto [low, high] = valueRange(part.getLHS(), trips);
    int64_t raised = llvm::divideCeilSigned(std::max<int64_t>(0, -low), divisor);
    int64_t added = raised * divisor + roundsUp;
    int64_t step = stages == 0 ? 0 : 1;
    Signal dividend = path.delayed(hold(dividendAt(cycle - 2 * step, added), high + added), step);
    std::string quotient = read(path.delayed(divide(dividend, high + added, divisor), step));
    if (isRemainder)
      return text("({0} - {1})", read(path.delayed(dividend, step)), product(quotient, divisor));
    return raised == 0 ? quotient : text("({0} - {1})", quotient, number(raised));
  }

  std::string write(AffineExpr part, int64_t cycle) {
    if (auto constant = dyn_cast<AffineConstantExpr>(part))
      return number(constant.getValue());
    if (auto counter = dyn_cast<AffineDimExpr>(part))
      return text("$signed({0})",
                  path.at(op->getOperand(counter.getPosition()), cycle).lane("0", width));
    auto binary = cast<AffineBinaryOpExpr>(part);
    if (part.getKind() != AffineExprKind::Add && part.getKind() != AffineExprKind::Mul)
      return writeDivision(binary, cycle);
    std::string left = write(binary.getLHS(), cycle);
    if (part.getKind() == AffineExprKind::Add)
      return text("({0} + {1})", left, write(binary.getRHS(), cycle));
    return product(left, cast<AffineConstantExpr>(binary.getRHS()).getValue());
  }

  Operation *op;
  ArrayRef<int64_t> trips;
  Datapath &path;
  unsigned width;
  int64_t stages;
  std::string expression;
};

} // namespace

LogicalResult emitCounterLogic(Operation *op, Datapath &path) {
  auto trips = counterTrips(op->getOperands());
  auto apply = dyn_cast<affine::AffineApplyOp>(op);
  if (!trips || (apply && (apply.getMap().getNumSymbols() != 0 ||
                           !apply.getMap().getResult(0).isPureAffine())))
    return failure();
  Signal result = path.define(op->getResult(0), cycleOf(op) + AffineWriter::stagesOf(op));
  if (apply) {
    AffineWriter writer(op, apply.getMap().getResult(0), *trips, result.bits, path);
    path.driveLanes(result, writer.atWidth(result.bits));
    return success();
  }
  IntegerSet set = cast<GuardOp>(op).getSet().getValue();
  SmallVector<std::string> conditions;
  for (auto [side, isEquality] : llvm::zip(set.getConstraints(), set.getEqFlags()))
    conditions.push_back(
        AffineWriter(op, side, *trips, 1, path).compared(isEquality ? "==" : ">="));
  path.driveLanes(result, conditions.empty() ? "1'b1" : llvm::join(conditions, " && "));
  return success();
}

/// `divisor` divides the expression's largest known divisor, so no division is added.
static AffineExpr divideExactly(AffineExpr expression, int64_t divisor) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary || divisor == 1)
    return expression.floorDiv(divisor);
  AffineExpr left = binary.getLHS();
  if (expression.getKind() == AffineExprKind::Add)
    return divideExactly(left, divisor) + divideExactly(binary.getRHS(), divisor);
  int64_t right = cast<AffineConstantExpr>(binary.getRHS()).getValue();
  if (expression.getKind() == AffineExprKind::Mod)
    return divideExactly(left, divisor) % (right / divisor);
  if (expression.getKind() != AffineExprKind::Mul)
    return divideExactly(left, divisor * right);
  int64_t shared = std::gcd(divisor, right);
  return divideExactly(left, divisor / shared) * (right / shared);
}

std::string dividedOffset(Value offset, int64_t divisor, int64_t cycle, Datapath &path) {
  if (std::optional<int64_t> constant = getConstantIntValue(offset))
    return text("32'd{0}", static_cast<uint32_t>(*constant / divisor));
  auto apply = offset.getDefiningOp<affine::AffineApplyOp>();
  auto trips = apply ? counterTrips(apply.getOperands()) : std::nullopt;
  if (!trips || llvm::isPowerOf2_64(divisor))
    return path.at(offset, cycle).lane("0", 32) + (divisor == 1 ? "" : text(" / 32'd{0}", divisor));
  Signal quotient = path.temporary(1, path.ranges.bits(offset));
  AffineWriter writer(apply, divideExactly(apply.getMap().getResult(0), divisor), *trips,
                      quotient.bits, path);
  path.driveLanes(quotient, writer.atWidth(quotient.bits));
  return path.delayed(quotient, cycle - cycleOf(apply) - AffineWriter::stagesOf(apply))
      .lane("0", 32);
}

} // namespace lockstep::hardware
