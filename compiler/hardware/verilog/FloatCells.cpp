#include "compiler/hardware/verilog/FloatCells.h"

#include "compiler/hardware/FloatOperators.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

namespace {

struct Cell {
  std::string parameters;   ///< Besides the format, the lanes and the latency.
  unsigned integerBits = 0; ///< Of an operand or a result that is an integer.
};

} // namespace

static std::string parameter(const Twine &name, int64_t value) {
  return text(", .{0}({1})", name.str(), value);
}

static std::string formatParameters(Type type, StringRef prefix = "") {
  auto format = cast<FloatType>(getElementTypeOrSelf(type));
  unsigned precision = format.getFPMantissaWidth();
  return parameter(prefix + "ExponentBits", format.getWidth() - precision) +
         parameter(prefix + "FractionBits", precision - 1);
}

/// The cells number the modes as arith does.
static std::string rounding(arith::RoundingMode mode) {
  return parameter("Rounding", static_cast<int64_t>(mode));
}

static int64_t relationsOf(arith::CmpFPredicate predicate) {
  constexpr int64_t less = 1;
  constexpr int64_t equal = 2;
  constexpr int64_t greater = 4;
  constexpr int64_t unordered = 8;
  auto holds = [&](const APFloat &left, double right) {
    return arith::applyCmpPredicate(predicate, left, APFloat(right));
  };
  APFloat zero(0.0);
  return (holds(zero, 1) ? less : 0) + (holds(zero, 0) ? equal : 0) +
         (holds(zero, -1) ? greater : 0) + (holds(zero, NAN) ? unordered : 0);
}

static Cell classifier(Operation *op) {
  constexpr int64_t tiny = 1;
  constexpr int64_t normal = 2;
  constexpr int64_t infinite = 4;
  constexpr int64_t nan = 8;
  int64_t classes = TypeSwitch<Operation *, int64_t>(op)
                        .Case([&](math::IsNaNOp) { return nan; })
                        .Case([&](math::IsInfOp) { return infinite; })
                        .Case([&](math::IsNormalOp) { return normal; })
                        .Default(tiny + normal);
  return {parameter("Classes", classes), 1};
}

static Cell cellOf(Operation *op, ValueRanges &ranges) {
  using Mode = arith::RoundingMode;
  auto whole = [](Mode mode) { return Cell{rounding(mode)}; };
  auto resize = [&](Mode mode) {
    return Cell{formatParameters(op->getResult(0).getType(), "To") + rounding(mode)};
  };
  auto withInteger = [](unsigned bits, const std::string &more) {
    bits = std::max(2U, bits);
    return Cell{parameter("IntegerBits", bits) + more, bits};
  };
  Value first = op->getOperand(0);
  return TypeSwitch<Operation *, Cell>(op)
      .Case([](arith::SubFOp) { return Cell{parameter("Subtract", 1)}; })
      .Case([](arith::CmpFOp compare) {
        return Cell{parameter("Relations", relationsOf(compare.getPredicate())), 1};
      })
      .Case<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp>([&](auto) {
        return Cell{parameter("Greater", isa<arith::MaximumFOp, arith::MaxNumFOp>(op) ? 1 : 0) +
                    parameter("SkipsNan", isa<arith::MinNumFOp, arith::MaxNumFOp>(op) ? 1 : 0)};
      })
      .Case([&](math::FloorOp) { return whole(Mode::downward); })
      .Case([&](math::CeilOp) { return whole(Mode::upward); })
      .Case([&](math::TruncOp) { return whole(Mode::toward_zero); })
      .Case([&](math::RoundOp) { return whole(Mode::to_nearest_away); })
      .Case([&](math::RoundEvenOp) { return whole(Mode::to_nearest_even); })
      .Case([&](arith::ExtFOp) { return resize(Mode::to_nearest_even); })
      .Case([&](arith::TruncFOp narrow) {
        return resize(narrow.getRoundingmode().value_or(Mode::to_nearest_even));
      })
      .Case([&](arith::SIToFPOp) { return withInteger(ranges.bits(first), ""); })
      .Case([&](arith::UIToFPOp) {
        return withInteger(ranges.unsignedBits(first) - 1, parameter("Signed", 0));
      })
      .Case<arith::FPToSIOp, arith::FPToUIOp>(
          [&](auto) { return withInteger(ranges.bits(op->getResult(0)), ""); })
      .Case<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp, math::IsNormalOp>(classifier)
      .Default(Cell());
}

static void emitSignChange(Operation *op, ArrayRef<Signal> in, Datapath &path) {
  Signal result = path.define(op->getResult(0), cycleOf(op));
  std::string sign = text("({0}'d1 << {1})", result.bits, result.bits - 1);
  std::string value = in[0].lane("i", result.bits);
  std::string magnitude = text("{0} & ~{1}", value, sign);
  if (isa<arith::NegFOp>(op))
    path.driveLanes(result, text("{0} ^ {1}", value, sign));
  else if (isa<math::AbsFOp>(op))
    path.driveLanes(result, magnitude);
  else
    path.driveLanes(result, text("{0} | {1} & {2}", magnitude, in[1].lane("i", result.bits), sign));
}

/// The operand as a named signal with lanes of `bits`.
static Signal asPort(Operation *op, const Signal &operand, unsigned bits, Datapath &path) {
  if (!operand.constant && operand.bits == bits && !isa<arith::UIToFPOp>(op))
    return operand;
  Signal port = path.temporary(operand.lanes, bits);
  unsigned typeBits = elementBits(getElementTypeOrSelf(op->getOperand(0)));
  path.driveLanes(port, isa<arith::UIToFPOp>(op) ? operand.unsignedLane("i", typeBits, bits)
                                                 : operand.lane("i", bits));
  return port;
}

LogicalResult emitFloatOperator(Operation *op, ArrayRef<Signal> operands, Datapath &path) {
  if (floatCellName(op).empty()) {
    emitSignChange(op, operands, path);
    return success();
  }
  if (latencyOf(op) < 1)
    return failure();
  Cell cell = cellOf(op, path.ranges);
  bool takesInteger = isa<arith::SIToFPOp, arith::UIToFPOp>(op);
  Signal result = path.define(op->getResult(0), cycleOf(op) + latencyOf(op));
  bool isCut = !takesInteger && cell.integerBits > result.bits;
  Signal answer = isCut ? path.temporary(result.lanes, cell.integerBits) : result;

  SmallVector<std::pair<std::string, Signal>> ports;
  for (auto [letter, operand] : llvm::zip(StringRef("abc"), operands))
    ports.emplace_back(text("{0}_i", letter),
                       asPort(op, operand, takesInteger ? cell.integerBits : operand.bits, path));
  ports.emplace_back("result_o", answer);
  Type format = (takesInteger ? op->getResult(0) : op->getOperand(0)).getType();
  path.addLaneCell(text("lockstep_float_{0}", floatCellName(op)),
                   parameter("Latency", latencyOf(op)) + formatParameters(format) + cell.parameters,
                   ports);
  if (isCut)
    path.driveLanes(result, answer.lane("i", result.bits));
  return success();
}

} // namespace lockstep::hardware
