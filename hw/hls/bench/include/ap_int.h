// Lockstep's stand-in for the vendor's integers of any width. As there, an operator's result is
// wide enough to be exact, a shift keeps its left operand's type, and a conversion keeps the low
// bits.
#pragma once

#include <stdint.h>

#include <type_traits>

template <int Bits, bool IsSigned>
class ap_number {
  static_assert(Bits >= 1 && Bits <= 1024, "the vendor's integers have 1 to 1024 bits");

public:
  ap_number() = default;

  template <typename T, typename = std::enable_if_t<std::is_integral<T>::value>>
  ap_number(T x) {
    words[0] = uint64_t(x);
    for (int n = 1; n < count; ++n)
      words[n] = std::is_signed<T>::value && int64_t(x) < 0 ? ~uint64_t(0) : 0;
    extend();
  }

  template <int OtherBits, bool OtherIsSigned>
  ap_number(const ap_number<OtherBits, OtherIsSigned> &x) {
    for (int n = 0; n < count; ++n)
      words[n] = x.word(n);
    extend();
  }

  operator std::conditional_t<IsSigned, long long, unsigned long long>() const { return words[0]; }

  bool is_negative() const { return IsSigned && int64_t(words[count - 1]) < 0; }

  /// Zeros lie below the number, and its sign above.
  uint64_t word(int n) const {
    return n < 0 ? 0 : n < count ? words[n] : is_negative() ? ~uint64_t(0) : 0;
  }

  /// Makes each word from its number, the lowest first.
  template <typename Make>
  static ap_number of_words(Make make) {
    ap_number result;
    for (int n = 0; n < count; ++n)
      result.words[n] = make(n);
    result.extend();
    return result;
  }

  static ap_number sum(ap_number a, ap_number b, bool carry = false) {
    return of_words([&](int n) {
      __uint128_t total = __uint128_t(a.words[n]) + b.words[n] + carry;
      carry = total >> 64 != 0;
      return uint64_t(total);
    });
  }

  static ap_number product(ap_number a, ap_number b) {
    uint64_t total[count] = {};
    for (int i = 0; i < count; ++i) {
      __uint128_t carry = 0;
      for (int j = 0; i + j < count; ++j, carry >>= 64) {
        carry += __uint128_t(a.words[i]) * b.words[j] + total[i + j];
        total[i + j] = uint64_t(carry);
      }
    }
    return of_words([&](int n) { return total[n]; });
  }

  static bool is_less(ap_number a, ap_number b) {
    if (a.is_negative() != b.is_negative())
      return a.is_negative();
    int n = count - 1;
    while (n > 0 && a.words[n] == b.words[n])
      --n;
    return a.words[n] < b.words[n];
  }

  /// Toward zero. The type is signed, with a bit to spare.
  static ap_number quotient(ap_number a, ap_number b) {
    if (count == 1)
      return int64_t(a.words[0]) / int64_t(b.words[0]);
    if (a.is_negative() || b.is_negative())
      return a.is_negative() ? negated(quotient(negated(a), b)) : negated(quotient(a, negated(b)));
    ap_number result = 0;
    for (int bit = Bits - 2; bit >= 0; --bit) {
      if (is_less(a.moved_down(bit), b))
        continue;
      a = sum(a, negated(b.moved_down(-bit)));
      result = sum(result, ap_number(1).moved_down(-bit));
    }
    return result;
  }

  static ap_number negated(ap_number a) { return sum(~a, 0, true); }

  /// Up, if `places` is negative.
  ap_number moved_down(int places) const {
    const int bits = places & 63;
    const int whole = (places - bits) / 64;
    return of_words([&](int n) {
      return word(n + whole) >> bits | (bits == 0 ? 0 : word(n + whole + 1) << (64 - bits));
    });
  }

  ap_number operator~() const {
    return of_words([&](int n) { return ~words[n]; });
  }
  auto operator-() const { return ap_number<Bits + 1, true>::negated(*this); }
  template <typename Amount>
  ap_number operator<<(Amount places) const {
    return moved_down(-int(places));
  }
  template <typename Amount>
  ap_number operator>>(Amount places) const {
    return moved_down(int(places));
  }

private:
  static constexpr int count = (Bits + 63) / 64;

  /// Fills the last word's spare bits with the sign.
  void extend() {
    const int spare = 64 * count - Bits;
    const uint64_t top = words[count - 1] << spare;
    words[count - 1] = IsSigned ? uint64_t(int64_t(top) >> spare) : top >> spare;
  }

  uint64_t words[count];
};

template <int Bits>
using ap_int = ap_number<Bits, true>;
template <int Bits>
using ap_uint = ap_number<Bits, false>;

namespace ap_detail {

template <int Bits, bool IsSigned>
ap_number<Bits, IsSigned> as_number(ap_number<Bits, IsSigned>);
template <typename T, typename = std::enable_if_t<std::is_integral<T>::value>>
ap_number<8 * sizeof(T), std::is_signed<T>::value> as_number(T);

template <typename A, typename B>
struct Results;
template <int BitsA, bool IsSignedA, int BitsB, bool IsSignedB>
struct Results<ap_number<BitsA, IsSignedA>, ap_number<BitsB, IsSignedB>> {
  static constexpr bool is_signed = IsSignedA || IsSignedB;
  static constexpr int a = BitsA + (is_signed && !IsSignedA);
  static constexpr int b = BitsB + (is_signed && !IsSignedB);
  static constexpr int bits = a > b ? a : b;
  using Either = ap_number<bits, is_signed>;
  using Sum = ap_number<bits + 1, is_signed>;
  using Difference = ap_number<bits + 1, true>;
  using Product = ap_number<BitsA + BitsB, is_signed>;
  using Quotient = ap_number<BitsA + IsSignedB, is_signed>;
  using Remainder = ap_number<BitsA, IsSignedA>;
};

/// Exists only for two integers of which one is ours.
template <typename A, typename B,
          typename = std::enable_if_t<std::is_class<A>::value || std::is_class<B>::value>>
using ResultsOf = Results<decltype(as_number(A())), decltype(as_number(B()))>;

} // namespace ap_detail

#define LOCKSTEP_AP_OPERATOR(symbol, Result, ...)                                                  \
  template <typename A, typename B, typename R = ap_detail::ResultsOf<A, B>>                       \
  Result operator symbol(const A &a, const B &b) {                                                 \
    return __VA_ARGS__;                                                                            \
  }
#define LOCKSTEP_AP_BITWISE(symbol)                                                                \
  LOCKSTEP_AP_OPERATOR(symbol, typename R::Either, R::Either::of_words([&](int n) {                \
                         return                                                                    \
                             typename R::Either(a).word(n) symbol typename R::Either(b).word(n);   \
                       }))

LOCKSTEP_AP_OPERATOR(+, typename R::Sum, R::Sum::sum(a, b))
LOCKSTEP_AP_OPERATOR(-, typename R::Difference, R::Difference::sum(a, R::Difference::negated(b)))
LOCKSTEP_AP_OPERATOR(*, typename R::Product, R::Product::product(a, b))
LOCKSTEP_AP_OPERATOR(/, typename R::Quotient, R::Difference::quotient(a, b))
LOCKSTEP_AP_OPERATOR(%, typename R::Remainder,
                     a - R::Difference::product(R::Difference::quotient(a, b), b))
LOCKSTEP_AP_BITWISE(&)
LOCKSTEP_AP_BITWISE(|)
LOCKSTEP_AP_BITWISE(^)
LOCKSTEP_AP_OPERATOR(<, bool, R::Either::is_less(a, b))
LOCKSTEP_AP_OPERATOR(>, bool, R::Either::is_less(b, a))
LOCKSTEP_AP_OPERATOR(<=, bool, !R::Either::is_less(b, a))
LOCKSTEP_AP_OPERATOR(>=, bool, !R::Either::is_less(a, b))
LOCKSTEP_AP_OPERATOR(!=, bool, R::Either::is_less(a, b) || R::Either::is_less(b, a))
LOCKSTEP_AP_OPERATOR(==, bool, !(a != b))

#undef LOCKSTEP_AP_BITWISE
#undef LOCKSTEP_AP_OPERATOR
