#include "compiler/cpu/implementations/Vetting.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/emit/Object.h"
#include "compiler/intrinsics/Mapping.h"
#include "semantics/ir/Isolated.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

#include <fcntl.h>
#include <unistd.h>

using namespace mlir;
using llvm::formatv;
using lockstep::intrinsics::Declaration;

namespace lockstep::cpu {

static constexpr double secondsForCode = 60;

static llvm::Expected<OwningOpRef<ModuleOp>> lower(const Declaration &declaration) {
  func::FuncOp function = declaration.implementation;
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  for (Operation &op : *function->getBlock())
    if (isa<memref::GlobalOp, LLVM::GlobalOp>(op))
      module->push_back(op.clone());
  func::FuncOp copy = function.clone();
  copy.setName(implementationSymbol);
  copy.setNoInline(false);
  module->push_back(copy);
  for (StringRef pass :
       {"convert-linalg-to-loops", "lockstep-expand-math", "lockstep-lower-vectors",
        "lockstep-expand-bf16", "lockstep-lower-to-llvm"})
    if (llvm::Error error = runStep(*module, Step::of("llvm", pass)))
      return error;
  return module;
}

static llvm::Expected<std::unique_ptr<llvm::Module>>
translateLowered(ModuleOp lowered, llvm::LLVMContext &context, const Machine &machine) {
  auto code = translate(lowered, context, machine);
  if (code)
    exportOnly(*(*code)->getFunction(implementationSymbol), implementationSymbol);
  return code;
}

llvm::Expected<std::unique_ptr<llvm::Module>>
translateImplementation(const Declaration &declaration, llvm::LLVMContext &context,
                        const Machine &machine) {
  auto lowered = lower(declaration);
  return lowered ? translateLowered(**lowered, context, machine) : lowered.takeError();
}

static llvm::Error compile(ModuleOp lowered, const Machine &machine) {
  llvm::LLVMContext context;
  auto code = translateLowered(lowered, context, machine);
  if (!code)
    return code.takeError();
  std::string complaint;
  if (llvm::raw_string_ostream os(complaint); llvm::verifyModule(**code, &os))
    return makeProblem(ProblemKind::BadInput, StringRef(complaint).split('\n').first);
  if (llvm::Error error = optimize(**code, machine))
    return error;
  return generateCode(**code, machine, llvm::CodeGenFileType::ObjectFile).takeError();
}

/// What LLVM has against the code. Empty if it compiles.
static std::string complaintOf(ModuleOp lowered, const Machine &machine) {
  auto answer = runIsolated(
      [&] {
        // LLVM's last words are pages of its own graph.
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        llvm::Error error = compile(lowered, machine);
        return error ? takeProblem(std::move(error)).message : "";
      },
      secondsFromNow(secondsForCode));
  return llvm::expectedToOptional(std::move(answer))
      .value_or("LLVM has no instruction for it with these types");
}

static llvm::Error lackOf(StringRef feature, const Declaration &declaration,
                          const Machine &machine) {
  return makeProblem(ProblemKind::Unsupported,
                     formatv("'{0}' needs the feature '{1}', which the {2} processor '{3}' lacks; "
                             "add --features +{1}, or choose a --cpu that has it",
                             declaration.name, feature, machine.path(),
                             machine.codeGenerator->getTargetCPU()),
                     describeLocation(declaration.meaning->getLoc()));
}

static llvm::Error vetCode(const Declaration &declaration, const Machine &machine) {
  auto lowered = lower(declaration);
  if (!lowered)
    return lowered.takeError();
  std::string complaint = complaintOf(**lowered, machine);
  if (complaint.empty())
    return llvm::Error::success();
  for (const std::string &feature : machine.lackedFeatures())
    if (complaintOf(**lowered, machine.with(feature)).empty())
      return lackOf(feature, declaration, machine);
  func::FuncOp function = declaration.implementation;
  return makeProblem(ProblemKind::Unsupported,
                     formatv("'{0}' does not compile for {1}: {2}{3}", function.getName(),
                             machine.path(), complaint,
                             declaration.targets.empty()
                                 ? "; if it is for another path, name that in 'lockstep.targets'"
                                 : ""),
                     describeLocation(function.getLoc()));
}

llvm::Error vetImplementation(const Declaration &declaration, const Machine &machine) {
  if (!intrinsics::isForTarget(declaration, machine.path()))
    return makeProblem(ProblemKind::Unsupported,
                       formatv("'{0}' is for {1}, not for {2}", declaration.name,
                               llvm::join(declaration.targets, " and "), machine.path()),
                       describeLocation(declaration.meaning->getLoc()));
  for (const std::string &feature : declaration.features) {
    if (llvm::Error error = machine.checkKnows(feature)) {
      Problem problem = takeProblem(std::move(error));
      return makeProblem(problem.kind, "in 'lockstep.features', " + problem.message,
                         describeLocation(declaration.meaning->getLoc()));
    }
    if (!machine.has(feature))
      return lackOf(feature, declaration, machine);
  }
  return declaration.kind == Declaration::Ir && !declaration.isBuiltIn
             ? vetCode(declaration, machine)
             : llvm::Error::success();
}

} // namespace lockstep::cpu
