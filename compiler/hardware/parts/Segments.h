// Runs of a function's ops as functions of their own, and which runs repeat each other.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

/// The ops from `first` up to `end` of a `Work`.
struct Segment {
  size_t first = 0, end = 0;
};

/// A function that is in no module yet.
struct Draft {
  mlir::OwningOpRef<mlir::func::FuncOp> function;
  /// What its arguments and results stand for. Every constant tensor is an argument.
  llvm::SmallVector<mlir::Value> inputs, outputs;
};

/// The ops of a function that depend on its data. The others, such as constants, fills and masks,
/// are repeated wherever they are needed.
class Work {
public:
  /// `sizes` are the arguments that are no data.
  Work(mlir::func::FuncOp function, mlir::ValueRange sizes);

  size_t size() const { return ops.size(); }

  /// The segments, one after the other, whose sharing leaves the fewest ops. They hold a product,
  /// and are alike but for their constant tensors. Empty if there are no two.
  llvm::SmallVector<Segment> findRepeats(Segment within) const;

  /// A draft of each. All give the results that any of them has to.
  std::vector<Draft> draft(llvm::ArrayRef<Segment> alike) const;

private:
  llvm::hash_code hashOf(mlir::Operation *op);
  /// The bits that the ops before `position` hand to the others.
  int64_t bitsAcross(size_t position) const;
  bool areAlike(llvm::ArrayRef<Segment> segments) const;
  Draft copy(Segment segment, llvm::ArrayRef<std::pair<size_t, unsigned>> results) const;
  size_t lastUse(mlir::Value value) const;

  mlir::func::FuncOp function;
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, size_t> positions;
  llvm::DenseMap<mlir::Operation *, llvm::hash_code> hashes;
};

} // namespace lockstep::hardware
