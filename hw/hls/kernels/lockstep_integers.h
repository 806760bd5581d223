// Integers as MLIR has them: two's complement patterns that each op reads as signed or unsigned.
// A value is held signed, or as a bool if it has one bit. Where the IR's result is undefined these
// give some value and never trap, since a pipeline also computes lanes that nobody looks at.
#pragma once

// CUDA shares this file and lockstep_floats.h, with types and a qualifier of its own.
#ifndef LOCKSTEP_OWN_TYPES
#include <ap_int.h>
#define LOCKSTEP_FUNCTION
#endif
#include <stdint.h>

#include <initializer_list>
#include <type_traits>

namespace lockstep {

template <typename T>
struct Integer {
  static constexpr int bits = 8 * sizeof(T);
  using Signed = T;
  /// No narrower than int, to which C++ would promote it.
  using Unsigned = typename std::conditional<(bits > 32), uint64_t, uint32_t>::type;
  LOCKSTEP_FUNCTION static Signed as_signed(T x) { return x; }
  LOCKSTEP_FUNCTION static Unsigned as_unsigned(T x) {
    return typename std::make_unsigned<T>::type(x);
  }
  template <typename From>
  LOCKSTEP_FUNCTION static T wrap(From x) {
    return T(x);
  }
};

template <>
struct Integer<bool> {
  static constexpr int bits = 1;
  using Signed = int;
  using Unsigned = uint32_t;
  LOCKSTEP_FUNCTION static Signed as_signed(bool x) { return x ? -1 : 0; }
  LOCKSTEP_FUNCTION static Unsigned as_unsigned(bool x) { return x ? 1 : 0; }
  template <typename From>
  LOCKSTEP_FUNCTION static bool wrap(From x) {
    return (uint32_t(x) & 1) != 0;
  }
};

#ifndef LOCKSTEP_OWN_TYPES
template <int Bits>
struct Integer<ap_int<Bits>> {
  static constexpr int bits = Bits;
  using Signed = ap_int<Bits>;
  using Unsigned = ap_uint<Bits>;
  static Signed as_signed(Signed x) { return x; }
  static Unsigned as_unsigned(Signed x) { return Unsigned(x); }
  template <typename From>
  static Signed wrap(From x) {
    return Signed(x);
  }
};
#endif

template <typename T>
LOCKSTEP_FUNCTION typename Integer<T>::Signed as_signed(T x) {
  return Integer<T>::as_signed(x);
}

template <typename T>
LOCKSTEP_FUNCTION typename Integer<T>::Unsigned as_unsigned(T x) {
  return Integer<T>::as_unsigned(x);
}

/// The low bits of `x`.
template <typename T, typename From>
LOCKSTEP_FUNCTION T wrap(From x) {
  return Integer<T>::wrap(x);
}

#ifndef LOCKSTEP_OWN_TYPES
/// A constant of over 64 bits, the highest word first.
template <typename T>
T from_words(std::initializer_list<uint64_t> words) {
  T x = 0;
  for (uint64_t word : words)
    x = wrap<T>((x << 64) | ap_uint<64>(word));
  return x;
}
#endif

template <typename T>
LOCKSTEP_FUNCTION T wrap_add(T a, T b) {
  return wrap<T>(as_unsigned(a) + as_unsigned(b));
}

template <typename T>
LOCKSTEP_FUNCTION T wrap_sub(T a, T b) {
  return wrap<T>(as_unsigned(a) - as_unsigned(b));
}

template <typename T>
LOCKSTEP_FUNCTION T wrap_mul(T a, T b) {
  return wrap<T>(as_unsigned(a) * as_unsigned(b));
}

template <typename T>
LOCKSTEP_FUNCTION bool less_signed(T a, T b) {
  return as_signed(a) < as_signed(b);
}

template <typename T>
LOCKSTEP_FUNCTION bool less_unsigned(T a, T b) {
  return as_unsigned(a) < as_unsigned(b);
}

template <typename T>
LOCKSTEP_FUNCTION bool same(T a, T b) {
  return a == b;
}

template <typename T>
LOCKSTEP_FUNCTION T max_signed(T a, T b) {
  return less_signed(a, b) ? b : a;
}

template <typename T>
LOCKSTEP_FUNCTION T min_signed(T a, T b) {
  return less_signed(a, b) ? a : b;
}

template <typename T>
LOCKSTEP_FUNCTION T max_unsigned(T a, T b) {
  return less_unsigned(a, b) ? b : a;
}

template <typename T>
LOCKSTEP_FUNCTION T min_unsigned(T a, T b) {
  return less_unsigned(a, b) ? a : b;
}

/// An amount beyond the width counts as the largest within it.
template <typename T>
LOCKSTEP_FUNCTION int shift_amount(T amount) {
  const uint32_t width = Integer<T>::bits;
  return as_unsigned(amount) < width ? int(as_unsigned(amount)) : int(width) - 1;
}

template <typename T>
LOCKSTEP_FUNCTION T shift_left(T a, T amount) {
  return wrap<T>(as_unsigned(a) << shift_amount(amount));
}

template <typename T>
LOCKSTEP_FUNCTION T shift_right_signed(T a, T amount) {
  return wrap<T>(as_signed(a) >> shift_amount(amount));
}

template <typename T>
LOCKSTEP_FUNCTION T shift_right_unsigned(T a, T amount) {
  return wrap<T>(as_unsigned(a) >> shift_amount(amount));
}

/// Rounds toward zero. The least integer over -1 would trap, as would a zero divisor.
template <typename T>
LOCKSTEP_FUNCTION T divide_signed(T a, T b) {
  if (as_signed(b) == 0 || as_signed(b) == -1)
    return wrap_mul(a, b);
  return wrap<T>(as_signed(a) / as_signed(b));
}

/// AMD's C model gets some remainders of over 64 bits wrong, though not their quotients.
template <typename T, typename Number>
LOCKSTEP_FUNCTION T rest_of(Number a, Number b) {
  return Integer<T>::bits > 64 ? wrap_sub(T(a), wrap_mul(wrap<T>(a / b), T(b))) : wrap<T>(a % b);
}

template <typename T>
LOCKSTEP_FUNCTION T remainder_signed(T a, T b) {
  if (as_signed(b) == 0 || as_signed(b) == -1)
    return T(0);
  return rest_of<T>(as_signed(a), as_signed(b));
}

template <typename T>
LOCKSTEP_FUNCTION T divide_unsigned(T a, T b) {
  return as_signed(b) == 0 ? T(0) : wrap<T>(as_unsigned(a) / as_unsigned(b));
}

template <typename T>
LOCKSTEP_FUNCTION T remainder_unsigned(T a, T b) {
  return as_signed(b) == 0 ? T(0) : rest_of<T>(as_unsigned(a), as_unsigned(b));
}

// Affine maps divide by positive constants, and round down where C++ rounds toward zero.

template <typename T>
LOCKSTEP_FUNCTION T floor_div(T a, int64_t divisor) {
  return T(a / divisor - (a % divisor < 0 ? 1 : 0));
}

template <typename T>
LOCKSTEP_FUNCTION T ceil_div(T a, int64_t divisor) {
  return T(a / divisor + (a % divisor > 0 ? 1 : 0));
}

template <typename T>
LOCKSTEP_FUNCTION T floor_mod(T a, int64_t divisor) {
  return T(a % divisor + (a % divisor < 0 ? divisor : 0));
}

} // namespace lockstep
