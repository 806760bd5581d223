#include "compiler/extensions/Linked.h"

#include "compiler/Target.h"
#include "compiler/extensions/Stages.h"
#include "semantics/ir/CudaToolkit.h"
#include "semantics/ir/Files.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/Internalize.h"

using llvm::StringRef;

namespace lockstep {

using Module = std::unique_ptr<llvm::Module>;

static llvm::Expected<Module> load(StringRef path, llvm::LLVMContext &context) {
  auto file = readFile(path);
  return file ? parseLlvm((*file)->getBuffer(), path, context) : file.takeError();
}

static bool defines(const llvm::Module &code, StringRef name) {
  const llvm::Function *function = code.getFunction(name);
  return function && !function->isDeclaration() && !function->hasLocalLinkage();
}

bool isInLibdevice(StringRef name) { return name.starts_with("__nv_"); }

llvm::Expected<std::vector<std::string>>
linkedNames(mlir::ModuleOp module, const Extensions &extensions, bool hasLibdevice) {
  if (llvm::Error error = checkExtensions(extensions))
    return error;
  llvm::LLVMContext context;
  std::vector<Module> files;
  for (const std::string &path : extensions.links)
    if (llvm::Error error = load(path, context).moveInto(files.emplace_back()))
      return error;
  std::vector<std::string> names;
  module.walk([&](mlir::FunctionOpInterface function) {
    StringRef name = function.getName();
    if (function.isExternal() &&
        ((hasLibdevice && isInLibdevice(name)) ||
         llvm::any_of(files, [&](const Module &file) { return defines(*file, name); }) ||
         llvm::any_of(extensions.callBuilders,
                      [&](const CallBuilder &builder) { return builder.function == name; })))
      names.push_back(name.str());
  });
  return names;
}

llvm::Expected<std::string> linkedNamesOption(mlir::ModuleOp module, const Extensions &extensions,
                                              bool hasLibdevice) {
  auto names = linkedNames(module, extensions, hasLibdevice);
  if (!names)
    return names.takeError();
  return names->empty() ? ""
                        : " linked={" + llvm::join(llvm::map_range(*names, quoteOption), ",") + "}";
}

static Module emptyLike(const llvm::Module &code, StringRef name) {
  auto empty = std::make_unique<llvm::Module>(name, code.getContext());
  empty->setTargetTriple(code.getTargetTriple());
  empty->setDataLayout(code.getDataLayout());
  return empty;
}

static llvm::Expected<Module> build(const CallBuilder &builder, const llvm::Function &declared) {
  std::string name = "what the call builder of '" + builder.function + "' made";
  Module made = emptyLike(*declared.getParent(), name);
  auto *function = llvm::Function::Create(
      declared.getFunctionType(), llvm::GlobalValue::ExternalLinkage, builder.function, *made);
  std::string text;
  if (builder.build) {
    llvm::IRBuilder<> body(llvm::BasicBlock::Create(made->getContext(), "", function));
    llvm::SmallVector<llvm::Value *> arguments(llvm::make_pointer_range(function->args()));
    llvm::Value *result = builder.build(body, arguments);
    result ? body.CreateRet(result) : body.CreateRetVoid();
    text = textOf(*made);
  } else if (llvm::Error error = builder.write(textOf(*made)).moveInto(text)) {
    return makeProblem(ProblemKind::BadInput, "the call builder of '" + builder.function +
                                                  "' failed: " + llvm::toString(std::move(error)));
  }
  auto parsed = parseLlvm(text, name, made->getContext());
  if (parsed && !defines(**parsed, builder.function))
    return makeProblem(ProblemKind::BadInput, "this does not define '" + builder.function + "'",
                       name);
  return parsed;
}

/// A call through another type would pass garbage.
static llvm::Error checkTypes(const llvm::Module &library, const llvm::Module &code) {
  for (const llvm::Function &declared : code) {
    const llvm::Function *found = library.getFunction(declared.getName());
    if (declared.isDeclaration() && defines(library, declared.getName()) &&
        found->getFunctionType() != declared.getFunctionType())
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("'{0}' is defined as {1}, and called as {2}",
                                       declared.getName(), *found->getFunctionType(),
                                       *declared.getFunctionType()),
                         library.getModuleIdentifier());
  }
  return llvm::Error::success();
}

static llvm::Error link(llvm::Module &code, Module library, unsigned flags) {
  std::string name = library->getModuleIdentifier();
  if (llvm::Error error = adoptTarget(*library, code))
    return error;
  if (llvm::Error error = checkTypes(*library, code))
    return error;
  // Without a handler, an error ends the process.
  std::string complaint;
  code.getContext().setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *diagnostic, void *text) {
        llvm::raw_string_ostream os(*static_cast<std::string *>(text));
        llvm::DiagnosticPrinterRawOStream printer(os);
        if (diagnostic->getSeverity() == llvm::DS_Error)
          diagnostic->print(printer);
      },
      &complaint);
  bool failed = llvm::Linker::linkModules(code, std::move(library), flags);
  code.getContext().setDiagnosticHandlerCallBack(nullptr);
  return failed ? makeProblem(ProblemKind::BadInput, "this cannot be linked: " + complaint, name)
                : llvm::Error::success();
}

static llvm::Error addLibdevice(llvm::Module &gathered) {
  auto wanted = llvm::find_if(gathered, [](const llvm::Function &function) {
    return function.isDeclaration() && isInLibdevice(function.getName());
  });
  if (wanted == gathered.end())
    return llvm::Error::success();
  auto path = findLibdevice();
  auto libdevice = path ? load(*path, gathered.getContext()) : path.takeError();
  if (!libdevice)
    return libdevice.takeError();
  // It has functions for every GPU, which `link` would look at too.
  for (llvm::Function &function : llvm::make_early_inc_range(**libdevice))
    if (function.isIntrinsic() && function.getIntrinsicID() == llvm::Intrinsic::not_intrinsic)
      function.setName("__nvvm_unknown");
  return link(gathered, std::move(*libdevice), llvm::Linker::LinkOnlyNeeded);
}

llvm::Expected<Module> gatherLinked(const llvm::Module &code, const Extensions &extensions,
                                    bool hasLibdevice, std::vector<Module> others) {
  Module gathered = emptyLike(code, "linked");
  for (const llvm::Function &function : code)
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty())
      gathered->getOrInsertFunction(function.getName(), function.getFunctionType());
  for (const std::string &path : extensions.links)
    if (llvm::Error error = load(path, code.getContext()).moveInto(others.emplace_back()))
      return error;
  for (Module &other : others)
    if (llvm::Error error = link(*gathered, std::move(other), llvm::Linker::None))
      return error;
  for (const CallBuilder &builder : extensions.callBuilders) {
    const llvm::Function *declared = gathered->getFunction(builder.function);
    if (!declared)
      continue;
    auto built = build(builder, *declared);
    if (llvm::Error error =
            built ? link(*gathered, std::move(*built), llvm::Linker::None) : built.takeError())
      return error;
  }
  if (llvm::Error error = hasLibdevice ? addLibdevice(*gathered) : llvm::Error::success())
    return error;
  llvm::internalizeModule(*gathered, [&](const llvm::GlobalValue &global) {
    const llvm::Function *declared = code.getFunction(global.getName());
    return declared && declared->isDeclaration();
  });
  for (llvm::Function &function : *gathered)
    if (!function.isDeclaration() && !function.hasLocalLinkage())
      function.setLinkage(llvm::GlobalValue::ExternalLinkage);
  return gathered;
}

llvm::Error linkInto(llvm::Module &code, Module library) {
  std::vector<std::string> names;
  for (const llvm::Function &function : *library)
    if (defines(*library, function.getName()))
      names.push_back(function.getName().str());
  if (llvm::Error error = link(code, std::move(library), llvm::Linker::LinkOnlyNeeded))
    return error;
  for (const std::string &name : names)
    if (llvm::Function *function = code.getFunction(name); function && !function->isDeclaration())
      function->setLinkage(llvm::GlobalValue::InternalLinkage);
  return llvm::Error::success();
}

const llvm::Function *firstUndefined(const llvm::Module &code, llvm::ArrayRef<StringRef> known) {
  auto found = llvm::find_if(code, [&](const llvm::Function &function) {
    return function.isDeclaration() && !function.isIntrinsic() && !function.use_empty() &&
           !llvm::is_contained(known, function.getName());
  });
  return found == code.end() ? nullptr : &*found;
}

} // namespace lockstep
