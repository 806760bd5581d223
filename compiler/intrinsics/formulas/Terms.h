// Builds terms in one form each, so that two spellings of a computation come out alike.
#pragma once

#include "compiler/intrinsics/formulas/Formula.h"

#include "mlir/IR/Operation.h"

namespace lockstep::intrinsics {

class TermBuilder {
public:
  /// In a meaning, integer arguments become parameters where indices are computed from them.
  TermBuilder(Formula &formula, bool isMeaning) : formula(formula), isMeaning(isMeaning) {}

  static TermRef constant(mlir::TypedAttr value);
  static TermRef opaque(mlir::Type type, const llvm::Twine &what);
  static TermRef read(mlir::Value source, llvm::ArrayRef<Linear> indices);
  static TermRef accumulator(mlir::Type type);
  static TermRef index(mlir::Type type, const Linear &value);
  /// Fills in what follows from the children.
  static TermRef finish(Term term);

  /// `op`, on one element. Arithmetic on indices is folded.
  TermRef apply(mlir::Operation *op, llvm::ArrayRef<TermRef> operands);
  /// `inside` where no bound is negative, and else `outside`. Null unless that is a padded read.
  TermRef pad(const TermRef &inside, llvm::ArrayRef<Linear> bounds, const TermRef &outside);
  static TermRef select(const TermRef &condition, const TermRef &then, const TermRef &otherwise);

  /// What is not negative exactly where `condition` has that value. Empty if nothing says so.
  std::optional<std::vector<Linear>> boundsOf(const Term &condition, bool value);
  std::optional<Linear> asLinear(const Term &term);
  Linear outside(mlir::Value value);
  Linear sizeOf(mlir::Value shaped, unsigned dimension);

  /// Bounds that hold wherever the terms being built are used.
  std::vector<Linear> assumed;

protected:
  Formula &formula;
  bool isMeaning;

private:
  bool isKnown(const Linear &bound) const;
  TermRef foldIndices(mlir::Operation *op, mlir::Type type, llvm::ArrayRef<TermRef> operands);
  TermRef compare(mlir::Operation *op, const Linear &left, const Linear &right);
};

} // namespace lockstep::intrinsics
