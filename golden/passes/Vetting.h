// Keeps a stranger's case from reaching files, tools or code through the passes that it names.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// Why a case may not run this pipeline, or empty if it may. It may name upstream's self-contained
/// passes with plain words and numbers as options, and any pass that is not upstream's with numbers
/// and booleans.
std::string objectionTo(llvm::StringRef pipeline);

/// The same for the passes that the module's transform scripts apply.
llvm::Error vetScripts(mlir::ModuleOp module);

bool holdsScript(mlir::ModuleOp module);

/// From now on this process can open no file, and so start no tool. That stops what vetting cannot
/// see, such as a script that rewrites itself.
void confineProcess();

} // namespace lockstep
