// The pass and the transform op that map intrinsics. Passes.td and TransformOps.td describe them.
#pragma once

#include "compiler/Passes.h"

namespace lockstep::intrinsics {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/intrinsics/Passes.h.inc"

void registerTransformOps(mlir::DialectRegistry &registry);

} // namespace lockstep::intrinsics
