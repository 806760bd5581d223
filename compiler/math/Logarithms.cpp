#include "compiler/math/Functions.h"

#include <cmath>
#include <numbers>

namespace lockstep::numerics {

namespace {

/// A positive number as `2^power * (1 + fraction)`, where the second factor is within the square
/// root of 2 from 1.
struct Decomposed {
  Real power, fraction;
};

} // namespace

static Decomposed decompose(Real x) {
  int shift = x.precision() - 1;
  Flag subnormal = x < std::ldexp(1.0, 1 - x.exponentBias());
  Integer bits = select(subnormal, x * std::ldexp(1.0, shift), x).asBits();
  Integer power = (bits - x.like(std::numbers::sqrt2 / 2).asBits()) >> shift;
  return {power.resize(32).toReal(x) - select(subnormal, x.like(shift), 0.0),
          (bits - (power << shift)).asReal() - 1.0};
}

/// `log(1 + f) - f`. With `s = f / (2 + f)` the logarithm is `2 atanh(s)`, and `2s` is `f - sf`.
static Real logBeyondLinear(Real f) {
  Real s = f / (f + 2.0);
  Real z = s * s;
  return s * (z * evaluate(logTail, z) - f);
}

/// Of a positive and finite number, with about ten more bits than its type has.
static Pair preciseLog(Real x) {
  auto [power, f] = decompose(x);
  Pair divisor = orderedSum(f.like(2), f);
  Real quotient = f / divisor.high;
  Pair back = product(quotient, divisor.high);
  Pair s{quotient, (f - back.high - back.low - quotient * divisor.low) / divisor.high};
  Pair z = s * s;
  Pair factor = Pair::of({2 * third.high, 2 * third.low}, x);
  factor = orderedSum(factor.high, factor.low + z.high * evaluate(logFarTail, z.high));
  auto [head, tail] = split(ln2, x.precision() - 11);
  return Pair{s.high + s.high, s.low + s.low} + z * s * factor + Pair{power * head, power * tail};
}

/// `result` where `x` is positive and finite.
static Real withLogLimits(Real x, Real result) {
  return select(x > 0.0, select(x < INFINITY, result, x),
                select(x.equals(0.0), -INFINITY, x.like(NAN)));
}

static Real logPlus(Real x, std::optional<Real> small) {
  auto [power, f] = decompose(x);
  auto [head, tail] = split(ln2, x.precision() - 11);
  Real rest = power * tail + logBeyondLinear(f);
  return withLogLimits(x, power * head + f + (small ? rest + *small : rest));
}

Real log(Real x) { return logPlus(x, std::nullopt); }

Real log1p(Real x) {
  Real sum = x + 1.0;
  return select(x.equals(0.0), x, logPlus(sum, (x - (sum - 1.0)) / sum));
}

Real log2(Real x) {
  auto [power, f] = decompose(x);
  Real natural = f + logBeyondLinear(f);
  return withLogLimits(x, power + (natural + natural * (log2OfE.high - 1 + log2OfE.low)));
}

/// The extra precision makes it exact at powers of ten.
Real log10(Real x) { return withLogLimits(x, (preciseLog(x) * Pair::of(log10OfE, x)).high); }

/// `log1p(moderate)`, unless `a` is so large that this is `log(2a)` and its square could overflow.
static Real logOfRootSum(Real a, Real moderate) {
  Flag large = a > std::ldexp(1.0, a.precision() + 2);
  return log1p(select(large, a, moderate)) + select(large, a.like(ln2.high), 0.0);
}

Real asinh(Real x) {
  Real a = abs(x);
  Real square = a * a;
  return timesSignOf(logOfRootSum(a, a + square / (sqrt(square + 1.0) + 1.0)), x);
}

Real acosh(Real x) {
  Real t = x - 1.0;
  return select(x < 1.0, NAN, logOfRootSum(x, t + sqrt(t + t + t * t)));
}

Real atanh(Real x) {
  Real a = abs(x);
  return timesSignOf(log1p((a + a) / (a.like(1) - a)) * 0.5, x);
}

/// `|x|^y`, where neither is a NaN.
static Real magnitudeOfPower(Real x, Pair y) {
  Real a = abs(x);
  // No logarithm but zero is so small that a larger exponent would matter.
  double limit = std::ldexp(1.0, x.precision() + 12);
  y = {within(y.high, limit), select(abs(y.high) < limit, y.low, 0.0)};
  Flag zero = a.equals(0.0);
  return select(zero | a.equals(INFINITY), select(zero ^ (y.high < 0.0), 0.0, a.like(INFINITY)),
                expOfPair(preciseLog(a) * y));
}

/// True for an infinity.
static Flag isWhole(Real x) {
  Real a = abs(x);
  double large = std::ldexp(1.0, x.precision() - 1);
  return (a + large - large).equals(a) | (a > large);
}

Real pow(Real x, Real y) {
  Real result = magnitudeOfPower(x, {y, y.like(0)});
  Flag whole = isWhole(y);
  result = select(whole & !isWhole(y * 0.5), timesSignOf(result, x), result);
  Flag undefined = x.isNan() | y.isNan() | ((x < 0.0) & (x > -INFINITY) & !whole);
  return select(y.equals(0.0) | x.equals(1.0), 1.0, select(undefined, NAN, result));
}

Real powi(Real x, Integer n) {
  // The exponent may have more bits than a float.
  Pair y = exactSum((n & -4096).toReal(x), (n & 4095).toReal(x));
  Real result = magnitudeOfPower(x, y);
  result = select(x.isNan(), x, select(n.hasAny(1), timesSignOf(result, x), result));
  return select(n.hasAny(-1), result, 1.0);
}

Real cbrt(Real x) {
  return select(x.isNan(), x, timesSignOf(magnitudeOfPower(x, Pair::of(third, x)), x));
}

Real rsqrt(Real x) { return x.like(1) / sqrt(x); }

} // namespace lockstep::numerics
