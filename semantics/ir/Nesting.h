// Limits on nesting. MLIR goes down its stack for each level, with no limit of its own.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/IR/Operation.h"

namespace lockstep {

/// Of brackets and affine expressions, before `text` is parsed. It starts at `firstLine` of `file`.
llvm::Error checkNesting(llvm::StringRef text, llvm::StringRef file, size_t firstLine = 1);

/// Of regions, attributes, types and locations, which bytecode and aliases nest with no bracket.
llvm::Error checkNesting(mlir::Operation *root, llvm::StringRef file);

} // namespace lockstep
