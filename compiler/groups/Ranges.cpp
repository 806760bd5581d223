#include "compiler/groups/Ranges.h"

#include <numeric>

using namespace mlir;

namespace lockstep::groups {

std::optional<Interval> rangeOf(AffineExpr expression, ArrayRef<Interval> variables,
                                unsigned dimensions) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return Interval{constant.getValue(), constant.getValue()};
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return variables[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return variables[dimensions + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expression);
  std::optional<Interval> left = rangeOf(binary.getLHS(), variables, dimensions);
  std::optional<Interval> right = rangeOf(binary.getRHS(), variables, dimensions);
  if (!left || !right)
    return std::nullopt;
  Interval result;
  if (expression.getKind() == AffineExprKind::Add) {
    bool overflows = llvm::AddOverflow(left->low, right->low, result.low) ||
                     llvm::AddOverflow(left->high, right->high, result.high);
    return overflows ? std::nullopt : std::optional(result);
  }
  int64_t by = right->low;
  if (by != right->high || (by <= 0 && expression.getKind() != AffineExprKind::Mul))
    return std::nullopt;
  switch (expression.getKind()) {
  case AffineExprKind::Mul:
    if (llvm::MulOverflow(left->low, by, result.low) ||
        llvm::MulOverflow(left->high, by, result.high))
      return std::nullopt;
    return by < 0 ? Interval{result.high, result.low} : result;
  case AffineExprKind::FloorDiv:
    return Interval{llvm::divideFloorSigned(left->low, by),
                    llvm::divideFloorSigned(left->high, by)};
  case AffineExprKind::CeilDiv:
    return Interval{llvm::divideCeilSigned(left->low, by), llvm::divideCeilSigned(left->high, by)};
  default:
    return Interval{0, left->low >= 0 ? std::min(left->high, by - 1) : by - 1};
  }
}

/// Any fixed order makes equal sums the same expression.
static std::strong_ordering compare(AffineExpr a, AffineExpr b) {
  if (a == b || a.getKind() != b.getKind())
    return a.getKind() <=> b.getKind();
  if (auto dimension = dyn_cast<AffineDimExpr>(a))
    return dimension.getPosition() <=> cast<AffineDimExpr>(b).getPosition();
  if (auto constant = dyn_cast<AffineConstantExpr>(a))
    return constant.getValue() <=> cast<AffineConstantExpr>(b).getValue();
  auto first = cast<AffineBinaryOpExpr>(a);
  auto second = cast<AffineBinaryOpExpr>(b);
  return first.getLHS() != second.getLHS() ? compare(first.getLHS(), second.getLHS())
                                           : compare(first.getRHS(), second.getRHS());
}

void Terms::add(const Terms &other, int64_t factor) {
  constant += other.constant * factor;
  for (auto [atom, multiple] : other.multiples) {
    auto *place = llvm::partition_point(
        multiples, [&](const auto &term) { return std::is_lt(compare(term.first, atom)); });
    if (place == multiples.end() || place->first != atom)
      place = multiples.insert(place, {atom, 0});
    place->second += multiple * factor;
    if (place->second == 0)
      multiples.erase(place);
  }
}

AffineExpr Terms::toAffine(MLIRContext *context) const {
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (auto [atom, multiple] : multiples)
    sum = sum + atom * multiple;
  return sum + constant;
}

Interval Ranges::of(AffineExpr expression) const {
  auto variables =
      llvm::map_to_vector(extents, [](int64_t extent) { return Interval{0, extent - 1}; });
  return rangeOf(expression, variables, variables.size()).value_or(Interval{INT64_MIN, INT64_MAX});
}

/// `terms` as `divisor` times the first, plus the second.
static std::pair<Terms, Terms> split(const Terms &terms, int64_t divisor) {
  Terms whole{.constant = llvm::divideFloorSigned(terms.constant, divisor)};
  Terms rest{.constant = llvm::mod(terms.constant, divisor)};
  for (auto [atom, multiple] : terms.multiples)
    multiple % divisor == 0 ? whole.multiples.emplace_back(atom, multiple / divisor)
                            : rest.multiples.emplace_back(atom, multiple);
  return {whole, rest};
}

Terms Ranges::divide(const Terms &dividend, int64_t divisor, bool givesRemainder) const {
  auto [whole, rest] = split(dividend, divisor);
  Terms result = givesRemainder ? Terms() : whole;
  Interval range = of(rest.toAffine(context));
  if (int64_t period = llvm::divideFloorSigned(range.low, divisor);
      period == llvm::divideFloorSigned(range.high, divisor)) {
    result.add(givesRemainder ? rest : Terms());
    result.constant += givesRemainder ? -period * divisor : period;
    return result;
  }
  // Terms that stay below a factor of the divisor, as a vector's lanes do, never carry.
  for (int64_t multiple : llvm::make_second_range(rest.multiples)) {
    int64_t factor = std::gcd(multiple, divisor);
    auto [high, low] = split(rest, factor);
    if (factor == 1 || !Interval{0, factor - 1}.holds(of(low.toAffine(context))))
      continue;
    result.add(divide(high, divisor / factor, givesRemainder), givesRemainder ? factor : 1);
    result.add(givesRemainder ? low : Terms());
    return result;
  }
  AffineExpr operand = rest.toAffine(context);
  auto inner = dyn_cast<AffineBinaryOpExpr>(operand);
  if (!givesRemainder && inner && inner.getKind() == AffineExprKind::FloorDiv) {
    int64_t first = cast<AffineConstantExpr>(inner.getRHS()).getValue();
    result.add(divide(termsOf(inner.getLHS()), first * divisor, false));
    return result;
  }
  result.add({{{givesRemainder ? operand % divisor : operand.floorDiv(divisor), 1}}});
  return result;
}

/// Puts a quotient and its remainder together again.
Terms Ranges::rejoin(Terms terms) const {
  for (auto [atom, multiple] : terms.multiples) {
    if (atom.getKind() != AffineExprKind::Mod || terms.multiples.size() < 2)
      continue;
    auto remainder = cast<AffineBinaryOpExpr>(atom);
    int64_t divisor = cast<AffineConstantExpr>(remainder.getRHS()).getValue();
    Terms dividend = termsOf(remainder.getLHS());
    Terms joined = terms;
    joined.add({{{atom, 1}}}, -multiple);
    size_t others = joined.multiples.size();
    joined.add(divide(dividend, divisor, false), -multiple * divisor);
    if (joined.multiples.size() < others) {
      joined.add(dividend, multiple);
      return rejoin(std::move(joined));
    }
  }
  return terms;
}

Terms Ranges::termsOf(AffineExpr expression) const {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return {.constant = constant.getValue()};
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return extents[dimension.getPosition()] == 1 ? Terms() : Terms{{{expression, 1}}};
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Terms left = termsOf(binary.getLHS());
  Terms right = termsOf(binary.getRHS());
  Terms result;
  switch (expression.getKind()) {
  case AffineExprKind::Add:
    left.add(right);
    return rejoin(std::move(left));
  case AffineExprKind::Mul:
    result.add(left, right.constant);
    return result;
  case AffineExprKind::CeilDiv:
    left.constant += right.constant - 1;
    [[fallthrough]];
  default:
    return divide(left, right.constant, expression.getKind() == AffineExprKind::Mod);
  }
}

std::optional<int64_t> Ranges::strideOf(AffineExpr expression, unsigned dimension) const {
  int64_t stride = 0;
  for (auto [atom, multiple] : termsOf(expression).multiples) {
    if (!atom.isFunctionOfDim(dimension))
      continue;
    if (!isa<AffineDimExpr>(atom))
      return std::nullopt;
    stride = multiple;
  }
  return stride;
}

SmallVector<AffineExpr> digitsOf(AffineExpr index, ArrayRef<int64_t> bases) {
  SmallVector<AffineExpr> digits(bases.size());
  for (size_t position = bases.size(); position-- > 0;) {
    digits[position] = position == 0 ? index : index % bases[position];
    index = index.floorDiv(bases[position]);
  }
  return digits;
}

int64_t stepAlong(AffineExpr expression, unsigned dimension, unsigned dimensions) {
  auto at = [&](int64_t value) {
    SmallVector<AffineExpr> point(dimensions, getAffineConstantExpr(0, expression.getContext()));
    point[dimension] = getAffineConstantExpr(value, expression.getContext());
    return cast<AffineConstantExpr>(expression.replaceDims(point)).getValue();
  };
  return at(1) - at(0);
}

} // namespace lockstep::groups
