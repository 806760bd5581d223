// The values that a program computes on its way to its outputs.
#pragma once

#include "golden/Form.h"

namespace lockstep {

/// A result of an op in a function's body, or a buffer as such an op left it.
struct Observation {
  mlir::OperationName op; ///< For a buffer, the op inside that wrote to it last.
  mlir::Location location;
  llvm::SmallVector<mlir::Location> places; ///< The positions in files that `location` holds.
  Tensor value;
};

/// In the order in which they were made, as far as the run got. Beyond a gigabyte values are left
/// out.
std::vector<Observation> trace(const Form &form, llvm::ArrayRef<Tensor> inputs,
                               InterpreterOptions options);

} // namespace lockstep
