// The element types that C++ lacks, as they lie in memory.
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>
#include <string.h>

#include <type_traits>

#define LOCKSTEP_FUNCTION __device__ inline
#define LOCKSTEP_OWN_TYPES
#include "lockstep_integers.h"

namespace lockstep {

/// IEEE 754 binary16. Arithmetic on it is a float's, rounded by the cast back, which for + - * /
/// and sqrt equals rounding once.
struct half {
  half() = default;
#ifdef __CUDACC__
  LOCKSTEP_FUNCTION explicit half(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
  LOCKSTEP_FUNCTION operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
#else
  explicit half(float x) : bits(emulated::half_bits(x)) {}
  operator float() const { return emulated::half_value(bits); }
#endif

  uint16_t bits;
};

/// An integer of under 64 bits, in the least power of two of bytes. Its spare bits are zero.
template <int Bits>
struct ap_int {
  using Storage =
      std::conditional_t<(Bits <= 8), uint8_t,
                         std::conditional_t<(Bits <= 16), uint16_t,
                                            std::conditional_t<(Bits <= 32), uint32_t, uint64_t>>>;

  ap_int() = default;
  LOCKSTEP_FUNCTION ap_int(int64_t x) : bits(Storage(uint64_t(x) << (64 - Bits) >> (64 - Bits))) {}
  LOCKSTEP_FUNCTION operator int64_t() const {
    return int64_t(uint64_t(bits) << (64 - Bits)) >> (64 - Bits);
  }

  Storage bits;
};

template <int Bits>
struct Integer<ap_int<Bits>> {
  static constexpr int bits = Bits;
  using Signed = int64_t;
  using Unsigned = uint64_t;
  LOCKSTEP_FUNCTION static Signed as_signed(ap_int<Bits> x) { return x; }
  LOCKSTEP_FUNCTION static Unsigned as_unsigned(ap_int<Bits> x) {
    return ap_int<Bits>(Signed(x)).bits;
  }
  template <typename From>
  LOCKSTEP_FUNCTION static ap_int<Bits> wrap(From x) {
    return int64_t(x);
  }
};

} // namespace lockstep
