// A case on its way down: what the reducer edits.
#pragma once

#include "golden/Options.h"
#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::reduce {

/// Compared in this order. Every accepted edit lowers it, so reduction ends.
struct Size {
  int64_t ops = 0; ///< All but the outermost module.
  int64_t passes = 0;
  int64_t uses = 0;     ///< Operands and block arguments.
  int64_t elements = 0; ///< Of the inputs.
  int64_t numbers = 0;  ///< The sum of extents, loop bounds and integer constants.
  int64_t oddness = 0;  ///< How far the inputs are from zeros.
  int64_t characters = 0;

  auto operator<=>(const Size &) const = default;
};

struct Candidate {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::string entryName;
  /// One for each argument. One with no type is left to `check` to generate.
  std::vector<Tensor> inputs;
  std::vector<std::string> passes; ///< Each with its nesting and options.

  Candidate clone() const;
  std::string text() const;
  /// Leaves `characters` at the length of the pipeline.
  Size size() const;
  bool hasEveryInput() const;

  /// Null unless the entry's arguments and results can be changed.
  mlir::func::FuncOp entry() const;
  /// The entry's body, if it can be changed and is one block.
  mlir::Block *straightBody() const;
  mlir::Value addArgument(mlir::Type type, Tensor value);
  void eraseArgument(unsigned position);
  /// Needs a `straightBody`.
  void setResults(mlir::ValueRange values);

  /// Removes what has no effect on the outputs: dead ops, blocks, functions and arguments.
  void sweep();

  /// Writes program.mlir with this text, and the inputs.
  llvm::Error write(llvm::StringRef text, llvm::StringRef folder) const;
};

/// The type of the input that stands for a value of this type, or null if none can.
mlir::RankedTensorType inputTypeOf(mlir::Type type);

/// Small whole numbers from `first` on, so that neighbours differ.
Tensor countingTensor(mlir::RankedTensorType type, int64_t first);

/// Replaces each loop bound and integer constant that `op` holds by what `change` gives for it.
void changeLimits(mlir::Operation *op, llvm::function_ref<int64_t(int64_t)> change);

} // namespace lockstep::reduce
