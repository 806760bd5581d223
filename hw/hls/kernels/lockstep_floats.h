// The floating ops for which C++ has no operator, or one that rounds twice. Each rounds once, as
// IEEE 754 says. Build with -ffp-contract=off.
#pragma once

#ifndef LOCKSTEP_OWN_TYPES
#include <hls_half.h>
#endif
#include <string.h>

#include <cmath>

#include "lockstep_integers.h"

namespace lockstep {

template <typename To, typename From>
LOCKSTEP_FUNCTION To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
  To to;
  memcpy(static_cast<void *>(&to), static_cast<const void *>(&from), sizeof(To));
  return to;
}

/// The upper half of a float. Arithmetic on it is a float's, rounded by the cast back. A float has
/// over twice the digits, so for + - * / and sqrt that equals rounding once.
struct bf16 {
  bf16() = default;
  LOCKSTEP_FUNCTION explicit bf16(float x) {
    const uint32_t wide = bit_cast<uint32_t>(x);
    const bool is_nan = (wide & 0x7fffffff) > 0x7f800000;
    bits = uint16_t(is_nan ? wide >> 16 | 0x40 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }
  LOCKSTEP_FUNCTION operator float() const { return bit_cast<float>(uint32_t(bits) << 16); }

  uint16_t bits;
};

template <typename BitsType, typename WideType, int FractionBits>
struct FormatOf {
  using Bits = BitsType;
  using Wide = WideType; ///< The built-in type that holds every value.
  static constexpr Bits sign = Bits(Bits(1) << (8 * sizeof(Bits) - 1));
  static constexpr Bits least_normal = Bits(Bits(1) << FractionBits);
  static constexpr Bits infinity = Bits(sign - least_normal);
};

template <typename F>
struct Format;
template <>
struct Format<half> : FormatOf<uint16_t, float, 10> {};
template <>
struct Format<bf16> : FormatOf<uint16_t, float, 7> {};
template <>
struct Format<float> : FormatOf<uint32_t, float, 23> {};
template <>
struct Format<double> : FormatOf<uint64_t, double, 52> {};

template <typename F>
LOCKSTEP_FUNCTION typename Format<F>::Bits bits_of(F x) {
  return bit_cast<typename Format<F>::Bits>(x);
}

template <typename F>
LOCKSTEP_FUNCTION F from_bits(uint64_t bits) {
  return bit_cast<F>(typename Format<F>::Bits(bits));
}

template <typename F>
LOCKSTEP_FUNCTION typename Format<F>::Wide widen(F x) {
  return typename Format<F>::Wide(x);
}

// Signs and classes.

template <typename F>
LOCKSTEP_FUNCTION bool is_negative(F x) {
  return (bits_of(x) & Format<F>::sign) != 0;
}

template <typename F>
LOCKSTEP_FUNCTION F negate(F x) {
  return from_bits<F>(bits_of(x) ^ Format<F>::sign);
}

template <typename F>
LOCKSTEP_FUNCTION F magnitude(F x) {
  return from_bits<F>(bits_of(x) & (Format<F>::sign - 1));
}

template <typename F>
LOCKSTEP_FUNCTION F copy_sign(F x, F sign) {
  return is_negative(x) == is_negative(sign) ? x : negate(x);
}

template <typename F>
LOCKSTEP_FUNCTION bool is_nan(F x) {
  return bits_of(magnitude(x)) > Format<F>::infinity;
}

template <typename F>
LOCKSTEP_FUNCTION bool is_infinite(F x) {
  return bits_of(magnitude(x)) == Format<F>::infinity;
}

template <typename F>
LOCKSTEP_FUNCTION bool is_finite(F x) {
  return bits_of(magnitude(x)) < Format<F>::infinity;
}

template <typename F>
LOCKSTEP_FUNCTION bool is_normal(F x) {
  return is_finite(x) && bits_of(magnitude(x)) >= Format<F>::least_normal;
}

// Order. For an extremum, -0 is less than +0.

template <typename F>
LOCKSTEP_FUNCTION bool unordered(F a, F b) {
  return is_nan(a) || is_nan(b);
}

template <typename F>
LOCKSTEP_FUNCTION bool less_or_greater(F a, F b) {
  return a < b || a > b;
}

template <typename F>
LOCKSTEP_FUNCTION bool precedes(F a, F b) {
  return a < b || (a == b && is_negative(a));
}

/// A NaN wins, here and in `minimum`.
template <typename F>
LOCKSTEP_FUNCTION F maximum(F a, F b) {
  return is_nan(b) || precedes(a, b) ? b : a;
}

template <typename F>
LOCKSTEP_FUNCTION F minimum(F a, F b) {
  return is_nan(b) || precedes(b, a) ? b : a;
}

/// A NaN loses, here and in `min_number`.
template <typename F>
LOCKSTEP_FUNCTION F max_number(F a, F b) {
  return is_nan(a) || precedes(a, b) ? b : a;
}

template <typename F>
LOCKSTEP_FUNCTION F min_number(F a, F b) {
  return is_nan(a) || precedes(b, a) ? b : a;
}

// Rounding. An inexact value that is cut toward zero and made odd can never look like a tie, so
// rounding it again, to two or more digits fewer, equals rounding once.

/// `nearest` was rounded from a value that is `error` above it.
template <typename F>
LOCKSTEP_FUNCTION F made_odd(F nearest, double error) {
  if (error == 0 || is_nan(nearest))
    return nearest;
  const bool overshot = (error < 0) != is_negative(nearest);
  return from_bits<F>((bits_of(nearest) - (overshot ? 1 : 0)) | 1);
}

/// To nearest, with ties to even.
template <typename F>
LOCKSTEP_FUNCTION F narrow(double x) {
  const float nearest = float(x);
  return F(sizeof(F) == sizeof(float) || is_infinite(x) ? nearest : made_odd(nearest, x - nearest));
}

enum class Rounding { downward, upward, toward_zero, to_nearest_away };

template <typename F>
LOCKSTEP_FUNCTION F narrow(double x, Rounding mode) {
  const F nearest = narrow<F>(x);
  if (double(widen(nearest)) == x || is_nan(x))
    return nearest;
  const bool overshot = magnitude(double(widen(nearest))) > magnitude(x);
  const F inner = from_bits<F>(bits_of(nearest) - (overshot ? 1 : 0));
  const F outer = from_bits<F>(bits_of(inner) + 1);
  if (mode == Rounding::to_nearest_away)
    return (double(widen(inner)) + double(widen(outer))) / 2 == x ? outer : nearest;
  return mode == (is_negative(x) ? Rounding::downward : Rounding::upward) ? outer : inner;
}

/// Of 16-bit floats. Their product is exact in a double, and so is the error of the sum.
template <typename F>
LOCKSTEP_FUNCTION F fused_multiply_add(F a, F b, F c) {
  const double product = double(widen(a)) * double(widen(b));
  const double addend = widen(c);
  const double sum = product + addend;
  const double taken = sum - product;
  const double error = (product - (sum - taken)) + (addend - taken);
  return narrow<F>(is_finite(sum) ? made_odd(sum, error) : sum);
}

// Integers.

template <typename F>
LOCKSTEP_FUNCTION F from_unsigned(uint32_t x, std::true_type /*is_built_in*/) {
  return F(x);
}

template <typename F>
LOCKSTEP_FUNCTION F from_unsigned(uint64_t x, std::true_type /*is_built_in*/) {
  return F(x);
}

template <typename F>
LOCKSTEP_FUNCTION F from_unsigned(uint32_t x, std::false_type /*is_built_in*/) {
  return narrow<F>(double(x));
}

template <typename F>
LOCKSTEP_FUNCTION F from_unsigned(uint64_t x, std::false_type /*is_built_in*/) {
  const uint64_t low = x >> 53 != 0 ? x & 0x7ff : 0;
  return narrow<F>(double((x - low) | (low != 0 ? 0x800 : 0)));
}

#ifndef LOCKSTEP_OWN_TYPES
template <typename F, int Bits, typename IsBuiltIn>
F from_unsigned(ap_uint<Bits> x, IsBuiltIn is_built_in) {
  ap_uint<(Bits > 64 ? Bits : 65)> rest = x;
  int scale = 0;
  for (int spare = 64; spare < Bits; ++spare) {
    if ((rest >> 64) != 0) {
      rest = (rest >> 1) | (rest & 1);
      ++scale;
    }
  }
  return F(std::ldexp(widen(from_unsigned<F>(uint64_t(rest), is_built_in)), scale));
}
#endif

template <typename F, typename T>
LOCKSTEP_FUNCTION F unsigned_to_float(T x) {
  return from_unsigned<F>(as_unsigned(x), std::is_same<F, typename Format<F>::Wide>());
}

template <typename F, typename T>
LOCKSTEP_FUNCTION F signed_to_float(T x) {
  return as_signed(x) < 0 ? negate(unsigned_to_float<F, T>(wrap_sub(T(0), x)))
                          : unsigned_to_float<F, T>(x);
}

template <typename T, typename Wide>
LOCKSTEP_FUNCTION T whole_part(Wide size, std::true_type /*fits_64_bits*/) {
  if (Integer<T>::bits <= 32)
    return size < Wide(4294967296.0) ? wrap<T>(uint32_t(size)) : T(0);
  return size < Wide(18446744073709551616.0) ? wrap<T>(uint64_t(size)) : T(0);
}

template <typename T, typename Wide>
LOCKSTEP_FUNCTION T whole_part(Wide size, std::false_type /*fits_64_bits*/) {
  int exponent = 0;
  const Wide fraction = std::frexp(size, &exponent);
  if (!is_finite(size) || exponent <= 64)
    return whole_part<T>(size, std::true_type());
  return shift_left(wrap<T>(uint64_t(std::ldexp(fraction, 64))), T(exponent - 64));
}

/// Toward zero, to a signed or an unsigned integer. A value that fits neither gives any.
template <typename T, typename F>
LOCKSTEP_FUNCTION T float_to_integer(F x) {
  const T size =
      whole_part<T>(widen(magnitude(x)), std::integral_constant<bool, Integer<T>::bits <= 64>());
  return is_negative(x) ? wrap_sub(T(0), size) : size;
}

} // namespace lockstep
