// Arithmetic on a value together with a bound on its rounding error. docs/checking.md derives the
// rules. They are written once, for `double` and for `Real`, which builds IR that computes them.
#pragma once

#include "llvm/ADT/APFloat.h"

#include <cmath>

namespace lockstep::rounding {

/// An error of zero is kept for exact integers, whose sums do not round. Other exact values carry
/// this one, which no product with a value can raise to `negligibleError` or lower to zero.
inline constexpr double fractionMark = 0x1p-700;
inline constexpr double negligibleError = 0x1p-500;

/// What rounding does in one float type.
struct Precision {
  double unit = 0;     ///< The most relative error of one rounding, there and in f64 together.
  double integers = 0; ///< The type holds every integer up to this.
  double smallest = 0; ///< Covers the error of a result that underflows.
  double largest = 0;

  static Precision of(const llvm::fltSemantics &semantics) {
    int digits = static_cast<int>(llvm::APFloat::semanticsPrecision(semantics));
    return {.unit = std::ldexp(1.0, -digits) + 0x1p-53,
            .integers = std::ldexp(1.0, digits),
            .smallest =
                std::max(llvm::APFloat::getSmallest(semantics).convertToDouble(), fractionMark),
            .largest = llvm::APFloat::getLargest(semantics).convertToDouble()};
  }
};

/// A number that lies within `error` of `value`.
template <typename R>
struct Bounded {
  R value, error;
};

/// A sum that a compiler may still add up in any order. Every float is one, if only of one term.
template <typename R>
struct Sum {
  R value;
  R error;     ///< Of the terms. The additions' own is added when the sum is settled.
  R magnitude; ///< The sum of the terms' magnitudes.
  R terms;     ///< How many are not exactly zero.
};

inline constexpr unsigned partsOfSum = 4;

inline double constantLike(double, double value) { return value; }
inline double magnitudeOf(double x) { return std::abs(x); }
inline bool isWhole(double x) { return x == std::floor(x); }
inline double choose(bool condition, double yes, double no) { return condition ? yes : no; }

/// A constant or an input.
template <typename R>
Bounded<R> exactly(R value) {
  return {value, choose(isWhole(value), constantLike(value, 0), constantLike(value, fractionMark))};
}

template <typename R>
Sum<R> asSum(const Bounded<R> &x) {
  R zero = constantLike(x.value, 0);
  R magnitude = magnitudeOf(x.value);
  return {x.value, x.error, magnitude,
          choose(magnitude + x.error == zero, zero, constantLike(x.value, 1))};
}

template <typename R>
Sum<R> add(const Sum<R> &a, const Sum<R> &b) {
  return {a.value + b.value, a.error + b.error, a.magnitude + b.magnitude, a.terms + b.terms};
}

/// Adding n terms in any order errs by at most (n - 1) units of their magnitudes' sum.
template <typename R>
Bounded<R> settle(const Sum<R> &sum, const Precision &precision) {
  auto constant = [&](double value) { return constantLike(sum.value, value); };
  R reach = sum.magnitude + sum.error;
  R error = sum.error + ((sum.terms - constant(1)) * constant(precision.unit) * reach);
  error = choose(reach <= constant(precision.largest), error, constant(HUGE_VAL));
  auto staysExact = sum.terms <= constant(1) ||
                    (sum.error == constant(0) && reach <= constant(precision.integers));
  return {sum.value, choose(staysExact, sum.error, error)};
}

/// Rounds to the type, with an error of up to `units` roundings.
template <typename R>
Bounded<R> round(const Bounded<R> &x, const Precision &precision, double units = 1) {
  auto constant = [&](double value) { return constantLike(x.value, value); };
  R reach = magnitudeOf(x.value) + x.error;
  R error =
      x.error + (constant(units * precision.unit) * reach) + constant(units * precision.smallest);
  error = choose(reach <= constant(precision.largest), error, constant(HUGE_VAL));
  if (units > 1)
    return {x.value, error};
  auto staysExact =
      x.error == constant(0) && reach <= constant(precision.integers) && isWhole(x.value);
  return {x.value, choose(staysExact, x.error, error)};
}

/// Before rounding.
template <typename R>
Bounded<R> multiply(const Bounded<R> &a, const Bounded<R> &b) {
  return {a.value * b.value,
          (magnitudeOf(a.value) * b.error) + ((magnitudeOf(b.value) + b.error) * a.error)};
}

/// Before rounding.
template <typename R>
Bounded<R> divide(const Bounded<R> &a, const Bounded<R> &b) {
  R quotient = a.value / b.value;
  R least = magnitudeOf(b.value) - b.error;
  return {quotient, choose(least <= constantLike(least, 0), constantLike(least, HUGE_VAL),
                           (a.error + (magnitudeOf(quotient) * b.error)) / least)};
}

} // namespace lockstep::rounding
