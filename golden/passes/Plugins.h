// Users' passes and dialects, from shared libraries made for mlir-opt.
#pragma once

#include "golden/Options.h"

#include "mlir/IR/DialectRegistry.h"

namespace lockstep {

/// Loads those of the options' plugins that this process does not have yet. With an opt tool they
/// are the tool's to load.
llvm::Error loadPlugins(const Options &options);

/// Adds the dialects of every plugin loaded so far.
void addPluginDialects(mlir::DialectRegistry &registry);

/// A plugin's or a tool's path as it holds from any folder. The loader would search its own folders
/// for a bare name.
std::string absolutePath(llvm::StringRef path);

} // namespace lockstep
