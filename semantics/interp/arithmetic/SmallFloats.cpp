// f16, bf16 and smaller floats. They are computed in f64 and rounded once more, which is correct
// for the basic operations because f64 has over twice their precision.
#include "semantics/interp/arithmetic/Loops.h"

#include <bit>
#include <cmath>

using llvm::APFloat;
using llvm::APInt;

namespace lockstep::interp {

static constexpr auto nearest = APFloat::rmNearestTiesToEven;

static bool isSmall(Format format) { return format.semantics && format.bits < 32; }

static uint64_t readBits(Format format, const void *row, size_t lane) {
  uint64_t bits = 0;
  copyBytes(&bits, static_cast<const uint8_t *>(row) + lane * format.bytes, format.bytes);
  return bits;
}

static void writeBits(Format format, void *row, size_t lane, uint64_t bits) {
  copyBytes(static_cast<uint8_t *>(row) + lane * format.bytes, &bits, format.bytes);
}

static APFloat toFloat(Format format, uint64_t bits) {
  return {*format.semantics, APInt(format.bits, bits)};
}

static double widen(Format format, uint64_t bits) {
  if (format.semantics == &APFloat::IEEEhalf())
    return std::bit_cast<_Float16>(uint16_t(bits));
  if (format.semantics == &APFloat::BFloat())
    return std::bit_cast<float>(uint32_t(bits << 16));
  APFloat value = toFloat(format, bits);
  bool inexact = false;
  value.convert(APFloat::IEEEdouble(), nearest, &inexact);
  return value.convertToDouble();
}

/// Given a rounded value and the sign of what it lacks, the neighbour of the true value whose last
/// bit is set. Rounding that to a format with two bits fewer is as good as rounding once.
template <typename Bits, typename T>
static T roundToOdd(T rounded, double error) {
  auto bits = std::bit_cast<Bits>(rounded);
  if (error == 0 || std::isnan(error) || bits & 1)
    return rounded;
  return std::bit_cast<T>(Bits(std::signbit(rounded) == (error < 0) ? bits + 1 : bits - 1));
}

/// False if the format has nothing like `value`.
static bool narrow(Format format, double value, uint64_t &bits) {
  if (format.bits == 16) {
    float odd = roundToOdd<uint32_t>(float(value), value - float(value));
    bits = format.semantics == &APFloat::IEEEhalf() ? std::bit_cast<uint16_t>(Half(odd))
                                                    : BFloat(odd).bits;
    return true;
  }
  bits = 0;
  if ((std::isnan(value) && !APFloat::semanticsHasNaN(*format.semantics)) ||
      (std::signbit(value) && !APFloat::semanticsHasSignedRepr(*format.semantics)))
    return false;
  APFloat rounded(value);
  bool inexact = false;
  rounded.convert(*format.semantics, nearest, &inexact);
  bits = rounded.bitcastToAPInt().getZExtValue();
  return true;
}

static bool throughDouble(const Arithmetic &op, void *result, const void *a, const void *b,
                          const void *c, size_t count) {
  constexpr size_t chunk = 64;
  std::array<const void *, 3> rows{a, b, c};
  std::array<std::array<double, chunk>, 4> doubles;
  bool defined = true;
  for (size_t start = 0; start < count; start += chunk) {
    size_t lanes = std::min(chunk, count - start);
    std::array<const void *, 3> from{};
    for (unsigned n = 0; n < op.arity; ++n) {
      Format format = op.operands[n];
      from[n] = static_cast<const uint8_t *>(rows[n]) + start * format.bytes;
      if (!isSmall(format))
        continue;
      for (size_t i = 0; i < lanes; ++i)
        doubles[n][i] = widen(format, readBits(format, from[n], i));
      from[n] = doubles[n].data();
    }
    void *to = static_cast<uint8_t *>(result) + start * op.result.bytes;
    bool narrows = isSmall(op.result);
    defined &= op.inDouble(op, narrows ? doubles[3].data() : to, from[0], from[1], from[2], lanes);
    for (size_t i = 0; narrows && i < lanes; ++i) {
      uint64_t bits = 0;
      defined &= narrow(op.result, doubles[3][i], bits);
      writeBits(op.result, to, i, bits);
    }
  }
  return defined;
}

/// On f64s that hold small floats, whose product is exact.
static bool multiplyAddToOdd(const Arithmetic &, void *result, const void *a, const void *b,
                             const void *c, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    double product = static_cast<const double *>(a)[i] * static_cast<const double *>(b)[i];
    double addend = static_cast<const double *>(c)[i];
    double sum = product + addend;
    double taken = sum - product;
    static_cast<double *>(result)[i] =
        roundToOdd<uint64_t>(sum, (product - (sum - taken)) + (addend - taken));
  }
  return true;
}

static void adapt(llvm::StringRef name, const ArithmeticRules::mapped_type &rule, Arithmetic &op) {
  // An integer of more than 53 bits would be rounded twice.
  if ((!isSmall(op.result) && llvm::none_of(op.operands, isSmall)) ||
      (name.ends_with("itofp") && op.operands[0].bits > 53))
    return;
  Arithmetic wide = op;
  for (Format *format : {&wide.result, &wide.operands[0], &wide.operands[1], &wide.operands[2]})
    if (isSmall(*format))
      *format = {64, 8, &APFloat::IEEEdouble()};
  rule(wide);
  if (!wide.loops.narrow)
    return;
  op.inDouble = name == "fma" ? multiplyAddToOdd : wide.loops.wide;
  op.function = wide.function;
  op.hazard = wide.hazard;
  if (isSmall(op.result) && !(APFloat::semanticsHasNaN(*op.result.semantics) &&
                              APFloat::semanticsHasSignedRepr(*op.result.semantics)))
    op.hazard = Arithmetic::Hazard::Poison;
  op.loops = {throughDouble, throughDouble};
}

void addSmallFloatRules(ArithmeticRules &rules) {
  for (auto &entry : rules)
    entry.second = [name = entry.first(), native = std::move(entry.second)](Arithmetic &op) {
      native(op);
      if (!op.loops.narrow)
        adapt(name, native, op);
    };
}

} // namespace lockstep::interp
