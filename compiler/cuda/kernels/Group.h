// The ops that become one kernel: a root, what it reads through, and the elementwise ops after it.
#pragma once

#include "compiler/cuda/kernels/Access.h"

namespace lockstep::cuda {

/// All indices are in the root's loops.
struct Group {
  struct Stage {
    mlir::linalg::GenericOp op;
    Indices loops;
    /// For each argument of the body. Empty for the result of the stage before.
    llvm::SmallVector<std::optional<Access>> operands;
  };

  mlir::linalg::GenericOp root;
  Ranges loops;
  llvm::SmallVector<unsigned> parallel; ///< In the order of the first output's dimensions.
  llvm::SmallVector<unsigned> reduced;  ///< The others, in the op's order. None has one iteration.
  llvm::SmallVector<Access> inputs, starts;
  llvm::SmallVector<Stage> epilogue;
  llvm::SmallVector<Access> outputs; ///< Of the last op. A tensor's has no source yet.

  /// Empty unless each output element can have a thread of its own.
  static std::optional<Group> of(mlir::linalg::GenericOp root);

  int64_t countOf(llvm::ArrayRef<unsigned> some) const;
  llvm::SmallVector<int64_t> extentsOf(llvm::ArrayRef<unsigned> some) const;
  /// Sets `some` of the loops of `point` to the digits of `index`.
  void setLoops(Indices &point, llvm::ArrayRef<unsigned> some, mlir::AffineExpr index) const;
  /// Each list of loops becomes one dimension. Loops in no list are 0.
  std::pair<Indices, Ranges> flatten(llvm::ArrayRef<llvm::ArrayRef<unsigned>> lists) const;
  Indices origin() const;
};

/// Whether the body can run on vectors.
bool isLaneWise(mlir::linalg::GenericOp op);
/// Whether it can also run on values that no point has.
bool isHarmless(mlir::linalg::GenericOp op);

/// The op that folds a term into output `position`, if terms may come in any order. It may be a
/// `math.fma`.
mlir::Operation *combinerOf(mlir::linalg::GenericOp op, unsigned position);

/// The generics in the entry's own block.
llvm::SmallVector<mlir::linalg::GenericOp> outermostGenerics(mlir::ModuleOp module);

} // namespace lockstep::cuda
