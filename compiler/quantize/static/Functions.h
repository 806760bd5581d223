// What scalar ops compute, in doubles, for filling tables.
#pragma once

#include "mlir/IR/Operation.h"

#include <functional>

namespace lockstep::quantize {

/// Takes the operands in order. A truth value is 0 or 1.
using ScalarFunction = std::function<double(llvm::ArrayRef<double>)>;

/// Empty for an op that no table can hold.
ScalarFunction functionOf(mlir::Operation *op);

} // namespace lockstep::quantize
