// The layer of a model that an op came from: the name in its location.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// The name nearest to the first position in `location`, such as `layer2.0.conv1`, or empty.
llvm::StringRef layerOf(mlir::Location location);

/// A copy whose locations are the layers alone, to be printed with them. Null if there are none.
mlir::OwningOpRef<mlir::ModuleOp> copyWithOnlyLayers(mlir::ModuleOp module);

} // namespace lockstep
