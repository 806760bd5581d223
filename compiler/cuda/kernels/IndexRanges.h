// What values a kernel's indices can have.
#pragma once

#include "compiler/cuda/Groups.h"

namespace lockstep::cuda {

/// Of an index in a kernel, from the ops that make it. Empty if they do not tell.
std::optional<Interval> rangeOf(mlir::Value index);

/// Whether no part of an `affine.apply` needs more than 32 bits.
bool fitsInt(mlir::Operation *apply);

} // namespace lockstep::cuda
