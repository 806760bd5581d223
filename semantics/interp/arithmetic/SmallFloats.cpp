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

/// False if the format has nothing like `value`.
static bool narrow(Format format, double value, uint64_t &bits) {
  if (format.semantics == &APFloat::IEEEhalf()) {
    bits = std::bit_cast<uint16_t>(_Float16(value));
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

// These two would round twice on the way through f64.

static bool fusedMultiplyAdd(const Arithmetic &op, void *result, const void *a, const void *b,
                             const void *c, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    auto lane = [&](const void *row) { return toFloat(op.result, readBits(op.result, row, i)); };
    APFloat value = lane(a);
    value.fusedMultiplyAdd(lane(b), lane(c), nearest);
    writeBits(op.result, result, i, value.bitcastToAPInt().getZExtValue());
  }
  return true;
}

template <bool IsSigned>
static bool fromInteger(const Arithmetic &op, void *result, const void *a, const void *,
                        const void *, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    APFloat value(*op.result.semantics);
    value.convertFromAPInt(APInt(op.operands[0].bits, readBits(op.operands[0], a, i)), IsSigned,
                           nearest);
    writeBits(op.result, result, i, value.bitcastToAPInt().getZExtValue());
  }
  return true;
}

void adaptToSmallFloats(llvm::StringRef name, Arithmetic &op) {
  if (!isSmall(op.result) && llvm::none_of(op.operands, isSmall))
    return;
  auto widened = [](Format format) {
    return isSmall(format) ? Format{64, 8, &APFloat::IEEEdouble()} : format;
  };
  llvm::SmallVector<Format> operands;
  for (unsigned n = 0; n < op.arity; ++n)
    operands.push_back(widened(op.operands[n]));
  std::optional<Arithmetic> wide = Arithmetic::find(name, widened(op.result), operands);
  if (!wide)
    return;
  op.inDouble = wide->loops.wide;
  op.function = wide->function;
  op.hazard = wide->hazard;
  Arithmetic::Loop loop = throughDouble;
  if (isSmall(op.result) && !(APFloat::semanticsHasNaN(*op.result.semantics) &&
                              APFloat::semanticsHasSignedRepr(*op.result.semantics)))
    op.hazard = Arithmetic::Hazard::Poison;
  else if (name == "fma")
    loop = fusedMultiplyAdd;
  else if (name == "sitofp")
    loop = fromInteger<true>;
  else if (name == "uitofp")
    loop = fromInteger<false>;
  op.loops = {loop, loop};
}

} // namespace lockstep::interp
