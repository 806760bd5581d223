#include "compiler/cxx/Affine.h"

#include "semantics/ir/dataflow/TileOrder.h"

#include <numeric>

using namespace mlir;
using lockstep::dataflow::LinearForm;
using lockstep::dataflow::valueRange;

namespace lockstep::cxx {

static AffineExpr withoutSingleTrips(AffineExpr expression, ArrayRef<int64_t> trips) {
  SmallVector<AffineExpr> counters;
  for (auto [loop, count] : llvm::enumerate(trips))
    counters.push_back(getAffineDimExpr(loop, expression.getContext()) * (count == 1 ? 0 : 1));
  return expression.replaceDims(counters);
}

static Expression write(AffineExpr part, const Counters &counters, bool isWide);

/// Sums are written flat, so that only products take parentheses.
static Expression addTo(const Expression &sum, AffineExpr part, const Counters &counters,
                        bool isWide) {
  if (auto constant = dyn_cast<AffineConstantExpr>(part))
    return plus(sum, constant.getValue());
  auto binary = dyn_cast<AffineBinaryOpExpr>(part);
  if (part.getKind() == AffineExprKind::Add)
    return addTo(addTo(sum, binary.getLHS(), counters, isWide), binary.getRHS(), counters, isWide);
  if (part.getKind() == AffineExprKind::Mul)
    return plusMultiple(sum, write(binary.getLHS(), counters, isWide),
                        cast<AffineConstantExpr>(binary.getRHS()).getValue());
  return plus(sum, write(part, counters, isWide));
}

static Expression write(AffineExpr part, const Counters &counters, bool isWide) {
  if (auto counter = dyn_cast<AffineDimExpr>(part)) {
    Expression name{counters.names[counter.getPosition()], Expression::Form::Primary, false};
    return isWide ? call("int64_t", name) : name;
  }
  AffineExprKind kind = part.getKind();
  if (kind == AffineExprKind::Constant || kind == AffineExprKind::Add ||
      kind == AffineExprKind::Mul)
    return addTo(Expression::number(0), part, counters, isWide);
  auto division = cast<AffineBinaryOpExpr>(part);
  Expression dividend = write(division.getLHS(), counters, isWide);
  Expression divisor = write(division.getRHS(), counters, isWide);
  bool isModulo = kind == AffineExprKind::Mod;
  if (kind != AffineExprKind::CeilDiv && valueRange(division.getLHS(), counters.trips).first >= 0)
    return infix(dividend, isModulo ? "%" : "/", divisor);
  return call(isModulo                          ? "floor_mod"
              : kind == AffineExprKind::CeilDiv ? "ceil_div"
                                                : "floor_div",
              {dividend, divisor});
}

/// No part of the expression, however its sums are grouped, is further from zero.
static double boundOf(AffineExpr part, ArrayRef<int64_t> trips) {
  if (auto constant = dyn_cast<AffineConstantExpr>(part))
    return std::abs(static_cast<double>(constant.getValue()));
  if (auto counter = dyn_cast<AffineDimExpr>(part))
    return static_cast<double>(trips[counter.getPosition()]);
  double left = boundOf(cast<AffineBinaryOpExpr>(part).getLHS(), trips);
  double right = boundOf(cast<AffineBinaryOpExpr>(part).getRHS(), trips);
  return part.getKind() == AffineExprKind::Mul ? left * right : left + right;
}

Expression Counters::valueOf(AffineExpr expression) const {
  expression = withoutSingleTrips(expression, trips);
  Expression value = write(expression, *this, boundOf(expression, trips) > INT32_MAX);
  value.isTyped = false;
  return value;
}

/// With the counters on the left, in the smallest numbers.
static Expression comparisonOf(AffineExpr side, bool isEquality, const Counters &counters) {
  LinearForm form = *LinearForm::of(side, counters.trips.size());
  int64_t common = 0;
  for (int64_t coefficient : form.coefficients)
    common = std::gcd(common, coefficient);
  if (isEquality && form.constant % common != 0)
    return {"false"};
  int64_t sign = *llvm::max_element(form.coefficients) > 0 ? 1 : -1;
  AffineExpr varying = getAffineConstantExpr(0, side.getContext());
  for (auto [loop, coefficient] : llvm::enumerate(form.coefficients))
    varying = varying + getAffineDimExpr(loop, side.getContext()) * (coefficient / common * sign);
  StringRef order = sign > 0 ? ">=" : "<=";
  return infix(counters.valueOf(varying), isEquality ? "==" : order,
               Expression::number(-llvm::divideFloorSigned(form.constant, common) * sign));
}

Expression Counters::holds(IntegerSet set) const {
  std::optional<Expression> all;
  for (auto [constraint, isEquality] : llvm::zip(set.getConstraints(), set.getEqFlags())) {
    AffineExpr side = withoutSingleTrips(constraint, trips);
    auto [least, most] = valueRange(side, trips);
    if (most < 0 || (isEquality && least > 0))
      return {"false"};
    if (least >= 0 && (!isEquality || most == 0))
      continue;
    Expression test = comparisonOf(side, isEquality, *this);
    all = all ? infix(*all, "&&", test) : test;
  }
  return all.value_or(Expression{"true"});
}

} // namespace lockstep::cxx
