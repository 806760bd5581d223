#include "compiler/cpu/emit/Object.h"

#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"

namespace lockstep::cpu {

static void exportOnly(llvm::Module &code, llvm::Function &entry, llvm::StringRef symbol) {
  for (llvm::GlobalObject &global : code.global_objects()) {
    if (global.isDeclaration())
      continue;
    // Unnamed, it cannot be taken for a library function such as `memcpy`.
    global.setName("");
    global.setLinkage(llvm::GlobalValue::PrivateLinkage);
    global.setComdat(nullptr);
  }
  entry.setName(symbol);
  entry.setLinkage(llvm::GlobalValue::ExternalLinkage);
  for (llvm::Argument &buffer : entry.args())
    buffer.addAttr(llvm::Attribute::NoAlias);
}

llvm::Expected<std::string> compileObject(mlir::ModuleOp module, llvm::StringRef entry,
                                          llvm::StringRef symbol, const Machine &machine) {
  llvm::LLVMContext context;
  DiagnosticCapture diagnostics(module.getContext());
  std::unique_ptr<llvm::Module> code = mlir::translateModuleToLLVMIR(module, context, symbol);
  if (!code)
    return diagnostics.take(ProblemKind::Unsupported, "the program has no LLVM translation");

  llvm::TargetMachine &generator = *machine.codeGenerator;
  code->setTargetTriple(generator.getTargetTriple());
  code->setDataLayout(generator.createDataLayout());
  exportOnly(*code, *code->getFunction(entry), symbol);
  // LLVM would trade `pow` and its like for other functions, which round differently.
  for (llvm::Function &function : *code)
    if (function.isDeclaration() && !function.isIntrinsic())
      function.addFnAttr(llvm::Attribute::NoBuiltin);
  if (llvm::Error error = mlir::makeOptimizingTransformer(2, 0, &generator)(code.get()))
    return error;

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  if (generator.addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile))
    return makeProblem(ProblemKind::Internal, "LLVM cannot write objects for this processor");
  passes.run(*code);
  return std::string(bytes);
}

} // namespace lockstep::cpu
