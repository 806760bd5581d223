// Affine expressions in a form that is quick to evaluate.
#pragma once

#include "semantics/interp/engine/Machine.h"

#include "mlir/IR/IntegerSet.h"

namespace lockstep::interp {

/// A constant, plus multiples of inputs, plus multiples of whatever is not linear. The inputs are
/// the dimensions, then the symbols.
struct Formula {
  struct Term {
    unsigned input;
    int64_t factor;
  };
  struct Nonlinear {
    mlir::AffineExprKind kind;
    int64_t factor;
    std::vector<Formula> sides;
  };

  static Formula of(mlir::AffineExpr expression, unsigned dimensions);
  static std::vector<Formula> of(mlir::AffineMap map);

  /// The same, with each input renamed to the byte of its register, for `evaluateIn`.
  static std::vector<Formula> of(mlir::AffineMap map, llvm::ArrayRef<Reg> inputs);

  /// `input(n)` gives the value of input n.
  template <typename Input>
  [[gnu::always_inline]] int64_t evaluate(Machine &machine, Input input) const {
    uint64_t sum = constant;
#pragma clang loop vectorize(disable) unroll(disable)
    for (const Term &term : terms)
      sum += uint64_t(input(term.input)) * term.factor;
    return int64_t(nonlinear.empty() ? sum : sum + sumNonlinear(machine, input));
  }
  [[gnu::always_inline]] int64_t evaluateIn(Frame &f, const char *what = "an address") const {
    return evaluate(f.machine, [&f, what](unsigned at) { return f.index(at, what); });
  }
  int64_t evaluateAt(Machine &machine, llvm::ArrayRef<int64_t> point) const {
    return evaluate(machine, [&](unsigned input) { return point[input]; });
  }

  int64_t constant = 0;
  llvm::SmallVector<Term, 2> terms;
  std::vector<Nonlinear> nonlinear;

private:
  template <typename Input>
  [[gnu::noinline]] uint64_t sumNonlinear(Machine &machine, Input input) const {
    uint64_t sum = 0;
    for (const Nonlinear &term : nonlinear)
      sum += term.factor * combine(machine, term.kind, term.sides[0].evaluate(machine, input),
                                   term.sides[1].evaluate(machine, input));
    return sum;
  }
  static uint64_t combine(Machine &machine, mlir::AffineExprKind kind, int64_t left, int64_t right);
};

/// An integer set applied to registers.
class Membership {
public:
  Membership(mlir::IntegerSet set, llvm::ArrayRef<Reg> operands);
  bool holds(Frame &frame) const;

private:
  std::vector<Formula> constraints;
  llvm::SmallVector<bool> isEquality;
};

} // namespace lockstep::interp
