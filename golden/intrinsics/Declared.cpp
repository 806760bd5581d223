#include "golden/intrinsics/Declared.h"

#include "compiler/Remarks.h"
#include "compiler/extensions/Linked.h"
#include "compiler/intrinsics/Mapping.h"
#include "compiler/intrinsics/declarations/BuiltIns.h"
#include "golden/intrinsics/LinkedFunctions.h"

using namespace mlir;
using lockstep::intrinsics::Declaration;
using lockstep::intrinsics::Library;

namespace lockstep {

static std::string describeImplementation(const Declaration &declaration) {
  func::FuncOp function = declaration.implementation;
  if (declaration.kind == Declaration::None)
    return {};
  if (declaration.kind != Declaration::Ir)
    return (declaration.kind == Declaration::C        ? "the C function "
            : declaration.kind == Declaration::Linked ? "the linked function "
                                                      : "the module ") +
           function.getName().str();
  llvm::SmallSetVector<StringRef, 4> names;
  function.walk([&](Operation *op) {
    if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op))
      names.insert(call.getIntrin());
    else if (isa<LLVM::InlineAsmOp>(op))
      names.insert("inline assembly");
  });
  return names.empty() ? "the function " + function.getName().str() : llvm::join(names, " and ");
}

std::string implementationOn(const Declaration &declaration, StringRef path) {
  bool isProcessor =
      !llvm::is_contained<StringRef>({interpreterPath, pipelinePath, "rtl", "hls"}, path);
  bool isUsed = declaration.kind == Declaration::Module ? path == "rtl" : isProcessor;
  return isUsed ? describeImplementation(declaration) : "";
}

/// Such as `'mul4' (llvm.aarch64.neon.fmulx.v4f32) is for aarch64, not for x86`.
static std::string describeMisfit(const Declaration &declaration, ArrayRef<std::string> paths) {
  std::vector<StringRef> homes;
  for (const Target *target : allTargets())
    if (intrinsics::isForTarget(declaration, target->name()))
      homes.push_back(target->name());
  std::string work = describeImplementation(declaration);
  return llvm::formatv(
      "'{0}'{1} is for {2}, not for {3}", declaration.name, work.empty() ? "" : " (" + work + ")",
      homes.empty() ? "the interpreter" : llvm::join(homes, ", "), llvm::join(paths, ", "));
}

static llvm::Error checkIsLinked(const Declaration &declaration, const Extensions &extensions) {
  if (declaration.kind != Declaration::Linked)
    return llvm::Error::success();
  func::FuncOp function = declaration.implementation;
  auto names =
      linkedNames(function->getParentOfType<ModuleOp>(), extensions, /*hasLibdevice=*/true);
  if (!names || llvm::is_contained(*names, function.getName()))
    return names.takeError();
  return makeProblem(ProblemKind::BadInput,
                     "'" + function.getName() +
                         "' has no body, so it needs 'lockstep.source': either "
                         ".c files or .sv files; or else give it with --link or a call builder",
                     describeLocation(function.getLoc()));
}

llvm::Error checkDeclarations(const Case &source, ArrayRef<std::string> paths, Report &report) {
  auto unchecked = uncheckedFunctions(source);
  if (!unchecked)
    return unchecked.takeError();
  for (const std::string &name : *unchecked)
    report.warnings.push_back(
        "'" + name + "' is unchecked, since it has no meaning; declare one with --intrinsics");
  if (source.options.intrinsics.empty())
    return llvm::Error::success();
  source.announce("", "reading the declarations");
  auto library = Library::load(source.module.get().getContext(), source.options.intrinsics);
  if (!library)
    return library.takeError();
  for (const Declaration &declaration : library->declarations())
    if (llvm::Error error = checkIsLinked(declaration, source.options.extensions))
      return error;
  if (paths.empty()) {
    report.warnings.emplace_back("--intrinsics was not used, since only paths are mapped, and none "
                                 "was asked for; add --path");
    return llvm::Error::success();
  }

  std::vector<const Declaration *> idle;
  bool someFits = false;
  for (const Declaration &declaration : library->declarations()) {
    if (declaration.isHelper)
      continue;
    std::vector<std::string> others;
    llvm::copy_if(paths, std::back_inserter(others),
                  [&](StringRef path) { return !intrinsics::isForTarget(declaration, path); });
    someFits |= others.size() < paths.size();
    if (others.size() == paths.size())
      idle.push_back(&declaration);
    else if (!others.empty())
      report.notes.push_back(describeMisfit(declaration, others));
  }
  if (!someFits && !idle.empty())
    return makeProblem(ProblemKind::BadInput,
                       describeMisfit(*idle.front(), paths) +
                           "; name that path, or declare an instruction that " +
                           llvm::join(paths, " or ") + " has",
                       idle.front()->meaning);
  for (const Declaration *declaration : idle)
    report.warnings.push_back(describeMisfit(*declaration, paths) + ", so it was not used");
  return llvm::Error::success();
}

/// Paths that refuse in the same words share a note.
static void noteRefusal(StringRef path, const std::string &refusal, Report &report) {
  std::string ending = ": " + refusal;
  auto same = llvm::find_if(report.notes, [&](StringRef note) { return note.ends_with(ending); });
  if (same == report.notes.end())
    report.notes.push_back(path.str() + ending);
  else
    same->insert(same->size() - ending.size(), ", " + path.str());
}

llvm::Error reportUses(const CaseFiles &files, StringRef path, ModuleOp form, Report &report) {
  for (const std::string &refusal : intrinsics::refusalsOf(form))
    noteRefusal(path, refusal, report);
  for (StringAttr remark : remarksOf(form))
    noteRefusal(path, remark.str(), report);
  std::vector<intrinsics::Use> uses = intrinsics::usesOf(form);
  if (uses.empty())
    return llvm::Error::success();
  auto library = Library::loadFor(form, files.options.intrinsics);
  if (!library)
    return library.takeError();
  const Target *target = findTarget(path);
  auto builtIns =
      target ? target->builtIns(files.options.forCompiler()) : std::vector<std::string>();
  for (const intrinsics::Use &use : uses) {
    const Declaration *declaration = library->find(use.name);
    if (declaration && declaration->isBuiltIn &&
        !llvm::is_contained(builtIns, intrinsics::familyOf(use.name)))
      declaration = nullptr;
    report.intrinsics.push_back(
        {use, path.str(), declaration ? implementationOn(*declaration, path) : ""});
    if (use.isBuiltIn && path == "cuda")
      report.intrinsics.back().implementation = "mma.sync";
  }
  return llvm::Error::success();
}

} // namespace lockstep
