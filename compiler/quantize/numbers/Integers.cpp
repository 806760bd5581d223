#include "compiler/quantize/numbers/Integers.h"

using namespace mlir;

namespace lockstep::quantize {

IntegerType typeHolding(MLIRContext *context, int64_t low, int64_t high) {
  unsigned bits = 8;
  while (!llvm::isIntN(bits, low) || !llvm::isIntN(bits, high))
    bits *= 2;
  return IntegerType::get(context, bits);
}

static bool isExactly(Int a, int64_t number) { return a.low == number && a.high == number; }

Type Arithmetic::typeFor(ArrayRef<Int> operands) {
  auto isShort = [](Int a) { return llvm::isInt<32>(a.low) && llvm::isInt<32>(a.high); };
  return builder.getIntegerType(llvm::all_of(operands, isShort) ? 32 : 64);
}

Value Arithmetic::convert(Int a, Type type) {
  if (a.low == a.high)
    return arith::ConstantOp::create(builder, builder.getIntegerAttr(type, a.low));
  if (a.value.getType() == type)
    return a.value;
  if (type.isIndex())
    return arith::IndexCastOp::create(builder, type, a.value);
  if (a.value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtSIOp::create(builder, type, a.value);
  return arith::TruncIOp::create(builder, type, a.value);
}

Int Arithmetic::narrow(Int a) {
  return a.at(convert(a, typeHolding(builder.getContext(), a.low, a.high)));
}

/// `convert` builds it, once its type is known.
Int Arithmetic::constant(int64_t number) { return {nullptr, number, number}; }

template <typename Op>
Int Arithmetic::apply(Int a, Int b, int64_t low, int64_t high) {
  Int result{nullptr, low, high};
  if (low == high)
    return result;
  Type type = typeFor({a, b, result});
  Value left = convert(a, type);
  return result.at(Op::create(builder, left, convert(b, type)));
}

Int Arithmetic::add(Int a, Int b) {
  if (isExactly(a, 0) || isExactly(b, 0))
    return isExactly(a, 0) ? b : a;
  return apply<arith::AddIOp>(a, b, a.low + b.low, a.high + b.high);
}

Int Arithmetic::multiply(Int a, Int b) {
  if (isExactly(b, 1))
    return a;
  auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return apply<arith::MulIOp>(a, b, low, high);
}

Int Arithmetic::divide(Int a, Int b) {
  Int divisor = clamp(b, 1, std::max<int64_t>(b.high, 1));
  if (b.low < 0)
    divisor = selectIfAtLeast(b, 0, divisor, clamp(b, b.low, -1));
  return apply<arith::DivSIOp>(a, divisor, -a.magnitude(), a.magnitude());
}

Int Arithmetic::shiftRight(Int a, unsigned bits) {
  if (bits == 0)
    return a;
  // Beyond this only the sign is left, and a shift by the type's width is undefined.
  bits = std::min(bits, typeFor(a).getIntOrFloatBitWidth() - 1);
  return apply<arith::ShRSIOp>(a, constant(bits), a.low >> bits, a.high >> bits);
}

Int Arithmetic::lowBits(Int a, unsigned bits) {
  auto mask = static_cast<int64_t>(llvm::maxUIntN(bits));
  return apply<arith::AndIOp>(a, constant(mask), 0, mask);
}

Int Arithmetic::clamp(Int a, int64_t low, int64_t high) {
  if (a.low < low)
    a = apply<arith::MaxSIOp>(a, constant(low), low, std::max(a.high, low));
  if (a.high > high)
    a = apply<arith::MinSIOp>(a, constant(high), std::min(a.low, high), high);
  return a;
}

Int Arithmetic::selectIfAtLeast(Int a, int64_t bound, Int then, Int otherwise) {
  Type compared = typeFor({a, constant(bound)});
  Value left = convert(a, compared);
  Value condition = arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, left,
                                          convert(constant(bound), compared));
  Type type = typeFor({then, otherwise});
  Value first = convert(then, type);
  return {arith::SelectOp::create(builder, condition, first, convert(otherwise, type)),
          std::min(then.low, otherwise.low), std::max(then.high, otherwise.high)};
}

} // namespace lockstep::quantize
