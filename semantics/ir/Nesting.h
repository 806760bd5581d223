// Limits on nesting. MLIR and toml++ go down the stack for each level, with no limit of their own.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/IR/Operation.h"

namespace lockstep {

/// Of brackets and affine expressions, before `text` is parsed. It starts at `firstLine` of `file`.
llvm::Error checkNesting(llvm::StringRef text, llvm::StringRef file, size_t firstLine = 1);

/// Of dotted keys, before TOML is parsed.
llvm::Error checkKeyNesting(llvm::StringRef text, llvm::StringRef file);

/// Of regions, attributes, types and locations, which bytecode and aliases nest with no bracket.
llvm::Error checkNesting(mlir::Operation *root, llvm::StringRef file);

} // namespace lockstep
