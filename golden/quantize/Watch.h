// Runs a program again and again, and shows chosen values of it as they are made.
#pragma once

#include "golden/cases/Case.h"

namespace lockstep::quantize {

class Watch {
public:
  /// Gets a value's position among those that are watched.
  using Viewer = std::function<void(size_t, const Tensor &)>;

  /// `module` is the source or was made from it, and is copied. `values` are of its entry's block.
  Watch(const Case &source, mlir::ModuleOp module, llvm::ArrayRef<mlir::Value> values,
        const Viewer &viewer);

  /// Each run has the whole of the source's timeout.
  llvm::Expected<std::vector<Tensor>> run(llvm::ArrayRef<Tensor> inputs);

private:
  const Case &source;
  mlir::OwningOpRef<mlir::ModuleOp> copy;
  InterpreterOptions options;
};

} // namespace lockstep::quantize
