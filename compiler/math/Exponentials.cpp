#include "compiler/math/Functions.h"

#include <cmath>

namespace lockstep::numerics {

/// Beyond this, `exp(-x)` is less than half an ulp of 1.
static constexpr double saturation = 40;

/// Beyond this, an exponential is zero or infinite.
static double expLimit(Real x) { return x.bits() == 32 ? 110 : 760; }

namespace {

struct Nearest {
  Real real;
  Integer integer;
};

/// An exponential as `2^power * (1 + head + rest)`.
struct Exponential {
  Integer power;
  Real head, rest;

  Real fraction() const { return head + rest; }
  Real significand() const {
    Pair leading = orderedSum(head.like(1), head);
    return leading.high + (leading.low + rest);
  }
};

} // namespace

/// Adding a large number rounds to an integer and leaves it in the low bits. Unlike a conversion,
/// this is defined for a NaN.
static Nearest nearest(Real x) {
  Real large = x.like(std::ldexp(1.5, x.precision() - 1));
  Real sum = x + large;
  return {sum - large, sum.asBits() - large.asBits()};
}

static Real powerOfTwo(Integer power, Real like) {
  return ((power + like.exponentBias()) << (like.precision() - 1)).asReal();
}

/// In two steps, so that the result may be subnormal or overflow.
static Real scale(Real x, Integer power) {
  Integer half = power >> 1;
  return x * powerOfTwo(half, x) * powerOfTwo(power - half, x);
}

static Exponential withRemainder(Integer power, Real head, Real tail) {
  Real r = head + tail;
  return {power, head, tail + r * r * evaluate(expTail, r)};
}

/// `x` is within `expLimit`.
static Exponential reduce(Real x, std::optional<Real> low = std::nullopt) {
  Nearest k = nearest(x * log2OfE.high);
  auto [head, tail] = split(ln2, x.precision() - 12);
  Real small = k.real * -tail;
  return withRemainder(k.integer, x - k.real * head, low ? small + *low : small);
}

Real exp(Real x) {
  Exponential e = reduce(within(x, expLimit(x)));
  return scale(e.significand(), e.power);
}

Real expOfPair(const Pair &x) {
  double limit = expLimit(x.high);
  Exponential e = reduce(within(x.high, limit), select(abs(x.high) < limit, x.low, 0.0));
  return scale(e.significand(), e.power);
}

Real exp2(Real x) {
  x = within(x, 1.5 * expLimit(x));
  Nearest k = nearest(x);
  Real r = (x - k.real) * ln2.high;
  Exponential e = withRemainder(k.integer, r, r.like(0));
  return scale(e.significand(), e.power);
}

/// The exponent is within `saturation`.
static Real lessOne(const Exponential &e) {
  Real unit = powerOfTwo(e.power, e.head);
  return (unit * e.head + (unit - 1.0)) + unit * e.rest;
}

Real expm1(Real x) {
  Exponential e = reduce(select(x < -saturation, -saturation, atMost(x, expLimit(x))));
  return select(x.equals(0.0), x,
                select(x > saturation, scale(e.significand(), e.power), lessOne(e)));
}

Real sinh(Real x) {
  Exponential e = reduce(atMost(abs(x), expLimit(x)));
  Real m = lessOne(e);
  return timesSignOf(
      select(abs(x) > saturation, scale(e.significand(), e.power - 1), (m + m / (m + 1.0)) * 0.5),
      x);
}

Real cosh(Real x) {
  Exponential e = reduce(atMost(abs(x), expLimit(x)));
  Real half = scale(e.significand(), e.power - 1);
  return half + x.like(0.25) / half;
}

Real tanh(Real x) {
  Real m = lessOne(reduce(atMost(abs(x) * 2.0, saturation)));
  return timesSignOf(m / (m + 2.0), x);
}

Real erf(Real x) {
  Real a = abs(x);
  Exponential e = reduce(evaluate(erfFar, atMost(a, x.bits() == 32 ? 4 : 6) - 1.0));
  Real far = a.like(1) - (e.fraction() + 1.0) * powerOfTwo(e.power, a);
  return timesSignOf(select(a < 1.0, a + a * evaluate(erfNear, a * a), far), x);
}

Real erfc(Real x) {
  Real a = atMost(abs(x), x.bits() == 32 ? 10.4 : 27.5);
  Pair square = product(a, a);
  Exponential e = reduce(-square.high, -square.low);
  Real p = evaluate(erfcTail, (a - 3.0) / (a + 3.0));
  Real f = e.fraction();
  // The quotient is corrected for the rounding of its divisor.
  Pair divisor = exactSum(a.like(1), a + a);
  Real quotient = (f + p + f * p + 1.0) / divisor.high;
  Real tail = scale(quotient - quotient * (divisor.low / divisor.high), e.power);
  return select(a < 0.25, a.like(1) - (x + x * evaluate(erfNear, a * a)),
                select(x < 0.0, a.like(2) - tail, tail));
}

} // namespace lockstep::numerics
