// What a cell has to give, by the host's arithmetic.
//
// A sum, product, quotient or root in double rounds to a narrower format as the exact one would,
// since double has over twice the precision. An fma or a long integer is first rounded to odd.
#pragma once

#include "cell.h"

#include <cfenv>
#include <optional>

inline double fmaToOdd(double a, double b, double c) {
  volatile double factor = a;
  std::fesetround(FE_DOWNWARD);
  volatile double below = std::fma(factor, b, c);
  std::fesetround(FE_UPWARD);
  volatile double above = std::fma(factor, b, c);
  std::fesetround(FE_TONEAREST);
  return (std::bit_cast<uint64_t>(+below) & 1) != 0 ? below : above;
}

inline double fused(const Format &format, double a, double b, double c) {
  if (format.bits() == 16)
    return fmaToOdd(a, b, c);
  return format.bits() == 32 ? std::fmaf(a, b, c) : std::fma(a, b, c);
}

inline double fromInteger(const Cell &cell, uint64_t pattern) {
  bool isNegative = cell.isSigned && pattern >> (cell.integerBits - 1) != 0;
  uint64_t size = isNegative ? -pattern & ones(cell.integerBits) : pattern;
  if (cell.format.bits() == 16 && size >> 53 != 0)
    size = (size & ~ones(11)) | ((size & ones(11)) != 0 ? 1 << 11 : 0);
  double value = cell.format.bits() == 32 ? static_cast<float>(size) : static_cast<double>(size);
  return isNegative ? -value : value;
}

/// Nothing if the value fits neither the signed nor the unsigned type.
inline std::optional<uint64_t> toInteger(double value, int bits) {
  double whole = std::trunc(value);
  if (!(whole >= -std::ldexp(1, bits - 1) && whole < std::ldexp(1, bits)))
    return std::nullopt;
  return whole < 0 ? static_cast<int64_t>(value) & ones(bits) : static_cast<uint64_t>(whole);
}

inline double extremum(const Cell &cell, double a, double b) {
  if (std::isnan(a) || std::isnan(b))
    return !cell.skipsNan ? NAN : std::isnan(a) ? b : a;
  if (a == b)
    return std::signbit(a) == cell.isGreater ? b : a;
  return cell.isGreater ? std::max(a, b) : std::min(a, b);
}

inline int classOf(const Format &format, double value) {
  if (!std::isfinite(value))
    return std::isnan(value) ? 8 : 4;
  return std::abs(value) < std::ldexp(1, 1 - format.bias()) ? 1 : 2;
}

/// Nothing where any result will do.
inline std::optional<uint64_t> expected(const Cell &cell, const Operands &in) {
  const Format &format = cell.format;
  double a = format.decode(in[0]);
  double b = format.decode(in[1]);
  switch (cell.op) {
  case Op::Add:
    return format.encode(cell.subtracts ? a - b : a + b);
  case Op::Multiply:
    return format.encode(a * b);
  case Op::Fma:
    return format.encode(fused(format, a, b, format.decode(in[2])));
  case Op::Divide:
    return format.encode(a / b);
  case Op::Sqrt:
    return format.encode(std::sqrt(a));
  case Op::Compare:
    return (cell.mask & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8)) != 0;
  case Op::Classify:
    return (cell.mask & classOf(format, a)) != 0;
  case Op::Extremum:
    return format.encode(extremum(cell, a, b));
  case Op::Whole:
    return format.encode(toWhole(a, cell.rounding));
  case Op::Resize:
    return cell.resultFormat.encode(a, cell.rounding);
  case Op::ToInteger:
    return toInteger(a, cell.integerBits);
  default:
    return format.encode(fromInteger(cell, in[0]));
  }
}
