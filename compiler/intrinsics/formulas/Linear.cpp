#include "compiler/intrinsics/formulas/Linear.h"

using namespace mlir;

namespace lockstep::intrinsics {

std::optional<Linear> Linear::of(AffineExpr expression, ArrayRef<Linear> operands,
                                 unsigned dimensions) {
  std::optional<Linear> form;
  if (auto constant = dyn_cast<AffineConstantExpr>(expression)) {
    form = Linear{constant.getValue()};
  } else if (auto dimension = dyn_cast<AffineDimExpr>(expression)) {
    form = operands[dimension.getPosition()];
  } else if (auto symbol = dyn_cast<AffineSymbolExpr>(expression)) {
    form = operands[dimensions + symbol.getPosition()];
  } else {
    auto binary = cast<AffineBinaryOpExpr>(expression);
    std::optional<Linear> left = of(binary.getLHS(), operands, dimensions);
    std::optional<Linear> right = of(binary.getRHS(), operands, dimensions);
    if (left && right && binary.getKind() == AffineExprKind::Add)
      form = *left + *right;
    else if (left && right && binary.getKind() == AffineExprKind::Mul && right->isConstant())
      form = *left * right->constant;
  }
  return form && form->isModest() ? form : std::nullopt;
}

int64_t Linear::factorOf(unsigned variable) const {
  auto found = factors.find(variable);
  return found == factors.end() ? 0 : found->second;
}

bool Linear::isModest() const {
  auto isSmall = [](int64_t number) { return -largestNumber <= number && number <= largestNumber; };
  return isSmall(constant) && llvm::all_of(llvm::make_second_range(factors), isSmall);
}

Linear Linear::operator+(const Linear &other) const {
  Linear sum = *this;
  sum.constant += other.constant;
  for (auto [variable, factor] : other.factors) {
    sum.factors[variable] += factor;
    if (sum.factors[variable] == 0)
      sum.factors.erase(variable);
  }
  return sum;
}

Linear Linear::operator*(int64_t factor) const {
  if (factor == 0)
    return {};
  Linear product = *this;
  product.constant *= factor;
  for (int64_t &own : llvm::make_second_range(product.factors))
    own *= factor;
  return product;
}

Linear Linear::part(function_ref<bool(unsigned)> chosen) const {
  Linear kept{0, factors};
  std::erase_if(kept.factors, [&](const auto &term) { return !chosen(term.first); });
  return kept;
}

Linear Linear::replace(function_ref<Linear(unsigned)> replacement) const {
  Linear sum{constant};
  for (auto [variable, factor] : factors)
    sum = sum + replacement(variable) * factor;
  return sum;
}

Interval Linear::range(function_ref<Interval(unsigned)> rangeOf) const {
  Interval sum{constant, constant};
  for (auto [variable, factor] : factors) {
    Interval own = rangeOf(variable);
    sum.low += factor * (factor > 0 ? own.low : own.high);
    sum.high += factor * (factor > 0 ? own.high : own.low);
  }
  return sum;
}

AffineExpr Linear::toAffine(MLIRContext *context) const {
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (auto [variable, factor] : factors)
    sum = sum + getAffineDimExpr(variable, context) * factor;
  return sum + constant;
}

std::string Linear::text(function_ref<std::string(unsigned)> nameOf) const {
  std::string text;
  auto add = [&](int64_t factor, const std::string &name) {
    text += text.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
    if (std::abs(factor) != 1 || name.empty())
      text += std::to_string(std::abs(factor)) + (name.empty() ? "" : " * ");
    text += name;
  };
  for (auto [variable, factor] : factors)
    add(factor, nameOf(variable));
  if (constant != 0 || text.empty())
    add(constant, "");
  return text;
}

} // namespace lockstep::intrinsics
