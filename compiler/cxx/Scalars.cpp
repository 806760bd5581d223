#include "compiler/cxx/Scalars.h"

#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <charconv>

using namespace mlir;

namespace lockstep::cxx {

bool hasScalarType(Type type) {
  type = getElementTypeOrSelf(type);
  if (type.isIntOrIndex())
    return elementBits(type) >= 1 && elementBits(type) <= widestInteger;
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

bool isBuiltIn(Type type) {
  type = getElementTypeOrSelf(type);
  if (type.isIntOrIndex())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, elementBits(type));
  return type.isF32() || type.isF64();
}

std::string scalarType(Type type) {
  type = getElementTypeOrSelf(type);
  if (isa<FloatType>(type))
    return type.isF64() ? "double" : type.isF32() ? "float" : type.isF16() ? "half" : "bf16";
  std::string bits = std::to_string(elementBits(type));
  return !isBuiltIn(type) ? "ap_int<" + bits + ">" : bits == "1" ? "bool" : "int" + bits + "_t";
}

static Expression hexadecimal(uint64_t bits) {
  return {"0x" + llvm::utohexstr(bits, /*LowerCase=*/true)};
}

/// The fewest digits that give the number back.
template <typename Real>
static std::string digitsOf(Real value) {
  std::array<char, 32> buffer{};
  std::string digits(buffer.data(),
                     std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

static Expression floatLiteral(FloatType type, const APInt &bits) {
  APFloat value(type.getFloatSemantics(), bits);
  if (value.isNaN())
    return call("from_bits<" + scalarType(type) + ">", hexadecimal(bits.getZExtValue()));
  APFloat size = abs(value);
  Expression number{value.isInfinity() ? (type.isF64() ? "HUGE_VAL" : "INFINITY")
                    : type.isF64()     ? digitsOf(size.convertToDouble())
                                       : digitsOf(size.convertToFloat()) + "f"};
  if (value.isNegative())
    number = prefix("-", number);
  return isBuiltIn(type) ? number : call(scalarType(type), number);
}

Expression literal(Type type, const APInt &bits) {
  type = getElementTypeOrSelf(type);
  if (auto real = dyn_cast<FloatType>(type))
    return floatLiteral(real, bits);
  if (type.isInteger(1))
    return {bits.isZero() ? "false" : "true"};
  if (bits.isSignedIntN(64)) {
    Expression number = Expression::number(bits.getSExtValue());
    return isBuiltIn(type) ? number : call(scalarType(type), number);
  }
  SmallVector<std::string> words;
  for (uint64_t word : llvm::reverse(ArrayRef(bits.getRawData(), bits.getNumWords())))
    words.push_back(hexadecimal(word).text);
  return {"from_words<" + scalarType(type) + ">({" + llvm::join(words, ", ") + "})"};
}

StringRef resultWord(Operation *op) {
  using namespace arith;
  return TypeSwitch<Operation *, StringRef>(op)
      .Case<AddIOp, AddFOp, math::FmaOp>([](auto) { return "sum"; })
      .Case<SubIOp, SubFOp>([](auto) { return "difference"; })
      .Case<MulIOp, MulFOp>([](auto) { return "product"; })
      .Case<DivSIOp, DivUIOp, DivFOp>([](auto) { return "quotient"; })
      .Case<RemSIOp, RemUIOp>([](auto) { return "rest"; })
      .Case<AndIOp, OrIOp, XOrIOp>(
          [](auto logic) { return getElementTypeOrSelf(logic).isInteger(1) ? "holds" : "masked"; })
      .Case<ShLIOp, ShRSIOp, ShRUIOp>([](auto) { return "shifted"; })
      .Case<MaxSIOp, MaxUIOp, MaximumFOp, MaxNumFOp>([](auto) { return "larger"; })
      .Case<MinSIOp, MinUIOp, MinimumFOp, MinNumFOp>([](auto) { return "smaller"; })
      .Case<CmpIOp, CmpFOp, math::IsNaNOp, math::IsInfOp, math::IsFiniteOp, math::IsNormalOp>(
          [](auto) { return "holds"; })
      .Case<SelectOp>([](auto) { return "chosen"; })
      .Case<ExtSIOp, ExtUIOp, ExtFOp>([](auto) { return "widened"; })
      .Case<TruncIOp, TruncFOp>([](auto) { return "narrowed"; })
      .Case<NegFOp, math::CopySignOp>([](auto) { return "with_sign"; })
      .Case<math::AbsFOp>([](auto) { return "size"; })
      .Case<math::SqrtOp>([](auto) { return "root"; })
      .Case<math::FloorOp, math::CeilOp, math::TruncOp, math::RoundOp, math::RoundEvenOp>(
          [](auto) { return "rounded"; })
      .Default(StringRef("converted"));
}

} // namespace lockstep::cxx
