// The MLIR context that every door into Lockstep works in.
#pragma once

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/MLIRContext.h"

#include <memory>

namespace lockstep {

/// Adds upstream's and Lockstep's dialects to `registry`, and registers all passes.
void registerEverything(mlir::DialectRegistry &registry);

/// A single-threaded context that can parse and compile any program.
std::unique_ptr<mlir::MLIRContext> createContext();

} // namespace lockstep
