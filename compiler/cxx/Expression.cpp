#include "compiler/cxx/Expression.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace lockstep::cxx {

using Form = Expression::Form;

Expression Expression::number(int64_t value) {
  // C++ has no negative literals, and these have no positive twin in their type.
  if (value == INT64_MIN || value == INT32_MIN)
    return {value == INT64_MIN ? "INT64_MIN" : "INT32_MIN", Form::Primary, false};
  return {std::to_string(value), value < 0 ? Form::Unary : Form::Primary, false};
}

static std::string within(const Expression &operand, Form loosest) {
  return operand.form <= loosest ? operand.text : "(" + operand.text + ")";
}

Expression call(const llvm::Twine &function, llvm::ArrayRef<Expression> arguments) {
  auto texts = llvm::map_range(arguments, [](const Expression &each) { return each.text; });
  return {function.str() + "(" + llvm::join(texts, ", ") + ")"};
}

Expression prefix(StringRef symbol, const Expression &operand) {
  return {symbol.str() + within(operand, Form::Primary), Form::Unary, operand.isTyped};
}

Expression infix(const Expression &left, StringRef symbol, const Expression &right) {
  Form form = llvm::StringSwitch<Form>(symbol)
                  .Cases({"*", "/", "%"}, Form::Product)
                  .Cases({"+", "-"}, Form::Sum)
                  .Cases({"&", "|", "^", ">>"}, Form::Bits)
                  .Cases({"&&", "||"}, Form::Logic)
                  .Default(Form::Comparison);
  Form loosest = form == Form::Sum          ? Form::Product
                 : form == Form::Comparison ? Form::Sum
                 : form == Form::Logic      ? Form::Comparison
                                            : Form::Unary;
  bool chains = form <= Form::Sum || (symbol == "&&" && left.text.find("||") == std::string::npos);
  // Compilers take `!a != b` for a slip.
  Form loosestLeft = chains ? form : left.text.starts_with('!') ? Form::Primary : loosest;
  return {within(left, loosestLeft) + " " + symbol.str() + " " + within(right, loosest), form,
          form >= Form::Comparison};
}

Expression choice(const Expression &condition, const Expression &then,
                  const Expression &otherwise) {
  return {within(condition, Form::Logic) + " ? " + within(then, Form::Sum) + " : " +
              within(otherwise, Form::Sum),
          Form::Choice, then.isTyped && otherwise.isTyped};
}

Expression plus(const Expression &left, const Expression &right) {
  return plusMultiple(left, right, 1);
}

Expression plus(const Expression &left, int64_t right) {
  if (left.text == "0")
    return Expression::number(right);
  return plusMultiple(left, Expression::number(std::abs(right)), right < 0 ? -1 : 1);
}

Expression plusMultiple(const Expression &sum, const Expression &term, int64_t factor) {
  if (factor == 0 || term.text == "0")
    return sum;
  auto times = [&](int64_t by) {
    return by == 1 ? term : by == -1 ? prefix("-", term) : infix(term, "*", Expression::number(by));
  };
  if (sum.text == "0")
    return times(factor);
  return infix(sum, factor < 0 ? "-" : "+", times(std::abs(factor)));
}

Expression digitOf(const Expression &index, int64_t end, int64_t weight, int64_t base) {
  if (base == 1)
    return Expression::number(0);
  Expression whole = weight == 1 ? index : infix(index, "/", Expression::number(weight));
  return weight * base >= end ? whole : infix(whole, "%", Expression::number(base));
}

} // namespace lockstep::cxx
