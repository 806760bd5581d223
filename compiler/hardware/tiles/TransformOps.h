// The `transform.dataflow` ops. TransformOps.td describes each.
#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace lockstep::hardware {

void registerTransformOps(mlir::DialectRegistry &registry);

} // namespace lockstep::hardware
