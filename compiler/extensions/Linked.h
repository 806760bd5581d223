// Functions that a program only declares: from users' LLVM modules, call builders and libdevice.
#pragma once

#include "compiler/Extensions.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"

namespace lockstep {

/// The functions of `module` without a body that these define.
llvm::Expected<std::vector<std::string>>
linkedNames(mlir::ModuleOp module, const Extensions &extensions, bool hasLibdevice);

/// The same as the option ` linked=...` of `lockstep-check-cpu-support`. Empty if there are none.
llvm::Expected<std::string> linkedNamesOption(mlir::ModuleOp module, const Extensions &extensions,
                                              bool hasLibdevice);

bool isInLibdevice(llvm::StringRef name);

/// A module that exports what `code` declares and these define, and nothing else. `others` are
/// linked as the users' files are.
llvm::Expected<std::unique_ptr<llvm::Module>>
gatherLinked(const llvm::Module &code, const Extensions &extensions, bool hasLibdevice,
             std::vector<std::unique_ptr<llvm::Module>> others = {});

/// Adds what `code` needs of `library`, as functions of its own.
llvm::Error linkInto(llvm::Module &code, std::unique_ptr<llvm::Module> library);

/// The first function that is called, is no intrinsic, and has no body. Null if there is none.
const llvm::Function *firstUndefined(const llvm::Module &code,
                                     llvm::ArrayRef<llvm::StringRef> known = {});

} // namespace lockstep
