// Runs a program again and again, and shows chosen values of it as they are made.
#pragma once

#include "semantics/interp/Interpreter.h"

namespace lockstep::quantize {

class Watch {
public:
  /// Gets a value's position among those that are watched.
  using Viewer = std::function<void(size_t, const Tensor &)>;

  /// `values` are of the entry's own block. The module is copied.
  Watch(mlir::ModuleOp module, llvm::ArrayRef<mlir::Value> values, const Viewer &viewer,
        InterpreterOptions options);

  llvm::Expected<std::vector<Tensor>> run(llvm::ArrayRef<Tensor> inputs) const {
    return interpret(*copy, inputs, options);
  }

private:
  mlir::OwningOpRef<mlir::ModuleOp> copy;
  InterpreterOptions options;
};

} // namespace lockstep::quantize
