// Integer ops, and those that only move bits.
#include "compiler/cxx/Scalars.h"
#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using llvm::ConstantRange;

namespace lockstep::cxx {
namespace {

using Predicate = arith::CmpIPredicate;

class IntegerOp {
public:
  IntegerOp(Operation *op, ArrayRef<Expression> in, RangeOf rangeOf)
      : op(op), in(in), rangeOf(rangeOf), from(getElementTypeOrSelf(op->getOperands().back())),
        to(getElementTypeOrSelf(op->getResult(0))) {}

  Expression write() const {
    using namespace arith;
    return TypeSwitch<Operation *, Expression>(op)
        .Case([&](AddIOp) { return arithmetic("+", &ConstantRange::add, "wrap_add"); })
        .Case([&](SubIOp) { return arithmetic("-", &ConstantRange::sub, "wrap_sub"); })
        .Case([&](MulIOp) { return arithmetic("*", &ConstantRange::multiply, "wrap_mul"); })
        .Case([&](DivSIOp) { return division("/", "divide_signed"); })
        .Case([&](RemSIOp) { return division("%", "remainder_signed"); })
        .Case([&](DivUIOp) { return helper("divide_unsigned", in); })
        .Case([&](RemUIOp) { return helper("remainder_unsigned", in); })
        .Case([&](AndIOp) { return logic("&", "&&"); })
        .Case([&](OrIOp) { return logic("|", "||"); })
        .Case([&](XOrIOp) { return isBool() ? differs() : logic("^", ""); })
        .Case([&](ShLIOp) { return helper("shift_left", in); })
        .Case([&](ShRSIOp) { return shiftRight(); })
        .Case([&](ShRUIOp) { return helper("shift_right_unsigned", in); })
        .Case([&](MaxSIOp) { return helper("max_signed", in); })
        .Case([&](MinSIOp) { return helper("min_signed", in); })
        .Case([&](MaxUIOp) { return helper("max_unsigned", in); })
        .Case([&](MinUIOp) { return helper("min_unsigned", in); })
        .Case([&](CmpIOp compare) { return comparison(compare.getPredicate()); })
        .Case([&](SelectOp) { return choice(in[0], in[1], in[2]); })
        .Case([&](BitcastOp) { return call("bit_cast<" + scalarType(to) + ">", typed(in[0])); })
        .Case<ExtUIOp, IndexCastUIOp>([&](auto) { return resized(/*isSigned=*/false); })
        .Default([&](Operation *) { return resized(/*isSigned=*/true); });
  }

private:
  bool isBool() const { return from.isInteger(1); }
  bool hasOperators() const { return isBuiltIn(from) && !isBool(); }
  ConstantRange range(unsigned operand) const { return rangeOf(op->getOperand(operand)); }

  Expression helper(StringRef name, ArrayRef<Expression> arguments) const {
    return call(name + "<" + scalarType(from) + ">", arguments);
  }

  Expression typed(const Expression &operand) const {
    return operand.isTyped ? operand : call(scalarType(from), operand);
  }

  Expression arithmetic(StringRef symbol,
                        ConstantRange (ConstantRange::*apply)(const ConstantRange &) const,
                        StringRef wrapping) const {
    unsigned bits = elementBits(from);
    unsigned exactBits = 2 * bits + 2;
    unsigned needed =
        (range(0).signExtend(exactBits).*apply)(range(1).signExtend(exactBits)).getMinSignedBits();
    if (needed > bits || !hasOperators())
      return helper(wrapping, in);
    return infix(needed > 32 ? typed(in[0]) : in[0], symbol, in[1]);
  }

  Expression division(StringRef symbol, StringRef guarded) const {
    bool isSafe = hasOperators() && range(1).getSignedMin().isStrictlyPositive();
    return isSafe ? infix(in[0], symbol, in[1]) : helper(guarded, in);
  }

  Expression shiftRight() const {
    if (!hasOperators() || range(1).getUnsignedMax().uge(elementBits(from)))
      return helper("shift_right_signed", in);
    return infix(range(1).getUnsignedMax().ult(32) ? in[0] : typed(in[0]), ">>", in[1]);
  }

  Expression logic(StringRef symbol, StringRef onBools) const {
    Expression result = infix(in[0], isBool() ? onBools : symbol, in[1]);
    return isBuiltIn(from) ? result : call(scalarType(from), result);
  }

  Expression differs() const {
    return in[1].text == "true" ? prefix("!", in[0]) : comparison(Predicate::ne);
  }

  /// Compilers warn of an operator whose answer they can see.
  bool isForegone(Predicate predicate) const {
    static constexpr std::array tests{llvm::CmpInst::ICMP_EQ,  llvm::CmpInst::ICMP_NE,
                                      llvm::CmpInst::ICMP_SLT, llvm::CmpInst::ICMP_SLE,
                                      llvm::CmpInst::ICMP_SGT, llvm::CmpInst::ICMP_SGE};
    auto test = tests.at(static_cast<size_t>(predicate));
    return range(0).icmp(test, range(1)) ||
           range(0).icmp(llvm::CmpInst::getInversePredicate(test), range(1)) ||
           in[0].text == in[1].text ||
           llvm::is_contained({in[0].form, in[1].form}, Expression::Form::Bits);
  }

  Expression comparison(Predicate predicate) const {
    static constexpr std::array symbols{"==", "!=", "<", "<=", ">", ">="};
    auto number = static_cast<size_t>(predicate);
    bool isOrder = predicate >= Predicate::slt;
    bool isUnsigned = predicate >= Predicate::ult;
    if (!isUnsigned && !(isOrder && isBool()) && !isForegone(predicate))
      return infix(in[0], symbols.at(number), in[1]);
    StringRef symbol = symbols.at(isUnsigned ? number - 4 : number);
    bool isSwapped = symbol == ">" || symbol == "<=";
    Expression test = helper(!isOrder     ? "same"
                             : isUnsigned ? "less_unsigned"
                                          : "less_signed",
                             {in[isSwapped ? 1 : 0], in[isSwapped ? 0 : 1]});
    return symbol.size() == 2 && symbol != "==" ? prefix("!", test) : test;
  }

  Expression resized(bool isSigned) const {
    if (elementBits(to) == elementBits(from))
      return in[0];
    if (elementBits(to) < elementBits(from))
      return call(to.isInteger(1) ? "wrap<bool>" : scalarType(to), in[0]);
    // C++ extends a bool with zeros, and the others with their sign.
    bool isNatural = isSigned != isBool() || range(0).isAllNonNegative();
    return call(scalarType(to),
                isNatural ? in[0] : helper(isSigned ? "as_signed" : "as_unsigned", in));
  }

  Operation *op;
  ArrayRef<Expression> in;
  RangeOf rangeOf;
  Type from, to;
};

} // namespace

Expression integerOp(Operation *op, ArrayRef<Expression> operands, RangeOf rangeOf) {
  return IntegerOp(op, operands, rangeOf).write();
}

} // namespace lockstep::cxx
