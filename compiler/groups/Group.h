// The ops that become one kernel: a root, what it reads through, and the elementwise ops after it.
#pragma once

#include "compiler/groups/Access.h"

namespace lockstep::groups {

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

  /// Empty unless each output element can be computed apart from the others.
  /// The epilogue ends before an op that `mayFollow` turns down.
  static std::optional<Group> of(mlir::linalg::GenericOp root,
                                 llvm::function_ref<bool(mlir::Operation *)> mayFollow = nullptr);

  mlir::linalg::GenericOp last() const { return epilogue.empty() ? root : epilogue.back().op; }
  /// Puts these buffers in the place of the last op's results, and erases the group's ops.
  void replaceWith(mlir::ValueRange buffers) const;

  llvm::SmallVector<mlir::Operation *> epilogueOps() const;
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

/// Whether the op has, or will be lowered to, a reduction whose order may change its result.
bool reducesFloats(mlir::Operation *op);

/// The generics in the entry's own block.
llvm::SmallVector<mlir::linalg::GenericOp> outermostGenerics(mlir::ModuleOp module);

/// Calls `build` for each of `ops` that is still there, until it fails. It gives the ops of the
/// epilogue that it took. Ops that only move elements come last, and only if something other than a
/// kernel still needs them.
using TakenOps = mlir::FailureOr<llvm::SmallVector<mlir::Operation *>>;
mlir::LogicalResult buildInTurn(llvm::ArrayRef<mlir::linalg::GenericOp> ops,
                                llvm::function_ref<TakenOps(mlir::linalg::GenericOp)> build);

} // namespace lockstep::groups
