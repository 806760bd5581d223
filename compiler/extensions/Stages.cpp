#include "compiler/extensions/Stages.h"

#include "semantics/ir/Problem.h"

#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using llvm::StringRef;

namespace lockstep {

llvm::Error checkExtensions(const Extensions &extensions) {
  static constexpr std::array<StringRef, 5> stages = {"source", "llvm", "optimized", "assembly",
                                                      "object"};
  for (const Hook &hook : extensions.hooks)
    if (!llvm::is_contained(stages, hook.stage) || !hook.run)
      return makeProblem(ProblemKind::BadInput, "there is no stage '" + hook.stage +
                                                    "' to hook; the stages are " +
                                                    llvm::join(stages, ", "));
  for (const CallBuilder &builder : extensions.callBuilders)
    if (!builder.build == !builder.write)
      return makeProblem(ProblemKind::BadInput, "the call builder of '" + builder.function +
                                                    "' needs one of 'build' and 'write'");
  return llvm::Error::success();
}

bool hasHooks(const Extensions &extensions, StringRef stage) {
  return llvm::any_of(extensions.hooks, [&](const Hook &hook) { return hook.stage == stage; });
}

llvm::Expected<bool> runHooks(const Extensions &extensions, StringRef stage, std::string &output) {
  if (!hasHooks(extensions, stage))
    return false;
  std::string before = output;
  for (const Hook &hook : extensions.hooks)
    if (llvm::Error error = hook.stage == stage ? hook.run(output) : llvm::Error::success())
      return makeProblem(ProblemKind::BadInput, "the hook of the stage '" + stage + "' failed: " +
                                                    llvm::toString(std::move(error)));
  return output != before;
}

std::string textOf(const llvm::Module &code) {
  std::string text;
  llvm::raw_string_ostream os(text);
  code.print(os, nullptr);
  return text;
}

llvm::Expected<std::unique_ptr<llvm::Module>> parseLlvm(StringRef contents, StringRef name,
                                                        llvm::LLVMContext &context) {
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::MemoryBuffer> buffer = llvm::MemoryBuffer::getMemBufferCopy(contents, name);
  std::unique_ptr<llvm::Module> code = llvm::parseIR(*buffer, diagnostic, context);
  if (!code)
    return makeProblem(ProblemKind::BadInput, "this is not LLVM IR: " + diagnostic.getMessage(),
                       diagnostic.getLineNo() > 0
                           ? llvm::formatv("{0}:{1}:{2}", name, diagnostic.getLineNo(),
                                           diagnostic.getColumnNo() + 1)
                                 .str()
                           : name.str());
  std::string complaint;
  if (llvm::raw_string_ostream os(complaint); llvm::verifyModule(*code, &os))
    return makeProblem(ProblemKind::BadInput,
                       "this LLVM IR does not verify: " + StringRef(complaint).split('\n').first,
                       name);
  return code;
}

llvm::Error adoptTarget(llvm::Module &guest, const llvm::Module &host) {
  const llvm::Triple &triple = host.getTargetTriple();
  StringRef own = llvm::Triple::getArchTypePrefix(triple.getArch());
  for (llvm::Function &function : guest) {
    if (function.isIntrinsic() && function.getIntrinsicID() == llvm::Intrinsic::not_intrinsic)
      return makeProblem(ProblemKind::BadInput,
                         "LLVM has no intrinsic '" + function.getName() + "'",
                         guest.getModuleIdentifier());
    if (function.isTargetIntrinsic() && !function.getName().starts_with(("llvm." + own).str()))
      return makeProblem(ProblemKind::Unsupported,
                         "this calls '" + function.getName() + "', which " + triple.getArchName() +
                             " does not have",
                         guest.getModuleIdentifier());
    if (guest.getTargetTriple().getArch() != triple.getArch())
      for (StringRef attribute : {"target-cpu", "target-features", "tune-cpu"})
        function.removeFnAttr(attribute);
  }
  guest.setTargetTriple(triple);
  guest.setDataLayout(host.getDataLayout());
  return llvm::Error::success();
}

llvm::Expected<bool> runHooks(const Extensions &extensions, StringRef stage,
                              std::unique_ptr<llvm::Module> &code,
                              llvm::ArrayRef<std::string> needed) {
  std::string text = hasHooks(extensions, stage) ? textOf(*code) : "";
  llvm::Expected<bool> changed = runHooks(extensions, stage, text);
  if (!changed || !*changed)
    return changed;
  std::string name = ("what the hook of '" + stage + "' left").str();
  auto replaced = parseLlvm(text, name, code->getContext());
  if (llvm::Error error = replaced ? adoptTarget(**replaced, *code) : replaced.takeError())
    return error;
  for (const std::string &symbol : needed) {
    llvm::Function *function = (*replaced)->getFunction(symbol);
    if (!function || function->isDeclaration() ||
        function->getFunctionType() != code->getFunction(symbol)->getFunctionType())
      return makeProblem(ProblemKind::BadInput,
                         "this must still define '" + symbol + "', with the same type", name);
  }
  code = std::move(*replaced);
  return true;
}

} // namespace lockstep
