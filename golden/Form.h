// A program at some level, with the way to run it as if it were the source.
#pragma once

#include "semantics/interp/Interpreter.h"

namespace lockstep {

struct Form {
  /// Takes the source's inputs and gives the source's outputs. `variant` is `module`, or a copy of
  /// it with ops added or with f64 in place of each float type, in which case the inputs have f64
  /// too. Forms in the LLVM dialect keep their types.
  using Run = std::function<llvm::Expected<std::vector<Tensor>>(
      mlir::ModuleOp variant, llvm::ArrayRef<Tensor> inputs, const InterpreterOptions &options)>;

  mlir::ModuleOp module;
  Run run = interpret;
};

} // namespace lockstep
