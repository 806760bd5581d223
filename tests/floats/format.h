// A binary floating format whose values are held in the host's doubles.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

enum class Rounding { Even, Down, Up, Zero, Away };

inline double toWhole(double value, Rounding rounding) {
  switch (rounding) {
  case Rounding::Even:
    return std::nearbyint(value);
  case Rounding::Down:
    return std::floor(value);
  case Rounding::Up:
    return std::ceil(value);
  case Rounding::Zero:
    return std::trunc(value);
  default:
    return std::round(value);
  }
}

inline uint64_t ones(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

struct Format {
  int exponentBits = 0;
  int fractionBits = 0;

  int bits() const { return 1 + exponentBits + fractionBits; }
  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  int topExponent() const { return (1 << exponentBits) - 1; }
  int exponentOf(uint64_t pattern) const { return (pattern >> fractionBits) & topExponent(); }
  uint64_t signBit() const { return uint64_t{1} << (bits() - 1); }
  uint64_t infinity() const { return ones(exponentBits) << fractionBits; }
  bool isNan(uint64_t pattern) const { return (pattern & ~signBit()) > infinity(); }

  double decode(uint64_t pattern) const {
    if (bits() == 64)
      return std::bit_cast<double>(pattern);
    if (bits() == 32)
      return std::bit_cast<float>(static_cast<uint32_t>(pattern));
    int exponent = exponentOf(pattern);
    uint64_t fraction = pattern & ones(fractionBits);
    double size = exponent == topExponent()
                      ? (fraction == 0 ? HUGE_VAL : NAN)
                      : std::ldexp(fraction + (exponent == 0 ? 0 : 1 << fractionBits),
                                   std::max(exponent, 1) - bias() - fractionBits);
    return (pattern & signBit()) != 0 ? -size : size;
  }

  /// Where the host has no such conversion, it rounds to a whole number of last places.
  uint64_t encode(double value, Rounding rounding = Rounding::Even) const {
    if (bits() == 64)
      return std::bit_cast<uint64_t>(value);
    if (bits() == 32 && rounding == Rounding::Even)
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    uint64_t sign = std::signbit(value) ? signBit() : 0;
    if (!std::isfinite(value))
      return sign | infinity() | (std::isnan(value) ? 1 : 0);
    int exponent = std::max(std::ilogb(value), 1 - bias());
    double places = std::abs(toWhole(std::ldexp(value, fractionBits - exponent), rounding));
    uint64_t size = (static_cast<uint64_t>(exponent + bias() - 1) << fractionBits) +
                    static_cast<uint64_t>(places);
    bool isInward =
        rounding == Rounding::Zero || rounding == (sign != 0 ? Rounding::Up : Rounding::Down);
    return sign | std::min(size, isInward ? infinity() - 1 : infinity());
  }
};
