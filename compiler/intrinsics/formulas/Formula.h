// What an op or a meaning computes for one element of its result, however the IR spells it.
#pragma once

#include "compiler/intrinsics/formulas/Linear.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"

#include <memory>
#include <vector>

namespace lockstep::intrinsics {

struct Variable {
  enum Kind : uint8_t {
    Output,    ///< A loop over the result.
    Reduction, ///< A loop whose iterations fold into one element.
    Outside,   ///< A meaning's parameter, or a value from around an op.
    Size,      ///< A dynamic dimension of `value`.
  };

  Kind kind = Output;
  Interval range;
  mlir::Value value;
  unsigned dimension = 0;

  bool isLoop() const { return kind == Output || kind == Reduction; }
  int64_t extent() const { return range.high + 1; }
};

/// The name of an `Apply` that holds where its one child, an index, is not negative.
inline constexpr llvm::StringLiteral atLeastZero = "a comparison of indices";

struct Term;
using TermRef = std::shared_ptr<const Term>;

struct Term {
  enum Kind : uint8_t {
    Read,        ///< An element of `source`, which may be a scalar.
    Accumulator, ///< What the earlier steps of the reduction left.
    Constant,
    Index,  ///< The number `indices[0]`.
    Apply,  ///< The op `name` on the children.
    Reduce, ///< Its children are the start and the step.
    Opaque, ///< What cannot be read. `name` describes it.
  };

  Kind kind = Opaque;
  mlir::Type type;
  mlir::Value source;
  llvm::SmallVector<Linear, 2> indices;
  /// A constant's value, or what a read gives outside its source. Without it, none goes there.
  mlir::TypedAttr constant;
  /// For a padded read: whether each dimension may be left below, and above.
  llvm::SmallVector<std::array<bool, 2>> guards;

  std::string name;
  mlir::DictionaryAttr attributes;
  llvm::SmallVector<TermRef, 2> children;
  bool commutes = false;
  bool isFused = false; ///< A sum that rounds once with the product that is its first child.
  bool mayTrap = false; ///< Whether it, or a term in it, is undefined on some values.
  bool usesAccumulator = false;
  int64_t size = 1; ///< As a tree, up to `largestNumber`.

  mlir::Value origin; ///< The scalar in a linalg op's body that it was read from, if any.

  bool isGuarded(unsigned dimension) const {
    return !guards.empty() && (guards[dimension][0] || guards[dimension][1]);
  }
};

struct Formula {
  std::vector<Variable> variables;
  llvm::SmallVector<Linear> position; ///< Of the element, in the result.
  TermRef start;                      ///< Of the accumulator. Null if there is no reduction.
  TermRef step;
  /// It is defined only where none of these is negative.
  std::vector<Linear> domain;

  unsigned add(const Variable &variable);
  llvm::SmallVector<unsigned> loops(Variable::Kind kind) const;
  Interval rangeOf(const Linear &index) const;

  std::string text(const Linear &index) const;
  std::string text(llvm::ArrayRef<Linear> indices) const;
};

/// Visits each term of the tree, parents first.
void forEachTerm(const TermRef &term, llvm::function_ref<void(const TermRef &)> visit);

/// For a step `accumulator OP term` whose terms may come in any order, that term. Otherwise null.
TermRef foldedTerm(const Term &step);

/// Whether folding `value` in with the op of `step` changes nothing, the sign of a zero aside.
bool isNeutral(const Term &step, mlir::TypedAttr value);

/// A value that `isNeutral`. Null if the op of `step` has none.
mlir::TypedAttr neutralOf(const Term &step);

/// A number without its type.
std::string constantText(mlir::TypedAttr value);

} // namespace lockstep::intrinsics
