#include "compiler/cuda/emit/Folder.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/implementations/Linking.h"
#include "compiler/cuda/Passes.h"
#include "compiler/cuda/emit/HostText.h"
#include "compiler/cuda/emit/KernelText.h"
#include "compiler/cuda/emit/Printable.h"
#include "compiler/cuda/emit/Ptx.h"
#include "compiler/extensions/Stages.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"

using namespace mlir;
using lockstep::intrinsics::Declaration;

namespace lockstep::cuda {

/// A stand-in that has an implementation becomes a declaration of that.
static llvm::Expected<Implementations> declareImplementations(ModuleOp module,
                                                              const intrinsics::Library &library) {
  Implementations own;
  for (auto function : collect<FunctionOpInterface>(module)) {
    auto declaration = cpu::declarationOf(function, library);
    if (!declaration)
      return declaration.takeError();
    if (!*declaration || (*declaration)->kind == Declaration::None)
      continue;
    std::string symbol = func::FuncOp((*declaration)->implementation).getName().str();
    if ((*declaration)->kind == Declaration::Ir)
      own[symbol = identifierOf("lockstep_intrinsic_" + (*declaration)->name)] = *declaration;
    function.getFunctionBody().dropAllReferences();
    function.getFunctionBody().getBlocks().clear();
    StringAttr name = StringAttr::get(module.getContext(), symbol);
    std::ignore = SymbolTable::replaceAllSymbolUses(function, name, function->getParentOp());
    SymbolTable::setSymbolName(function, name);
  }
  for (auto function : collect<func::FuncOp>(module))
    if (function.isExternal() && !llvm::all_of(function.getName(), [](char letter) {
          return llvm::isAlnum(letter) || letter == '_';
        }))
      return makeProblem(ProblemKind::Unsupported, "C++ cannot call this name; rename it",
                         function);
  return own;
}

static llvm::Error writeSupport(const Arch &arch, StringRef folder) {
  for (const HardwareFile &file :
       llvm::concat<const HardwareFile>(hardwareFiles("cuda"), hardwareFiles("hls/kernels"))) {
    StringRef name = file.path;
    if (!name.consume_front("cuda/") &&
        (!name.consume_front("hls/kernels/") || name == "lockstep_kernel.h"))
      continue;
    auto [before, after] = file.text.split("@ARCH@");
    std::string text =
        after.empty() ? before.str() : (before + arch.name.drop_front(3) + after).str();
    if (llvm::Error error = writeFile(joinPath(folder, name), text))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error writeFolder(ModuleOp module, const CompileOptions &options, const Arch &arch,
                        StringRef folder) {
  if (llvm::Error error = checkExtensions(options.extensions))
    return error;
  OwningOpRef<ModuleOp> copy = module.clone();
  auto lowered = copy->lookupSymbol<gpu::GPUModuleOp>(nvvmModule);
  if (DiagnosticCapture diagnostics(module.getContext()); failed(checkPrintable(*copy)) || !lowered)
    return diagnostics.take(ProblemKind::Unsupported,
                            "the kernels are not in the NVVM dialect yet");
  auto entry = findEntry(*copy, options.entry);
  auto program = entry ? HostProgram::of(cast<func::FuncOp>(*entry)) : entry.takeError();
  if (!program)
    return program.takeError();
  auto library = intrinsics::Library::load(module.getContext(), options.intrinsics);
  auto implementations = library ? declareImplementations(*copy, *library) : library.takeError();
  auto fields = implementations ? writePtx(lowered, *implementations, options, arch, folder)
                                : implementations.takeError();
  if (!fields)
    return fields.takeError();

  KernelFiles kernels = printKernels(copy->lookupSymbol<gpu::GPUModuleOp>(kernelsModule));
  auto isReplaced = runHooks(options.extensions, "source", kernels.source);
  if (!isReplaced)
    return isReplaced.takeError();
  if (*isReplaced)
    fields->getArray("replaced_stages")->push_back("source");
  for (const auto &[name, text] : {std::pair("kernels.h", kernels.header),
                                   {"kernels.cu", kernels.source},
                                   {"program.h", printHostHeader(*program)},
                                   {"program.cu", printHostSource(*program)}})
    if (llvm::Error error = writeFile(joinPath(folder, name), text))
      return error;
  if (llvm::Error error = writeSupport(arch, folder))
    return error;
  if (!program->weights.empty()) {
    (*fields)["weights_file"] = weightsFile;
    if (llvm::Error error = program->writeWeights(joinPath(folder, weightsFile)))
      return error;
  }

  llvm::json::Array arguments;
  for (const ManifestBuffer &tensor : program->tensors)
    arguments.push_back(tensor.name);
  llvm::json::Object &details = program->manifest.details = std::move(*fields);
  details["arch"] = arch.name;
  details["symbol"] = program->symbol;
  details["arguments"] = std::move(arguments);
  details["updated_inputs"] = llvm::json::Array(program->updatedInputs);
  details["launches"] = program->launchesAsJson();
  details["workspace_bytes"] = program->workspaceBytes;
  details["weights_bytes"] = program->weightBytes;
  details["has_assertions"] = findOp(*copy, llvm::IsaPred<cf::AssertOp>) != nullptr;
  return program->manifest.write(folder);
}

} // namespace lockstep::cuda
