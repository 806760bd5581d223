// Which buffers may overlap, and copies between them.
#pragma once

#include "mlir/IR/Builders.h"

namespace lockstep::cpu {

/// The buffer of which `view` is a view, through any number of views.
mlir::Value rootBuffer(mlir::Value view);

/// False only if the two memrefs share no element.
bool mayOverlap(mlir::Value first, mlir::Value second);

/// A `linalg.generic` that copies, with the same loops indexing both buffers through their maps.
void createCopy(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value source,
                mlir::AffineMap sourceMap, mlir::Value target, mlir::AffineMap targetMap);

} // namespace lockstep::cpu
