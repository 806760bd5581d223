// Makes dialects and passes known by name.
#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace lockstep {

/// Upstream's dialects with their extensions and LLVM translations, and Lockstep's own.
void registerDialects(mlir::DialectRegistry &registry);

/// Upstream's passes and Lockstep's own. Further calls do nothing.
void registerPasses();

} // namespace lockstep
