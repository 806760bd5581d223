// Conditions on loop indices as guards, which the clock can follow without any data.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

#include "mlir/IR/IRMapping.h"

namespace lockstep::hardware {

/// A guard equal to `op`, whose operands have `copies` in the pipeline. Null unless `op` is a
/// linear comparison of the pipeline's counters, or the `and` of guards.
mlir::Value guardFor(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op,
                     const mlir::IRMapping &copies, dataflow::PipelineOp pipeline);

/// Where both hold. Null unless each is a guard or a constant; `second` may be null.
mlir::Value bothGuards(mlir::ImplicitLocOpBuilder &builder, mlir::Value first, mlir::Value second,
                       dataflow::PipelineOp pipeline);

} // namespace lockstep::hardware
