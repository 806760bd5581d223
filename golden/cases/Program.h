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

/// The same for a file, with the weights that lie beside it.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> loadProgram(llvm::StringRef path,
                                                              mlir::MLIRContext *context);

/// False only if the program in this file is sure to name no weight.
bool mayUseWeights(llvm::StringRef path);

/// The parser adds `_N` to a resource's name that the context has already. This makes it do so for
/// all that `text` names.
void reserveResourceNames(llvm::StringRef text, mlir::MLIRContext *context);

/// Prints the layers' names as locations, and weights by name alone.
void printProgram(mlir::ModuleOp module, llvm::raw_ostream &os);

} // namespace lockstep
