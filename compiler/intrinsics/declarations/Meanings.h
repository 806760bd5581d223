// What a meaning must be, for it to be matched.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"
#include "semantics/ir/Problem.h"

namespace lockstep::intrinsics {

/// Its types, and that it is a pure function.
llvm::Error checkMeaning(mlir::func::FuncOp meaning);

/// Fills in the formula, the inputs and the accumulator. The attributes have been read.
llvm::Error readFormula(Declaration &declaration);

/// The value of every element that a reset gives. Null if they differ.
mlir::TypedAttr resetValue(const Declaration &reset);

} // namespace lockstep::intrinsics
