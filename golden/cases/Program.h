// MLIR as users save it: text in any common encoding or in older syntax, or bytecode.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// Parses and verifies `contents`. Locations name the file `name`, in which the text starts at
/// `firstLine`. Unregistered dialects are taken if the context allows them.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> parseProgram(llvm::StringRef contents,
                                                               llvm::StringRef name,
                                                               mlir::MLIRContext *context,
                                                               unsigned firstLine = 1);

/// The same for a file.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> loadProgram(llvm::StringRef path,
                                                              mlir::MLIRContext *context);

} // namespace lockstep
