#include "compiler/cpu/emit/Folder.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/emit/CSources.h"
#include "compiler/cpu/emit/CodeFiles.h"
#include "compiler/cpu/emit/Exports.h"
#include "compiler/cpu/emit/Object.h"
#include "compiler/cpu/emit/Runtime.h"
#include "compiler/cpu/emit/WeightsFile.h"
#include "compiler/cpu/implementations/Linking.h"
#include "compiler/extensions/Linked.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Manifest.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lockstep::cpu {

/// What `malloc` gives on 64-bit processors.
static constexpr int64_t bufferAlignment = 16;

static std::string symbolFor(StringRef entry) {
  std::string symbol = "lockstep_";
  for (char letter : entry)
    symbol += llvm::isAlnum(letter) ? letter : '_';
  return symbol;
}

static llvm::Error checkCallable(ModuleOp module, FunctionOpInterface entry,
                                 const Signature &signature, const Extensions &extensions) {
  if (!isa<LLVM::LLVMFuncOp>(entry) || !entry->hasAttr(signatureAttribute) ||
      !llvm::all_of(entry.getArgumentTypes(), llvm::IsaPred<LLVM::LLVMPointerType>) ||
      !SymbolTable::symbolKnownUseEmpty(entry, module))
    return makeProblem(ProblemKind::Unsupported,
                       "an entry in the LLVM dialect must take only pointers, have no callers and "
                       "give its source type in '" +
                           signatureAttribute + "'",
                       entry);
  for (RankedTensorType type :
       llvm::concat<const RankedTensorType>(signature.inputs, signature.outputs))
    if (!type.hasStaticShape())
      return makeProblem(ProblemKind::Unsupported,
                         "the entry has a dynamic shape; give every dimension a size", entry);

  auto linked = linkedNames(module, extensions, /*hasLibdevice=*/false);
  if (!linked)
    return linked.takeError();
  static constexpr std::array runtime = {"abort", "free", "malloc", "puts"};
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (function.isExternal() && !llvm::is_contained(runtime, function.getName()) &&
        !llvm::is_contained(*linked, function.getName()) &&
        !SymbolTable::symbolKnownUseEmpty(function, module))
      return makeProblem(ProblemKind::Unsupported,
                         "'" + function.getName() + "' has no body; define it in the program",
                         function);
  // LLVM ends the process when it meets another processor's intrinsic or bad assembly.
  if (Operation *op = findOp(module, llvm::IsaPred<LLVM::CallIntrinsicOp, LLVM::InlineAsmOp>))
    return makeProblem(ProblemKind::Unsupported,
                       "'" + op->getName().getStringRef() +
                           "' is not supported in a program; declare it as an intrinsic",
                       op);
  return llvm::Error::success();
}

static Value addPointerArgument(LLVM::LLVMFuncOp entry) {
  Value argument =
      entry.front().addArgument(LLVM::LLVMPointerType::get(entry.getContext()), entry.getLoc());
  entry.setFunctionType(LLVM::LLVMFunctionType::get(
      entry.getFunctionType().getReturnType(), llvm::to_vector(entry.front().getArgumentTypes())));
  entry.removeArgAttrsAttr();
  return argument;
}

/// Gives the entry a last argument that stands for the workspace global, so that calls can run side
/// by side. Returns the bytes that it must point to.
static int64_t passWorkspaceAsArgument(ModuleOp module, LLVM::LLVMFuncOp entry) {
  Value argument = addPointerArgument(entry);
  auto global = module.lookupSymbol<LLVM::GlobalOp>(workspaceSymbol);
  if (!global)
    return 0;
  for (LLVM::AddressOfOp address : collect<LLVM::AddressOfOp>(entry)) {
    if (address.getGlobalName() == workspaceSymbol) {
      address.replaceAllUsesWith(argument);
      address.erase();
    }
  }
  return static_cast<int64_t>(DataLayout(module).getTypeSize(global.getType()).getFixedValue());
}

static llvm::Error checkFitsMemory(const CInterface &interface, const Machine &machine,
                                   Operation *entry) {
  int64_t bytes = 0;
  for (const ManifestBuffer *buffer : interface.arguments())
    bytes += buffer->bytes;
  if (machine.codeGenerator->getPointerSizeInBits(0) > 32 || bytes <= INT32_MAX)
    return llvm::Error::success();
  return makeProblem(ProblemKind::Unsupported,
                     "its buffers take " + llvm::Twine(bytes) + " bytes, and a program on " +
                         machine.path() + " has 2 GiB; use a 64-bit path",
                     entry);
}

static bool calls(const llvm::Module &code, StringRef name) {
  const llvm::Function *function = code.getFunction(name);
  return function && !function->use_empty();
}

llvm::Error writeFolder(ModuleOp module, const CompileOptions &options, const Machine &machine,
                        StringRef folder) {
  OwningOpRef<ModuleOp> copy = module.clone();
  auto entry = findEntry(*copy, options.entry);
  if (!entry)
    return entry.takeError();
  auto signature = signatureOf(*entry);
  if (!signature)
    return signature.takeError();
  if (llvm::Error error = checkCallable(*copy, *entry, *signature, options.extensions))
    return error;

  Manifest manifest = Manifest::of(machine.path(), entry->getName(), *signature, bufferAlignment);
  auto function = cast<LLVM::LLVMFuncOp>(*entry);
  std::optional<ManifestBuffer> weights;
  if (WeightsFile file(function); !file.entries().empty()) {
    file.readFrom(addPointerArgument(function));
    manifest.weights = file.entries();
    weights = file.whole();
    if (llvm::Error error = file.write(joinPath(folder, weightsFile)))
      return error;
  }
  int64_t workspaceBytes = passWorkspaceAsArgument(*copy, function);
  manifest.workspace.push_back(ManifestBuffer::of(
      "workspace",
      RankedTensorType::get({workspaceBytes}, IntegerType::get(module.getContext(), 8)),
      workspaceAlignment));
  CInterface interface{manifest, symbolFor(entry->getName()), signature->updatedInputs, weights};
  if (llvm::Error error = checkFitsMemory(interface, machine, function))
    return error;

  if (options.profiles)
    interface.layers = markLayers(function);
  std::vector<ThreadedFunction> threaded = threadedFunctionsOf(*copy);

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code;
  if (llvm::Error error = translate(*copy, context, machine).moveInto(code))
    return error;
  llvm::Function &exported = *code->getFunction(entry->getName());
  auto implementations = LinkedImplementations::find(*copy, *code, options.intrinsics);
  if (!implementations)
    return implementations.takeError();
  for (ThreadedFunction &each : threaded)
    each.function = code->getFunction(each.name);
  exportOnly(exported, interface.symbol);
  handToThreads(threaded);
  if (options.profiles)
    exportProfile(*code, interface);
  if (options.exports)
    exportDlpackEntry(exported, interface);
  if (llvm::Error error = linkRuntime(*code))
    return error;
  if (llvm::Error error = implementations->link(machine))
    return error;
  auto sources = implementations->copySources(folder);
  if (!sources)
    return sources.takeError();
  for (llvm::Argument &buffer : exported.args())
    buffer.addAttr(llvm::Attribute::NoAlias);
  bool usesHeap = calls(*code, "malloc");
  bool hasAssertions = calls(*code, "abort");
  auto replaced = writeCode(std::move(code), interface.symbol, machine, options, folder);
  if (!replaced)
    return replaced.takeError();
  for (const auto &[name, contents] : {std::pair(headerFile, printHeader(interface)),
                                       std::pair(driverFile, printDriver(interface))})
    if (llvm::Error error = writeFile(joinPath(folder, name), contents))
      return error;

  llvm::json::Array arguments;
  for (const ManifestBuffer *buffer : interface.arguments())
    arguments.push_back(buffer->name);
  manifest.details =
      llvm::json::Object{{"symbol", interface.symbol},
                         {"arguments", std::move(arguments)},
                         {"updated_inputs", llvm::json::Array(signature->updatedInputs)},
                         {"uses_heap", usesHeap},
                         {"has_assertions", hasAssertions},
                         {"object", objectFile},
                         {"header", headerFile},
                         {"driver", driverFile},
                         {"triple", machine.codeGenerator->getTargetTriple().str()},
                         {"cpu", machine.codeGenerator->getTargetCPU().str()},
                         {"features", machine.chosenFeatures},
                         {"cpu_features", machine.features()},
                         {"vector_bits", machine.unit.bits}};
  if (weights)
    manifest.details["weights_file"] = weightsFile;
  if (!replaced->empty())
    manifest.details["replaced_stages"] = *replaced;
  if (!sources->empty())
    manifest.details["sources"] = *sources;
  if (!options.extensions.links.empty() || !options.extensions.callBuilders.empty())
    manifest.details["has_linked_code"] = true;
  if (options.profiles)
    manifest.details["profile"] = interface.layers;
  if (llvm::Error error = options.exports ? writeExports(interface, machine, folder, manifest)
                                          : llvm::Error::success())
    return error;
  return manifest.write(folder);
}

} // namespace lockstep::cpu
