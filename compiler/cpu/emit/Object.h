// From the LLVM dialect to machine code.
#pragma once

#include "compiler/cpu/Machine.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"

namespace lockstep::cpu {

llvm::Expected<std::unique_ptr<llvm::Module>>
translate(mlir::ModuleOp module, llvm::LLVMContext &context, const Machine &machine);

/// Makes `kept` the only function that others can call, as `symbol`. The rest lose their names.
void exportOnly(llvm::Function &kept, llvm::StringRef symbol);

/// Afterwards `code` is what the code generator takes.
llvm::Error optimize(llvm::Module &code, const Machine &machine);

/// The contents of an object or assembly file. It leaves `code` fit for nothing else.
llvm::Expected<std::string> generateCode(llvm::Module &code, const Machine &machine,
                                         llvm::CodeGenFileType kind);

} // namespace lockstep::cpu
