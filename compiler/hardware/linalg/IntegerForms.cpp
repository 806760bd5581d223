#include "compiler/hardware/linalg/IntegerForms.h"

#include "compiler/hardware/linalg/Constants.h"
#include "compiler/hardware/linalg/Generics.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace lockstep::hardware {

using Predicate = arith::CmpIPredicate;

/// Functions of wider values than this are not tabulated.
static constexpr unsigned widestTable = 10;

static APInt roundAndClamp(double value, unsigned bits) {
  double clamped = std::clamp(std::nearbyint(value), static_cast<double>(llvm::minIntN(bits)),
                              static_cast<double>(llvm::maxIntN(bits)));
  return {bits, static_cast<uint64_t>(std::isnan(value) ? 0 : static_cast<int64_t>(clamped)),
          /*isSigned=*/true};
}

static double toDouble(APFloat value) {
  bool isInexact = false;
  value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &isInexact);
  return value.convertToDouble();
}

static Value number(ImplicitLocOpBuilder &builder, Type type, int64_t value) {
  return arith::ConstantOp::create(builder, builder.getIntegerAttr(type, value));
}

static Value resize(ImplicitLocOpBuilder &builder, Value value, Type type,
                    bool isUnsigned = false) {
  return convertScalarToDtype(builder, builder.getLoc(), value, type, isUnsigned);
}

Value IntegerForms::constant(ImplicitLocOpBuilder &builder, arith::ConstantOp op) const {
  unsigned bits = integer.getWidth();
  auto plain = [&](const APFloat &value) {
    return roundAndClamp(toDouble(value), std::min(bits, constantBits)).sext(bits);
  };
  if (auto scalar = dyn_cast<FloatAttr>(op.getValue()))
    return arith::ConstantOp::create(builder, IntegerAttr::get(integer, plain(scalar.getValue())));
  DenseElementsAttr values = elementsOf(op);
  if (values.isSplat())
    return arith::ConstantOp::create(builder, values.mapValues(integer, plain));

  double largest = 0;
  for (const APFloat &value : values.getValues<APFloat>())
    largest = value.isFinite() ? std::max(largest, std::abs(toDouble(value))) : largest;
  double scale = largest == 0 ? 1 : static_cast<double>(llvm::maxIntN(constantBits)) / largest;
  Value stored = arith::ConstantOp::create(
      builder, values.mapValues(builder.getIntegerType(constantBits), [&](const APFloat &value) {
        return roundAndClamp(toDouble(value) * scale, constantBits);
      }));
  if (constantBits == bits)
    return stored;
  return buildElementwise(builder, builder.getLoc(), cast<RankedTensorType>(op.getType()), stored,
                          [&](OpBuilder &nested, ValueRange elements) {
                            ImplicitLocOpBuilder inner(builder.getLoc(), nested);
                            Value top = elements[0];
                            if (constantBits > bits)
                              top = arith::ShRSIOp::create(
                                  inner, top, number(inner, top.getType(), constantBits - bits));
                            return resize(inner, top, integer);
                          });
}

static auto realFunction(Operation *op) -> double (*)(double) {
  using Function = double (*)(double);
  return llvm::StringSwitch<Function>(op->getName().stripDialect())
      .Case("exp", [](double x) { return std::exp(x); })
      .Case("exp2", [](double x) { return std::exp2(x); })
      .Case("log", [](double x) { return std::log(x); })
      .Case("sqrt", [](double x) { return std::sqrt(x); })
      .Case("rsqrt", [](double x) { return 1 / std::sqrt(x); })
      .Case("tanh", [](double x) { return std::tanh(x); })
      .Case("erf", [](double x) { return std::erf(x); })
      .Case("sin", [](double x) { return std::sin(x); })
      .Case("cos", [](double x) { return std::cos(x); })
      .Default(nullptr);
}

Value IntegerForms::throughFloats(ImplicitLocOpBuilder &builder, Operation *op) const {
  Type real = builder.getF64Type();
  Operation *copy = op->clone();
  for (OpOperand &operand : copy->getOpOperands())
    if (!isa<math::FPowIOp>(op) || operand.getOperandNumber() == 0)
      operand.set(arith::SIToFPOp::create(builder, real, operand.get()));
  Value value = builder.insert(copy)->getResult(0);
  if (value.getType() != integer)
    return value;
  value.setType(real);
  auto limit = [&](int64_t bound) -> Value {
    return arith::ConstantOp::create(builder, builder.getF64FloatAttr(static_cast<double>(bound)));
  };
  Value isNumber = arith::CmpFOp::create(builder, arith::CmpFPredicate::ORD, value, value);
  value = math::RoundEvenOp::create(builder, value);
  value = arith::SelectOp::create(builder, isNumber, value, limit(0));
  value = arith::MaximumFOp::create(builder, value, limit(llvm::minIntN(integer.getWidth())));
  value = arith::MinimumFOp::create(builder, value, limit(llvm::maxIntN(integer.getWidth())));
  return arith::FPToSIOp::create(builder, integer, value);
}

Value IntegerForms::function(ImplicitLocOpBuilder &builder, Operation *op) const {
  Value x = op->getOperand(0);
  if (APInt power; isa<math::PowFOp, math::FPowIOp>(op) &&
                   matchPattern(op->getOperand(1), m_ConstantInt(&power)) &&
                   (power == 2 || power == 3)) {
    Value square = arith::MulIOp::create(builder, x, x);
    return power == 2 ? square : arith::MulIOp::create(builder, square, x);
  }
  unsigned bits = integer.getWidth();
  auto *compute = realFunction(op);
  if (!compute || bits > widestTable)
    return throughFloats(builder, op);
  // Indexed by the value's bits, so that negative values come last.
  SmallVector<APInt> entries;
  for (uint64_t pattern : llvm::seq(uint64_t{1} << bits))
    entries.push_back(roundAndClamp(compute(APInt(bits, pattern).signedRoundToDouble()), bits));
  auto outside = OpBuilder::atBlockBegin(&op->getParentOfType<func::FuncOp>().front());
  Value table = arith::ConstantOp::create(
      outside, op->getLoc(),
      DenseElementsAttr::get(RankedTensorType::get({std::ssize(entries)}, integer), entries));
  Value index = arith::IndexCastUIOp::create(builder, builder.getIndexType(), x);
  return tensor::ExtractOp::create(builder, table, index);
}

/// In twice the width, where no quotient overflows, and by one instead of zero.
template <typename Op>
static Value divide(ImplicitLocOpBuilder &builder, Value left, Value right) {
  Type wide = builder.getIntegerType(2 * left.getType().getIntOrFloatBitWidth());
  Value dividend = resize(builder, left, wide);
  Value divisor = resize(builder, right, wide);
  Value isZero = arith::CmpIOp::create(builder, Predicate::eq, divisor, number(builder, wide, 0));
  divisor = arith::SelectOp::create(builder, isZero, number(builder, wide, 1), divisor);
  return resize(builder, Op::create(builder, dividend, divisor), left.getType());
}

static Value compare(ImplicitLocOpBuilder &builder, arith::CmpFPredicate predicate, Value left,
                     Value right) {
  // Without NaNs, the ordered and the unordered test of a relation agree.
  StringRef name = arith::stringifyCmpFPredicate(predicate);
  StringRef relation = name.drop_front();
  auto exact = arith::symbolizeCmpIPredicate(
      relation == "eq" || relation == "ne" ? relation.str() : "s" + relation.str());
  if (exact)
    return arith::CmpIOp::create(builder, *exact, left, right);
  return arith::ConstantOp::create(builder, builder.getBoolAttr(name == "true" || name == "ord"));
}

Value IntegerForms::of(Operation *op) const {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto in = [&](unsigned position) { return op->getOperand(position); };
  Type result = op->getResult(0).getType();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp value) { return constant(builder, value); })
      .Case([&](arith::AddFOp) { return arith::AddIOp::create(builder, in(0), in(1)); })
      .Case([&](arith::SubFOp) { return arith::SubIOp::create(builder, in(0), in(1)); })
      .Case([&](arith::MulFOp) { return arith::MulIOp::create(builder, in(0), in(1)); })
      .Case([&](arith::DivFOp) { return divide<arith::DivSIOp>(builder, in(0), in(1)); })
      .Case([&](arith::RemFOp) { return divide<arith::RemSIOp>(builder, in(0), in(1)); })
      .Case([&](arith::NegFOp) {
        return arith::SubIOp::create(builder, number(builder, integer, 0), in(0));
      })
      .Case<arith::MaximumFOp, arith::MaxNumFOp>(
          [&](auto) { return arith::MaxSIOp::create(builder, in(0), in(1)); })
      .Case<arith::MinimumFOp, arith::MinNumFOp>(
          [&](auto) { return arith::MinSIOp::create(builder, in(0), in(1)); })
      .Case([&](arith::CmpFOp test) { return compare(builder, test.getPredicate(), in(0), in(1)); })
      .Case<arith::SIToFPOp, arith::FPToSIOp, arith::FPToUIOp>(
          [&](auto) { return resize(builder, in(0), result); })
      .Case([&](arith::UIToFPOp) { return resize(builder, in(0), result, /*isUnsigned=*/true); })
      .Case<arith::ExtFOp, arith::TruncFOp, math::FloorOp, math::CeilOp, math::RoundOp,
            math::RoundEvenOp, math::TruncOp>([&](auto) { return in(0); })
      .Case([&](math::AbsFOp) { return math::AbsIOp::create(builder, in(0)); })
      .Case([&](math::FmaOp) {
        return arith::AddIOp::create(builder, arith::MulIOp::create(builder, in(0), in(1)), in(2));
      })
      .Default([&](Operation *) { return function(builder, op); });
}

} // namespace lockstep::hardware
