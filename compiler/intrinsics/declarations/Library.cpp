#include "compiler/intrinsics/declarations/Library.h"

#include "compiler/Passes.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "compiler/intrinsics/declarations/Attributes.h"
#include "compiler/intrinsics/declarations/BuiltIns.h"
#include "compiler/intrinsics/declarations/Carriers.h"
#include "compiler/intrinsics/declarations/Meanings.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Nesting.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace lockstep::intrinsics {

static llvm::Error runPass(ModuleOp module, std::unique_ptr<Pass> pass) {
  DiagnosticCapture diagnostics(module.getContext());
  PassManager passes(module.getContext());
  passes.addPass(std::move(pass));
  return succeeded(passes.run(module))
             ? llvm::Error::success()
             : diagnostics.take(ProblemKind::BadInput, "cannot read these declarations");
}

static llvm::Expected<OwningOpRef<ModuleOp>> parse(MLIRContext *context, StringRef text,
                                                   StringRef path) {
  if (llvm::Error error = checkNesting(text, path))
    return error;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, path), llvm::SMLoc());
  DiagnosticCapture diagnostics(context);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, context);
  if (!module)
    return diagnostics.take(ProblemKind::BadInput, path + " is not MLIR");
  if (llvm::Error error = checkNesting(*module, path))
    return error;
  return module;
}

static llvm::Error inlineHelpers(ModuleOp module) {
  // The inliner drops private functions that nothing calls.
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      function.setPublic();
  return runPass(module, createInlinerPass({}, [](OpPassManager &) {}));
}

llvm::Error Library::add(MLIRContext *context, StringRef text, StringRef path, bool isBuiltIn) {
  auto parsed = parse(context, text, path);
  if (!parsed)
    return parsed.takeError();
  ModuleOp module = *modules.emplace_back(std::move(*parsed));
  if (llvm::Error error = checkAttributeNames(module))
    return error;
  if (llvm::Error error = inlineHelpers(module))
    return error;

  ModuleOp generalized = *modules.emplace_back(ModuleOp::create(module.getLoc()));
  SmallVector<Declaration *> added;
  for (auto meaning : module.getOps<func::FuncOp>()) {
    if (!meaning->hasAttr(intrinsicAttribute))
      continue;
    if (const Declaration *twin = find(meaning.getName()))
      return badDeclaration(meaning, "is declared at " + describeLocation(twin->meaning->getLoc()) +
                                         " too; rename one of them");
    if (llvm::Error error = checkMeaning(meaning))
      return error;
    Declaration &declaration = all.emplace_back();
    declaration.name = meaning.getName();
    declaration.meaning = meaning;
    declaration.generalized = meaning.clone();
    declaration.isBuiltIn = isBuiltIn;
    generalized.push_back(declaration.generalized);
    added.push_back(&declaration);
  }
  if (added.empty())
    return makeProblem(ProblemKind::BadInput,
                       "this declares no intrinsic; give the function that is its meaning the "
                       "attribute '" +
                           intrinsicAttribute + "'",
                       path);
  if (llvm::Error error = runPass(generalized, createGeneralizeOps()))
    return error;
  for (Declaration *declaration : added)
    if (llvm::Error error = readAttributes(*declaration, added, llvm::sys::path::parent_path(path)))
      return error;
  for (Declaration *declaration : added)
    if (llvm::Error error = readFormula(*declaration))
      return error;
  return settleCarriers(added);
}

llvm::Expected<Library> Library::load(MLIRContext *context, ArrayRef<std::string> files,
                                      ArrayRef<std::string> builtIns) {
  Library library;
  llvm::StringSet<> seen;
  for (const std::string &path : files) {
    if (!seen.insert(path).second)
      continue;
    auto contents = readFile(path);
    if (!contents)
      return contents.takeError();
    auto text = decodeText((*contents)->getBuffer(), path);
    if (!text)
      return text.takeError();
    if (llvm::Error error = library.add(context, *text, path, /*isBuiltIn=*/false))
      return error;
  }
  // A user's copy of a family takes its place.
  for (const std::string &family : builtIns)
    if (llvm::none_of(library.all,
                      [&](const Declaration &own) { return familyOf(own.name) == family; }))
      if (llvm::Error error =
              library.add(context, builtInText(family), "built-in " + family, /*isBuiltIn=*/true))
        return error;
  return library;
}

llvm::Expected<Library> Library::loadFor(ModuleOp module, ArrayRef<std::string> files) {
  std::vector<std::string> families;
  for (Operation &op : module.getOps())
    if (auto name = op.getAttrOfType<StringAttr>(standsForAttribute))
      if (std::string family = familyOf(name); !family.empty())
        families.push_back(family);
  return load(module.getContext(), files, families);
}

const Declaration *Library::find(StringRef name) const {
  auto found = llvm::find_if(all, [&](const Declaration &own) { return own.name == name; });
  return found == all.end() ? nullptr : &*found;
}

} // namespace lockstep::intrinsics
