// The statements of one kernel or device function.
#pragma once

#include "compiler/cxx/Statements.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lockstep::cuda {

/// A memref is a pointer to its first element.
std::string typeText(mlir::Type type, bool isWritten = true);

/// Whether a store may go through the memref.
bool isWritten(mlir::Value memref);

/// The name by which C++ calls a function of the module.
std::string calledName(mlir::FunctionOpInterface function);

/// `parameters` name the function's arguments, and `names` has them taken.
void printBody(cxx::Code &code, const cxx::Names &names, mlir::FunctionOpInterface function,
               llvm::ArrayRef<std::string> parameters);

} // namespace lockstep::cuda
