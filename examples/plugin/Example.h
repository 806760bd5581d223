// What example-opt takes from the two plugins.
#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace example {

void registerDivideByShifting();
/// With its passes.
void registerDialect(mlir::DialectRegistry *registry);

} // namespace example
