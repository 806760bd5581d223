// Joins a program to what compiler/cpu/runtime holds: threads, and a clock for its layers.
#pragma once

#include "compiler/cpu/emit/CSources.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/IR/Module.h"

namespace lockstep::cpu {

/// A function of the run-time library. Its name has a dot, which keeps it from a program's own.
llvm::FunctionCallee runtimeFunction(llvm::Module &code, llvm::StringRef name, llvm::Type *result,
                                     llvm::ArrayRef<llvm::Type *> parameters);
/// Defines those that are called.
llvm::Error linkRuntime(llvm::Module &code);

/// One that calls another for each thread's part of a kernel.
struct ThreadedFunction {
  std::string name;
  int64_t threads = 1;
  llvm::Function *function = nullptr;
};

std::vector<ThreadedFunction> threadedFunctionsOf(mlir::ModuleOp module);
/// Makes each run its parts side by side.
void handToThreads(llvm::ArrayRef<ThreadedFunction> functions);

/// Marks the end of each of the entry's calls, and gives the layers that they are counted for.
std::vector<std::string> markLayers(mlir::LLVM::LLVMFuncOp entry);
/// Makes those marks add to an exported table.
void exportProfile(llvm::Module &code, const CInterface &interface);

} // namespace lockstep::cpu
