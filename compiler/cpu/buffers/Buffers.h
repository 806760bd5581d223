// Which buffers may overlap, and copies between them.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace lockstep::cpu {

/// The buffer of which `view` is a view, through any number of views.
mlir::Value rootBuffer(mlir::Value view);

/// False only if the two memrefs share no element.
bool mayOverlap(mlir::Value first, mlir::Value second);

/// Whether one point of the op may read an element that another writes, other than its accumulator.
bool readsWhatItWrites(mlir::linalg::LinalgOp op);

/// A `linalg.generic` that copies, with the same loops indexing both buffers through their maps.
void createCopy(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value source,
                mlir::AffineMap sourceMap, mlir::Value target, mlir::AffineMap targetMap);

} // namespace lockstep::cpu
