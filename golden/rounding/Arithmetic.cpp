// The rules for ops that make, combine and compare floats.
#include "golden/Elements.h"
#include "golden/rounding/Tracker.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::rounding {

/// A math function may be four ulps off, and an ulp is at most two units of rounding.
static constexpr double functionUnits = 8;

static Precision precisionOf(Value value) {
  return Precision::of(semanticsOf(getElementTypeOrSelf(value)));
}

SmallVector<Tensor, partsOfSum> splitIntoParts(const Tensor &tensor) {
  SmallVector<Tensor, partsOfSum> parts(partsOfSum,
                                        Tensor(cast<RankedTensorType>(widened(tensor.type()))));
  for (int64_t position = 0, size = tensor.size(); position < size; ++position) {
    Sum<double> sum = asSum(exactly(floatAt(tensor, position)));
    for (auto [part, number] :
         llvm::zip(parts, std::array{sum.value, sum.error, sum.magnitude, sum.terms}))
      part.setBits(position, APInt::doubleToBits(number));
  }
  return parts;
}

Sum<Real> Tracker::sumOf(Value original) {
  ArrayRef<Value> values = parts.at(original);
  return {
      {&builder, values[0]}, {&builder, values[1]}, {&builder, values[2]}, {&builder, values[3]}};
}

Bounded<Real> Tracker::settled(Value original) {
  return settle(sumOf(original), precisionOf(original));
}

void Tracker::define(Operation *op, const Sum<Real> &result) {
  parts[op->getResult(0)] = {result.value.ir, result.error.ir, result.magnitude.ir,
                             result.terms.ir};
}

/// The same op on other operands, in f64.
Real Tracker::applyTo(Operation *op, ArrayRef<Real> operands) {
  Operation *copy = builder.insert(op->cloneWithoutRegions());
  copy->setOperands(llvm::map_to_vector(operands, [](Real operand) { return operand.ir; }));
  Value result = copy->getResult(0);
  result.setType(widened(result.getType()));
  return {&builder, result};
}

static std::optional<Tensor> tensorOf(TypedAttr attribute) {
  auto shaped = dyn_cast<ShapedType>(attribute.getType());
  Tensor tensor(RankedTensorType::get(shaped ? shaped.getShape() : ArrayRef<int64_t>(),
                                      getElementTypeOrSelf(attribute.getType())));
  if (auto scalar = dyn_cast<FloatAttr>(attribute)) {
    tensor.setBits(0, scalar.getValue().bitcastToAPInt());
    return tensor;
  }
  if (auto dense = dyn_cast<DenseElementsAttr>(attribute)) {
    for (auto [position, value] : llvm::enumerate(dense.getValues<APFloat>()))
      tensor.setBits(static_cast<int64_t>(position), value.bitcastToAPInt());
    return tensor;
  }
  auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
  if (!resource || resource.getData().size() != tensor.bytes().size())
    return std::nullopt;
  llvm::copy(resource.getData(), tensor.mutableBytes().begin());
  return tensor;
}

bool Tracker::trackConstant(arith::ConstantOp op) {
  std::optional<Tensor> tensor = tensorOf(op.getValue());
  if (!tensor)
    return false;
  SmallVector<Value> values;
  for (const Tensor &part : splitIntoParts(*tensor)) {
    StringRef bytes = llvm::toStringRef(part.bytes());
    auto shaped = dyn_cast<ShapedType>(widened(op.getType()));
    values.push_back(
        arith::ConstantOp::create(builder, shaped ? TypedAttr(DenseElementsAttr::getFromRawBuffer(
                                                        shaped, {bytes.data(), bytes.size()}))
                                                  : builder.getF64FloatAttr(floatAt(part, 0))));
  }
  bind(op.getResult(), values);
  return true;
}

static Sum<Real> negated(Sum<Real> sum) {
  sum.value = sum.value.make<arith::NegFOp>(sum.value.ir);
  return sum;
}

bool Tracker::trackArithmetic(Operation *op) {
  auto sum = [&](unsigned operand) { return sumOf(op->getOperand(operand)); };
  auto number = [&](unsigned operand) { return settled(op->getOperand(operand)); };
  auto rounded = [&](const Bounded<Real> &x) {
    return asSum(round(x, precisionOf(op->getResult(0))));
  };
  // The op moves its result no further than its operands move.
  auto steady = [&](auto) {
    Bounded<Real> a = number(0);
    if (op->getNumOperands() == 1)
      return asSum<Real>({applyTo(op, a.value), a.error});
    Bounded<Real> b = number(1);
    return asSum<Real>({applyTo(op, {a.value, b.value}), larger(a.error, b.error)});
  };
  auto fromInteger = [&](auto) {
    Real integer{&builder, parts.at(op->getOperand(0)).front()};
    return rounded(exactly(applyTo(op, integer)));
  };

  std::optional<Sum<Real>> result =
      llvm::TypeSwitch<Operation *, std::optional<Sum<Real>>>(op)
          .Case([&](arith::AddFOp) { return add(sum(0), sum(1)); })
          .Case([&](arith::SubFOp) { return add(sum(0), negated(sum(1))); })
          .Case([&](arith::NegFOp) { return negated(sum(0)); })
          .Case([&](arith::MulFOp) { return rounded(multiply(number(0), number(1))); })
          .Case([&](arith::DivFOp) { return rounded(divide(number(0), number(1))); })
          .Case<math::FmaOp, vector::FMAOp>(
              [&](auto) { return add(rounded(multiply(number(0), number(1))), sum(2)); })
          .Case([&](arith::ExtFOp) { return asSum(number(0)); })
          .Case([&](arith::TruncFOp narrowing) {
            // Rounding in one direction errs by twice as much as rounding to nearest.
            return asSum(
                round(number(0), precisionOf(narrowing), narrowing.getRoundingmodeAttr() ? 2 : 1));
          })
          .Case<arith::SIToFPOp, arith::UIToFPOp>(fromInteger)
          .Case<arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp, arith::MinNumFOp,
                math::AbsFOp>(steady)
          .Default([](Operation *) { return std::nullopt; });
  if (result)
    define(op, *result);
  return result.has_value();
}

bool Tracker::trackFunction(Operation *op) {
  bool givesInteger =
      isa<math::CeilOp, math::FloorOp, math::RoundEvenOp, math::RoundOp, math::TruncOp>(op);
  bool isMonotonic =
      givesInteger || isa<math::AtanOp, math::CbrtOp, math::ErfOp, math::Exp2Op, math::ExpM1Op,
                          math::ExpOp, math::Log10Op, math::Log1pOp, math::Log2Op, math::LogOp,
                          math::RsqrtOp, math::SqrtOp, math::TanhOp>(op);
  if (!isMonotonic && !isa<math::CosOp, math::SinOp>(op))
    return false;

  Bounded<Real> x = settled(op->getOperand(0));
  // The slope of a sine is at most one. A monotonic function is furthest off at an end.
  Bounded<Real> y{applyTo(op, x.value), x.error};
  if (isMonotonic) {
    Real furthest = larger(magnitudeOf(applyTo(op, x.value + x.error) - y.value),
                           magnitudeOf(applyTo(op, x.value - x.error) - y.value));
    // An exact infinity would otherwise give infinity minus infinity.
    y.error = choose(x.error == constantLike(x.error, 0), x.error, furthest);
  }
  define(op, asSum(givesInteger ? y : round(y, precisionOf(op->getResult(0)), functionUnits)));
  return true;
}

static bool onlySelectsFloats(Value condition) {
  return llvm::all_of(condition.getUsers(), [](Operation *user) {
    auto select = dyn_cast<arith::SelectOp>(user);
    return select && isa<FloatType, VectorType>(select.getType()) && isTracked(select.getType());
  });
}

/// Comparisons, selections by them, and conversions to integers: where a small error can jump.
bool Tracker::trackDecision(Operation *op) {
  auto insist = [&](Real certain) {
    if (isa<ShapedType>(certain.ir.getType()))
      return false;
    cf::AssertOp::create(builder, certain.ir, "rounding could change the result of this op");
    return true;
  };

  if (auto comparison = dyn_cast<arith::CmpFOp>(op)) {
    Bounded<Real> a = settled(comparison.getLhs());
    Bounded<Real> b = settled(comparison.getRhs());
    Real error = a.error + b.error;
    Real certain =
        error < magnitudeOf(a.value - b.value) || error < constantLike(error, negligibleError);
    certainties[comparison] = certain;
    bind(comparison.getResult(), applyTo(op, {a.value, b.value}).ir);
    return onlySelectsFloats(comparison) || insist(certain);
  }

  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    Bounded<Real> x = settled(op->getOperand(0));
    auto truncated = [](Real end) { return end.make<math::TruncOp>(end.ir); };
    bind(op->getResult(0), applyTo(op, x.value).ir);
    return insist(truncated(x.value - x.error) == truncated(x.value + x.error));
  }

  auto select = dyn_cast<arith::SelectOp>(op);
  if (!select || !certainties.contains(select.getCondition()) ||
      !onlySelectsFloats(select.getCondition()))
    return false;
  Real condition{&builder, parts.at(select.getCondition()).front()};
  Bounded<Real> yes = settled(select.getTrueValue());
  Bounded<Real> no = settled(select.getFalseValue());
  Real eitherWay = magnitudeOf(yes.value - no.value) + larger(yes.error, no.error);
  define(op, asSum<Real>({choose(condition, yes.value, no.value),
                          choose(certainties.at(select.getCondition()),
                                 choose(condition, yes.error, no.error), eitherWay)}));
  return true;
}

} // namespace lockstep::rounding
