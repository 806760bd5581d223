// Values whose C++ operators build `arith` ops, so that a numerical method reads as its formula.
// They are scalars, vectors or tensors, all of one shape.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace lockstep::numerics {

/// A real number to twice a double's precision.
struct Constant {
  double high, low;
};

/// Coefficients, from the constant term up.
struct Polynomial {
  std::initializer_list<double> f32, f64;
};

#include "compiler/math/Coefficients.inc"

struct Node {
  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;

  unsigned bits() const;
  /// `element` in this value's shape.
  mlir::Type shaped(mlir::Type element) const;
  Node constant(mlir::TypedAttr element) const;
  template <typename Op, typename... Arguments>
  Node build(Arguments... arguments) const {
    return {builder, Op::create(*builder, arguments...)};
  }
};

struct Flag : Node {
  Flag operator&(Flag other) const;
  Flag operator|(Flag other) const;
  Flag operator^(Flag other) const;
  Flag operator!() const;
};

/// A value, or a number that takes the type of the other operand.
template <typename T, typename Number>
class OrNumber {
public:
  OrNumber(T node) : node(node) {}
  OrNumber(Number number) : number(number) {}
  mlir::Value beside(const T &other) const { return (node ? *node : other.like(number)).value; }

private:
  std::optional<T> node;
  Number number{};
};

struct Real;

/// It wraps.
struct Integer : Node {
  using Other = OrNumber<Integer, int64_t>;

  Integer like(int64_t number) const;
  Integer operator+(Other other) const;
  Integer operator-(Other other) const;
  Integer operator*(Other other) const;
  Integer operator&(Other other) const;
  Integer operator|(Other other) const;
  Integer operator<<(Other other) const;
  /// Keeps the sign.
  Integer operator>>(Other other) const;
  Integer shiftInZeros(Other other) const;
  Flag operator<(Other other) const;
  Flag hasAny(int64_t mask) const;
  /// Truncates, or extends with zeros.
  Integer resize(unsigned width) const;
  /// The float with these bits.
  Real asReal() const;
  /// This signed number, as a float of the type of `like`.
  Real toReal(Real like) const;
};

/// An f32 or f64. Each operator rounds once, and comparisons are false on a NaN.
struct Real : Node {
  using Other = OrNumber<Real, double>;

  /// The bits of the significand, the leading one included.
  int precision() const { return bits() == 32 ? 24 : 53; }
  int exponentBias() const { return bits() == 32 ? 127 : 1023; }
  Real like(double number) const;
  Real operator+(Other other) const;
  Real operator-(Other other) const;
  Real operator*(Other other) const;
  Real operator/(Other other) const;
  Real operator-() const;
  Flag operator<(Other other) const;
  Flag operator>(Other other) const;
  Flag equals(Other other) const;
  Flag isNan() const;
  /// True for -0 too.
  Flag hasSign() const;
  Integer asBits() const;
};

template <typename T>
T select(Flag condition, T yes, typename T::Other no) {
  return {yes.template build<mlir::arith::SelectOp>(condition.value, yes.value, no.beside(yes))};
}
Real select(Flag condition, double yes, Real no);

Real abs(Real x);
Real sqrt(Real x);
/// `x`, negated if `other` has its sign bit set.
Real timesSignOf(Real x, Real other);
/// These two keep a NaN.
Real atMost(Real x, double limit);
Real within(Real x, double limit);
Real evaluate(const Polynomial &polynomial, Real x);
/// `x` with only its first `bits` significant bits.
Real leadingBits(Real x, int bits);
/// The leading `bits` of a constant and the rest. Small multiples of the first are exact.
std::pair<double, double> split(Constant constant, int bits);

/// The sum of a float and a much smaller one, which has about twice the precision.
struct Pair {
  Real high, low;

  static Pair of(Constant constant, Real like);
  Pair operator+(const Pair &other) const;
  Pair operator*(const Pair &other) const;
};

Pair exactSum(Real a, Real b);
/// Cheaper, if `larger` is zero or has no smaller exponent.
Pair orderedSum(Real larger, Real smaller);
Pair product(Real a, Real b);

} // namespace lockstep::numerics
