// Floats on their way into an integer-only program.
#pragma once

#include "compiler/quantize/Interface.h"
#include "golden/cases/TensorSources.h"
#include "semantics/ir/Tensor.h"

namespace lockstep::quantize {

/// Rounds to nearest and saturates. `floats` holds no NaN.
Tensor quantizeTensor(const Tensor &floats, const Grid &grid, mlir::Type element);

/// `readTensor`, but if there is a grid, a file of floats is quantized: even one of whole numbers.
llvm::Expected<Tensor> readArgument(llvm::StringRef source, mlir::RankedTensorType needed,
                                    const std::optional<Grid> &grid, bool cast);

/// Refuses floats as the expected value of a result that was quantized.
llvm::Error checkExpected(mlir::ModuleOp module, const NumberedFiles &expected);

} // namespace lockstep::quantize
