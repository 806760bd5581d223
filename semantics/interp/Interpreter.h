// The reference: what a program computes, at any level.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Signature.h"
#include "semantics/ir/Tensor.h"

#include <vector>

namespace lockstep {

struct InterpreterOptions {
  std::string entry; ///< As `findEntry` takes it.
  uint64_t seed = 0; ///< Orders concurrent tasks.
  Deadline deadline;
};

/// Runs the entry on `inputs` and gives the outputs of its `Signature`. The module is not changed.
llvm::Expected<std::vector<Tensor>> interpret(mlir::ModuleOp module, llvm::ArrayRef<Tensor> inputs,
                                              const InterpreterOptions &options);

} // namespace lockstep
