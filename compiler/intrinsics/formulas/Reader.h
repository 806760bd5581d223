// Reads formulas out of the IR.
#pragma once

#include "compiler/intrinsics/formulas/Terms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace lockstep::intrinsics {

/// A meaning is read down to its arguments. An op is read down to its operands, and `open` goes on.
class Reader : public TermBuilder {
public:
  using TermBuilder::TermBuilder;

  /// Fills the formula. Its first variables are the op's loops. Gives what is in the way, if any.
  std::string readOp(mlir::linalg::LinalgOp op);
  /// The same for a function. `loads` has the function that fetches an argument, if one does.
  std::string readMeaning(mlir::func::FuncOp meaning,
                          const llvm::DenseMap<mlir::Value, mlir::func::FuncOp> &given);

  /// What the op that made the source of `read` computes there. Null if that cannot be said.
  TermRef open(const Term &read);

private:
  using Indices = llvm::ArrayRef<Linear>;
  using Scope = llvm::DenseMap<mlir::Value, TermRef>;

  TermRef element(mlir::Value shaped, Indices indices);
  TermRef produced(mlir::Value tensor, Indices indices);
  TermRef scalar(mlir::Value value);
  TermRef compute(mlir::Value value);
  std::optional<Linear> linear(mlir::OpFoldResult value);
  TermRef choose(mlir::Value condition, mlir::Value then, mlir::Value otherwise);
  TermRef body(mlir::linalg::LinalgOp op, Indices loops, bool reduces);
  TermRef fromLinalg(mlir::linalg::LinalgOp op, Indices indices);
  TermRef fromPad(mlir::tensor::PadOp op, Indices indices);
  TermRef fromSlice(mlir::tensor::ExtractSliceOp op, Indices indices);
  TermRef fromReshape(mlir::Operation *op, Indices indices);
  TermRef fromScalarLoop(mlir::scf::ForOp loop);
  TermRef fromTensorLoops(mlir::scf::ForOp outermost, Indices indices);
  std::optional<Linear> addReduction(mlir::scf::ForOp loop);
  Linear addLoop(Variable::Kind kind, int64_t extent);
  void require(const Linear &index, const Linear &size);

  llvm::DenseMap<mlir::Value, mlir::func::FuncOp> loads;
  Scope scope; ///< The scalars of the bodies that are being read.
  /// By tensor that a loop carries: the one element that it may read, and what that holds.
  llvm::DenseMap<mlir::Value, std::pair<llvm::SmallVector<Linear>, TermRef>> carried;
  int64_t budget = 100'000;
  int depth = 0;
};

} // namespace lockstep::intrinsics
