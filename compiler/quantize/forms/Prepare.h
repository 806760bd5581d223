// Brings a float program into the few forms that quantizing knows. Every step keeps its values.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace lockstep::quantize {

/// Leaves one function, of generics that read transposed or broadcast weights where they lie.
/// Refuses a program that is not on static tensors, or has no floats.
llvm::Expected<mlir::func::FuncOp> prepare(mlir::ModuleOp module, llvm::StringRef entry);

/// Gives each float op in a body a generic of its own, so that each value can be calibrated.
/// Contractions, plain reductions and bodies that only compare and choose stay whole.
void splitBodies(mlir::func::FuncOp function);

} // namespace lockstep::quantize
