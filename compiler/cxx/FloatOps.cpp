// Floating ops. A 16-bit float's arithmetic is a float's, cast back at once.
#include "compiler/cxx/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lockstep::cxx {

static Expression comparison(arith::CmpFPredicate predicate, ArrayRef<Expression> in) {
  using enum arith::CmpFPredicate;
  auto unless = [&](arith::CmpFPredicate opposite) {
    return prefix("!", comparison(opposite, in));
  };
  switch (predicate) {
  case OEQ:
    return infix(in[0], "==", in[1]);
  case UNE:
    return infix(in[0], "!=", in[1]);
  case OGT:
    return infix(in[0], ">", in[1]);
  case OGE:
    return infix(in[0], ">=", in[1]);
  case OLT:
    return infix(in[0], "<", in[1]);
  case OLE:
    return infix(in[0], "<=", in[1]);
  case ONE:
    return call("less_or_greater", in);
  case UNO:
    return call("unordered", in);
  case AlwaysFalse:
    // It names its operands, which would otherwise be unused.
    return infix(call("unordered", in), "&&", {"false"});
  case UEQ:
    return unless(ONE);
  case UGT:
    return unless(OLE);
  case UGE:
    return unless(OLT);
  case ULT:
    return unless(OGE);
  case ULE:
    return unless(OGT);
  case ORD:
    return unless(UNO);
  case AlwaysTrue:
    break;
  }
  return unless(AlwaysFalse);
}

static Expression truncation(arith::TruncFOp op, const Expression &operand) {
  Type from = getElementTypeOrSelf(op.getIn());
  std::string to = scalarType(op.getType());
  auto mode = op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even);
  if (mode != arith::RoundingMode::to_nearest_even)
    return call("narrow<" + to + ">",
                {operand, {"Rounding::" + arith::stringifyRoundingMode(mode).str()}});
  return call(from.isF64() && !isBuiltIn(op.getType()) ? "narrow<" + to + ">" : to, operand);
}

Expression floatOp(Operation *op, ArrayRef<Expression> in) {
  using namespace arith;
  Type from = op->getOperand(0).getType();
  std::string to = scalarType(op->getResult(0).getType());
  auto rounded = [&](Expression wide) {
    wide.isTyped = true;
    return isBuiltIn(from) ? wide : call(to, wide);
  };
  auto binary = [&](StringRef symbol) { return rounded(infix(in[0], symbol, in[1])); };
  auto widened = [&] { return isBuiltIn(from) ? in[0] : call("float", in[0]); };
  auto library = [&](StringRef name) { return rounded(call("std::" + name, widened())); };
  auto fromInteger = [&](StringRef name) {
    return call(name + "<" + to + ", " + scalarType(from) + ">", in);
  };
  return TypeSwitch<Operation *, Expression>(op)
      .Case([&](AddFOp) { return binary("+"); })
      .Case([&](SubFOp) { return binary("-"); })
      .Case([&](MulFOp) { return binary("*"); })
      .Case([&](DivFOp) { return binary("/"); })
      .Case([&](NegFOp) { return isBuiltIn(from) ? prefix("-", in[0]) : call("negate", in); })
      .Case([&](math::FmaOp) {
        return call(isBuiltIn(from) ? "std::fma" : "fused_multiply_add", in);
      })
      .Case([&](math::AbsFOp) { return call("magnitude", in); })
      .Case([&](math::CopySignOp) { return call("copy_sign", in); })
      .Case([&](math::SqrtOp) { return library("sqrt"); })
      .Case([&](math::FloorOp) { return library("floor"); })
      .Case([&](math::CeilOp) { return library("ceil"); })
      .Case([&](math::TruncOp) { return library("trunc"); })
      .Case([&](math::RoundOp) { return library("round"); })
      .Case([&](math::RoundEvenOp) { return library("rint"); })
      .Case([&](MaximumFOp) { return call("maximum", in); })
      .Case([&](MinimumFOp) { return call("minimum", in); })
      .Case([&](MaxNumFOp) { return call("max_number", in); })
      .Case([&](MinNumFOp) { return call("min_number", in); })
      .Case([&](CmpFOp compare) { return comparison(compare.getPredicate(), in); })
      .Case([&](math::IsNaNOp) { return call("is_nan", in); })
      .Case([&](math::IsInfOp) { return call("is_infinite", in); })
      .Case([&](math::IsFiniteOp) { return call("is_finite", in); })
      .Case([&](math::IsNormalOp) { return call("is_normal", in); })
      .Case([&](ExtFOp) { return to == "float" ? widened() : call(to, widened()); })
      .Case([&](TruncFOp narrowing) { return truncation(narrowing, in[0]); })
      .Case([&](SIToFPOp convert) {
        bool isPlain = isBuiltIn(from) && isBuiltIn(convert.getType()) &&
                       !getElementTypeOrSelf(from).isInteger(1);
        return isPlain ? call(to, in) : fromInteger("signed_to_float");
      })
      .Case([&](UIToFPOp) { return fromInteger("unsigned_to_float"); })
      .Default([&](Operation *) { return call("float_to_integer<" + to + ">", in); });
}

} // namespace lockstep::cxx
