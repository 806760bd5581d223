// Programs that run one intrinsic on many samples. Their entry is `main`. It takes each operand of
// the meaning, and gives the result's elements, with a leading dimension for the samples.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// For a processor: a loop of calls. `operands` and `result` have the leading dimension.
mlir::OwningOpRef<mlir::ModuleOp> buildCallLoop(const intrinsics::Declaration &declaration,
                                                llvm::ArrayRef<mlir::RankedTensorType> operands,
                                                mlir::RankedTensorType result);

/// For hardware: one generic, which is then mapped as any program is. Null if the meaning has
/// parameters, padding or loads, which no generic can take as data.
mlir::OwningOpRef<mlir::ModuleOp>
buildBatchedGeneric(const intrinsics::Declaration &declaration,
                    llvm::ArrayRef<mlir::RankedTensorType> operands, int64_t samples);

} // namespace lockstep
