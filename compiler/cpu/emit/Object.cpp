#include "compiler/cpu/emit/Object.h"

#include "compiler/cpu/emit/Armv7Runtime.h"
#include "compiler/cpu/emit/BytePadding.h"
#include "compiler/cpu/emit/ScalarFloats.h"

#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/SourceMgr.h"

namespace lockstep::cpu {

llvm::Expected<std::unique_ptr<llvm::Module>>
translate(mlir::ModuleOp module, llvm::LLVMContext &context, const Machine &machine) {
  DiagnosticCapture diagnostics(module.getContext());
  std::unique_ptr<llvm::Module> code = mlir::translateModuleToLLVMIR(module, context, "program");
  if (!code)
    return diagnostics.take(ProblemKind::Unsupported, "the program has no LLVM translation");
  code->setTargetTriple(machine.codeGenerator->getTargetTriple());
  code->setDataLayout(machine.codeGenerator->createDataLayout());
  return code;
}

void exportOnly(llvm::Function &kept, llvm::StringRef symbol) {
  for (llvm::GlobalObject &global : kept.getParent()->global_objects()) {
    if (global.isDeclaration())
      continue;
    // Unnamed, it cannot be taken for a library function such as `memcpy`.
    global.setName("");
    global.setLinkage(llvm::GlobalValue::PrivateLinkage);
    global.setComdat(nullptr);
  }
  kept.setName(symbol);
  kept.setLinkage(llvm::GlobalValue::ExternalLinkage);
}

llvm::Error optimize(llvm::Module &code, const Machine &machine) {
  // LLVM would trade `pow` and its like for other functions, which round differently.
  for (llvm::Function &function : code)
    if (function.isDeclaration() && !function.isIntrinsic())
      function.addFnAttr(llvm::Attribute::NoBuiltin);
  if (llvm::Error error = mlir::makeOptimizingTransformer(2, 0, machine.codeGenerator.get())(&code))
    return error;
  if (machine.architecture() == llvm::Triple::arm) {
    keepFloatsScalar(code);
    fitArmv7Runtime(code);
  }
  if (machine.architecture() == llvm::Triple::x86_64)
    padBytesBySelecting(code);
  return llvm::Error::success();
}

static void keepFirstError(const llvm::DiagnosticInfo *diagnostic, void *text) {
  std::string &first = *static_cast<std::string *>(text);
  if (diagnostic->getSeverity() != llvm::DS_Error || !first.empty())
    return;
  llvm::raw_string_ostream os(first);
  llvm::DiagnosticPrinterRawOStream printer(os);
  if (const auto *assembly = llvm::dyn_cast<llvm::DiagnosticInfoSrcMgr>(diagnostic)) {
    os << assembly->getSMDiag().getMessage();
    if (llvm::StringRef line = assembly->getSMDiag().getLineContents().trim(); !line.empty())
      os << ", in '" << line << "'";
  } else {
    diagnostic->print(printer);
  }
}

llvm::Expected<std::string> generateCode(llvm::Module &code, const Machine &machine,
                                         llvm::CodeGenFileType kind) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  std::string complaint;
  {
    llvm::legacy::PassManager passes;
    if (machine.codeGenerator->addPassesToEmitFile(passes, stream, nullptr, kind))
      return makeProblem(ProblemKind::Internal, "LLVM cannot write code for this processor");
    // Without a handler, an error ends the process.
    code.getContext().setDiagnosticHandlerCallBack(keepFirstError, &complaint);
    passes.run(code);
    code.getContext().setDiagnosticHandlerCallBack(nullptr);
  }
  if (!complaint.empty())
    return makeProblem(ProblemKind::Unsupported, complaint);
  return std::string(bytes);
}

} // namespace lockstep::cpu
