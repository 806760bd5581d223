// The MLIR context that every door into Lockstep works in.
#pragma once

#include "golden/Options.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/MLIRContext.h"

#include <memory>

namespace lockstep {

/// Adds upstream's and Lockstep's dialects to `registry`, and registers all passes.
void registerEverything(mlir::DialectRegistry &registry);

/// A single-threaded context that can parse and compile any program.
std::unique_ptr<mlir::MLIRContext> createContext();

/// The same with the options' plugins, which a process loads only once. Where the IR comes from
/// another compiler, it takes unregistered dialects.
llvm::Expected<std::unique_ptr<mlir::MLIRContext>> createContext(const Options &options);

} // namespace lockstep
