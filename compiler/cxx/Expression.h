// C++ expressions, with the parentheses that a reader or a compiler's warnings ask for.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

#include <string>

namespace lockstep::cxx {

struct Expression {
  /// The tightest first.
  enum class Form : uint8_t { Primary, Unary, Product, Sum, Bits, Comparison, Logic, Choice };

  std::string text;
  Form form = Form::Primary;
  /// Whether C++ gives it the very type that stands for its IR type. If not, it has the right value
  /// in another built-in integer type.
  bool isTyped = true;

  static Expression number(int64_t value);
};

Expression call(const llvm::Twine &function, llvm::ArrayRef<Expression> arguments);
Expression prefix(llvm::StringRef symbol, const Expression &operand);
Expression infix(const Expression &left, llvm::StringRef symbol, const Expression &right);
Expression choice(const Expression &condition, const Expression &then, const Expression &otherwise);

// Arithmetic on indices, which leaves out zeros and ones.

Expression plus(const Expression &left, const Expression &right);
Expression plus(const Expression &left, int64_t right);
/// `sum + term * factor`.
Expression plusMultiple(const Expression &sum, const Expression &term, int64_t factor);
/// A digit of `index`, which stays below `end`: `index / weight % base`.
Expression digitOf(const Expression &index, int64_t end, int64_t weight, int64_t base);

} // namespace lockstep::cxx
