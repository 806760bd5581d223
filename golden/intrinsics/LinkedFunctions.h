// Functions that a program only declares, and that are linked or built.
#pragma once

#include "golden/cases/Case.h"

namespace lockstep {

/// Gives such a function the meaning that it implements, if a declaration has one. So the
/// interpreter can run the program, and the mapping puts the function back.
llvm::Error giveMeanings(mlir::ModuleOp program, llvm::ArrayRef<std::string> declarations);

/// Those that are left without one.
llvm::Expected<std::vector<std::string>> uncheckedFunctions(const Case &source);

} // namespace lockstep
