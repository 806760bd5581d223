#include "semantics/interp/engine/Formula.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace lockstep::interp {

static void add(Formula &sum, AffineExpr expression, uint64_t factor, unsigned dimensions) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression)) {
    sum.constant = int64_t(sum.constant + factor * constant.getValue());
    return;
  }
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return sum.terms.push_back({dimension.getPosition(), int64_t(factor)});
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return sum.terms.push_back({dimensions + symbol.getPosition(), int64_t(factor)});
  auto binary = cast<AffineBinaryOpExpr>(expression);
  auto scale = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (binary.getKind() == AffineExprKind::Add) {
    add(sum, binary.getLHS(), factor, dimensions);
    add(sum, binary.getRHS(), factor, dimensions);
  } else if (binary.getKind() == AffineExprKind::Mul && scale) {
    add(sum, binary.getLHS(), factor * scale.getValue(), dimensions);
  } else {
    sum.nonlinear.push_back(
        {binary.getKind(),
         int64_t(factor),
         {Formula::of(binary.getLHS(), dimensions), Formula::of(binary.getRHS(), dimensions)}});
  }
}

Formula Formula::of(AffineExpr expression, unsigned dimensions) {
  Formula formula;
  add(formula, expression, 1, dimensions);
  return formula;
}

std::vector<Formula> Formula::of(AffineMap map) {
  std::vector<Formula> formulas;
  for (AffineExpr result : map.getResults())
    formulas.push_back(of(result, map.getNumDims()));
  return formulas;
}

static void rename(Formula &formula, ArrayRef<Reg> inputs) {
  for (Formula::Term &term : formula.terms)
    term.input = inputs[term.input].at;
  for (Formula::Nonlinear &term : formula.nonlinear)
    for (Formula &side : term.sides)
      rename(side, inputs);
}

std::vector<Formula> Formula::of(AffineMap map, ArrayRef<Reg> inputs) {
  std::vector<Formula> formulas = of(map);
  for (Formula &formula : formulas)
    rename(formula, inputs);
  return formulas;
}

uint64_t Formula::combine(Machine &machine, AffineExprKind kind, int64_t left, int64_t right) {
  if (kind == AffineExprKind::Mul)
    return uint64_t(left) * right;
  if (right == 0 || (right < 0 && (kind == AffineExprKind::Mod || left == INT64_MIN))) {
    machine.fail(ProblemKind::Undefined, "an affine expression divides by " + Twine(right));
    return 0;
  }
  if (kind == AffineExprKind::Mod)
    return llvm::mod(left, right);
  return kind == AffineExprKind::FloorDiv ? llvm::divideFloorSigned(left, right)
                                          : llvm::divideCeilSigned(left, right);
}

Membership::Membership(IntegerSet set, ArrayRef<Reg> operands) : isEquality(set.getEqFlags()) {
  for (AffineExpr constraint : set.getConstraints())
    rename(constraints.emplace_back(Formula::of(constraint, set.getNumDims())), operands);
}

bool Membership::holds(Frame &frame) const {
  for (auto [constraint, mustBeZero] : llvm::zip(constraints, isEquality)) {
    int64_t value = constraint.evaluateIn(frame, "a branch");
    if (mustBeZero ? value != 0 : value < 0)
      return false;
  }
  return true;
}

} // namespace lockstep::interp
