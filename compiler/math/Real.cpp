#include "compiler/math/Real.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace lockstep::numerics {

using FloatTest = arith::CmpFPredicate;

unsigned Node::bits() const { return getElementTypeOrSelf(value).getIntOrFloatBitWidth(); }

Type Node::shaped(Type element) const {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? type.clone(element) : element;
}

Node Node::constant(TypedAttr element) const {
  if (auto type = dyn_cast<ShapedType>(shaped(element.getType())))
    element = SplatElementsAttr::get(type, element);
  return build<arith::ConstantOp>(element);
}

Flag Flag::operator&(Flag other) const { return {build<arith::AndIOp>(value, other.value)}; }
Flag Flag::operator|(Flag other) const { return {build<arith::OrIOp>(value, other.value)}; }
Flag Flag::operator^(Flag other) const { return {build<arith::XOrIOp>(value, other.value)}; }
Flag Flag::operator!() const {
  return *this ^ Flag { constant(builder->getIntegerAttr(builder->getI1Type(), 1)) };
}

template <typename Op, typename T>
static T binary(const T &left, const typename T::Other &right) {
  return {left.template build<Op>(left.value, right.beside(left))};
}

Integer Integer::like(int64_t number) const {
  return {constant(IntegerAttr::get(getElementTypeOrSelf(value),
                                    APInt(64, number, /*isSigned=*/true).sextOrTrunc(bits())))};
}
Integer Integer::operator+(Other other) const { return binary<arith::AddIOp>(*this, other); }
Integer Integer::operator-(Other other) const { return binary<arith::SubIOp>(*this, other); }
Integer Integer::operator*(Other other) const { return binary<arith::MulIOp>(*this, other); }
Integer Integer::operator&(Other other) const { return binary<arith::AndIOp>(*this, other); }
Integer Integer::operator|(Other other) const { return binary<arith::OrIOp>(*this, other); }
Integer Integer::operator<<(Other other) const { return binary<arith::ShLIOp>(*this, other); }
Integer Integer::operator>>(Other other) const { return binary<arith::ShRSIOp>(*this, other); }
Integer Integer::shiftInZeros(Other other) const { return binary<arith::ShRUIOp>(*this, other); }
Flag Integer::operator<(Other other) const {
  return {build<arith::CmpIOp>(arith::CmpIPredicate::slt, value, other.beside(*this))};
}
Flag Integer::hasAny(int64_t mask) const {
  return {build<arith::CmpIOp>(arith::CmpIPredicate::ne, (*this & mask).value, like(0).value)};
}

Integer Integer::resize(unsigned width) const {
  if (width == bits())
    return *this;
  Type type = shaped(builder->getIntegerType(width));
  return {width < bits() ? build<arith::TruncIOp>(type, value)
                         : build<arith::ExtUIOp>(type, value)};
}

Real Integer::asReal() const {
  return {build<arith::BitcastOp>(
      shaped(bits() == 32 ? builder->getF32Type() : builder->getF64Type()), value)};
}

Real Integer::toReal(Real like) const {
  return {build<arith::SIToFPOp>(like.value.getType(), value)};
}

Real Real::like(double number) const {
  return {constant(builder->getFloatAttr(getElementTypeOrSelf(value), number))};
}
Real Real::operator+(Other other) const { return binary<arith::AddFOp>(*this, other); }
Real Real::operator-(Other other) const { return binary<arith::SubFOp>(*this, other); }
Real Real::operator*(Other other) const { return binary<arith::MulFOp>(*this, other); }
Real Real::operator/(Other other) const { return binary<arith::DivFOp>(*this, other); }
Real Real::operator-() const { return {build<arith::NegFOp>(value)}; }
Flag Real::operator<(Other other) const {
  return {build<arith::CmpFOp>(FloatTest::OLT, value, other.beside(*this))};
}
Flag Real::operator>(Other other) const {
  return {build<arith::CmpFOp>(FloatTest::OGT, value, other.beside(*this))};
}
Flag Real::equals(Other other) const {
  return {build<arith::CmpFOp>(FloatTest::OEQ, value, other.beside(*this))};
}
Flag Real::isNan() const { return {build<arith::CmpFOp>(FloatTest::UNO, value, value)}; }
Flag Real::hasSign() const { return asBits() < 0; }
Integer Real::asBits() const {
  return {build<arith::BitcastOp>(shaped(builder->getIntegerType(bits())), value)};
}

Real select(Flag condition, double yes, Real no) { return select(condition, no.like(yes), no); }

Real abs(Real x) { return {x.build<math::AbsFOp>(x.value)}; }
Real sqrt(Real x) { return {x.build<math::SqrtOp>(x.value)}; }
Real timesSignOf(Real x, Real other) { return select(other.hasSign(), -x, x); }
Real atMost(Real x, double limit) { return select(x > limit, limit, x); }
Real within(Real x, double limit) { return select(x < -limit, -limit, atMost(x, limit)); }

Real evaluate(const Polynomial &polynomial, Real x) {
  ArrayRef<double> terms = x.bits() == 32 ? polynomial.f32 : polynomial.f64;
  Real sum = x.like(terms.back());
  for (double term : llvm::reverse(terms.drop_back()))
    sum = sum * x + term;
  return sum;
}

Real leadingBits(Real x, int bits) {
  return (x.asBits() & -(int64_t{1} << (x.precision() - bits))).asReal();
}

std::pair<double, double> split(Constant constant, int bits) {
  int shift = bits - 1 - std::ilogb(constant.high);
  double head = std::ldexp(std::round(std::ldexp(constant.high, shift)), -shift);
  return {head, constant.high - head + constant.low};
}

Pair Pair::of(Constant constant, Real like) {
  auto [high, low] = split(constant, like.precision());
  return {like.like(high), like.like(low)};
}

Pair Pair::operator+(const Pair &other) const {
  Pair sum = exactSum(high, other.high);
  return orderedSum(sum.high, sum.low + (low + other.low));
}

Pair Pair::operator*(const Pair &other) const {
  Pair leading = product(high, other.high);
  return orderedSum(leading.high, leading.low + (high * other.low + low * other.high));
}

Pair exactSum(Real a, Real b) {
  Real sum = a + b;
  Real fromB = sum - a;
  return {sum, (a - (sum - fromB)) + (b - fromB)};
}

Pair orderedSum(Real larger, Real smaller) {
  Real sum = larger + smaller;
  return {sum, smaller - (sum - larger)};
}

/// Products of halves are exact, so no fused multiply-add is needed.
Pair product(Real a, Real b) {
  Real aHead = leadingBits(a, a.precision() / 2);
  Real bHead = leadingBits(b, b.precision() / 2);
  Real aTail = a - aHead;
  Real bTail = b - bHead;
  Real rounded = a * b;
  return {rounded, (aHead * bHead - rounded) + aHead * bTail + aTail * bHead + aTail * bTail};
}

} // namespace lockstep::numerics
