#include "golden/commands/CompiledFolder.h"

#include "compiler/intrinsics/Uses.h"
#include "compiler/intrinsics/declarations/BuiltIns.h"
#include "compiler/intrinsics/declarations/Copies.h"
#include "compiler/quantize/Interface.h"
#include "golden/judge/Backend.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Weights.h"

#include <set>

using llvm::StringRef;

namespace lockstep {

namespace fs = llvm::sys::fs;

static constexpr llvm::StringLiteral manifestName = "manifest.json";
/// Lists the old files and the new, as a manifest does, while one set takes the place of the other.
static constexpr llvm::StringLiteral unfinishedName = ".unfinished.json";
/// Tells a kept form from a user's file. A failed compilation leaves no manifest to list them.
static constexpr llvm::StringLiteral keptHeading = "// Kept by lockstep compile --keep.\n";

static std::string keptWeights() { return joinPath("steps", weightsFileName); }

/// Paths within a folder.
using FileSet = std::set<std::string>;

static void addFiles(StringRef folder, StringRef prefix, FileSet &files) {
  for (const std::string &path : listFolder(folder)) {
    std::string name = joinPath(prefix, llvm::sys::path::filename(path));
    if (fs::is_directory(path))
      addFiles(path, name, files);
    else
      files.insert(name);
  }
}

/// Writes `steps/NN-PASS.mlir` for each step that changed the IR. Step 00 is the source.
static llvm::Error keepForms(const Case &source, const Lowering &lowering, StringRef folder) {
  auto keep = [&](size_t number, StringRef name, mlir::ModuleOp form) {
    std::string text = keptHeading.str();
    llvm::raw_string_ostream os(text);
    printProgram(form, os);
    if (llvm::Error error = saveWeights(form, joinPath(folder, keptWeights())))
      return error;
    return writeFile(joinPath(folder, llvm::formatv("steps/{0,0+2}-{1}.mlir", number, name)), text);
  };
  if (llvm::Error error = keep(0, "source", *source.module))
    return error;
  for (auto [step, form] : llvm::enumerate(lowering.forms))
    if (llvm::Error error =
            form ? keep(step + 1, lowering.steps[step].pass, *form) : llvm::Error::success())
      return error;
  return llvm::Error::success();
}

/// Given to `--intrinsics`, such a file is tried as a user's own is.
static llvm::Error keepBuiltIns(mlir::ModuleOp lowered, StringRef folder) {
  for (const intrinsics::Use &use : intrinsics::usesOf(lowered))
    if (std::string family = use.isBuiltIn ? intrinsics::familyOf(use.name) : ""; !family.empty())
      if (llvm::Error error = writeFile(joinPath(folder, "built-in/" + family + ".mlir"),
                                        intrinsics::builtInText(family)))
        return error;
  return llvm::Error::success();
}

static llvm::Error emitListed(const Case &source, const Target &target, mlir::ModuleOp lowered,
                              StringRef folder) {
  llvm::Error error = emitFolder(source, target, lowered, folder, /*isExported=*/true);
  auto manifest = error ? std::move(error) : Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  // With these, `check --compiled` takes the same steps wherever the folder has gone.
  auto declarations = copyWithSources(source.options.intrinsics, folder);
  if (!declarations)
    return declarations.takeError();
  if (llvm::json::Object *recorded = manifest->details.getObject("options");
      recorded && !declarations->empty())
    (*recorded)["intrinsics"] = *declarations;
  if (llvm::Error failure =
          source.options.keep ? keepBuiltIns(lowered, folder) : llvm::Error::success())
    return failure;
  FileSet files;
  addFiles(folder, "", files);
  manifest->details["files"] = llvm::json::Array(files);
  manifest->details["source_sha1"] = digestOf(*source.module);
  auto interface = quantize::Interface::of(*source.module);
  if (!interface)
    return interface.takeError();
  if (!interface->outputs.empty())
    manifest->details["quantization"] = interface->toJson();
  return manifest->write(folder);
}

static FileSet earlierForms(StringRef folder) {
  FileSet files;
  for (const std::string &path : listFolder(joinPath(folder, "steps"))) {
    auto file = fs::is_regular_file(path) ? llvm::expectedToOptional(mapFile(path)) : std::nullopt;
    if (file && (*file)->getBuffer().starts_with(keptHeading))
      files.insert(joinPath("steps", llvm::sys::path::filename(path)));
  }
  if (!files.empty())
    files.insert(keptWeights());
  return files;
}

static FileSet earlierCode(StringRef folder) {
  FileSet files;
  auto addListed = [&](const llvm::json::Object *fields) {
    if (const llvm::json::Array *listed = fields ? fields->getArray("files") : nullptr)
      for (const llvm::json::Value &entry : *listed)
        if (std::optional<StringRef> name = entry.getAsString();
            name && !llvm::errorToBool(checkInside(joinPath(folder, *name), folder)))
          files.insert(name->str());
  };
  if (auto manifest = llvm::expectedToOptional(Manifest::read(folder)))
    addListed(&manifest->details);
  if (auto unfinished = llvm::expectedToOptional(readJson(joinPath(folder, unfinishedName))))
    addListed(unfinished->getAsObject());
  return files;
}

/// Does all that needs room on the output folder's disk, and leaves that folder's files alone.
static llvm::Expected<StagedFolder> stage(StringRef draft, StringRef folder, const FileSet &fresh,
                                          FileSet listed) {
  auto staged = StagedFolder::create(folder);
  if (!staged)
    return staged;
  for (const std::string &name : fresh)
    if (llvm::Error error = copyFile(joinPath(draft, name), joinPath(staged->path(), name)))
      return error;
  listed.insert(fresh.begin(), fresh.end());
  llvm::json::Value list =
      llvm::json::Object{{"files", llvm::json::Array(llvm::map_range(listed, asJsonText))}};
  if (llvm::Error error =
          writeFile(joinPath(folder, unfinishedName), llvm::formatv("{0}", list).str()))
    return error;
  return staged;
}

/// Moves what `draft` holds into the output folder, in place of `earlier`.
static llvm::Error install(const Case &source, StringRef draft, const FileSet &earlier) {
  StringRef folder = source.options.outputFolder;
  FileSet fresh;
  addFiles(draft, "", fresh);
  for (const std::string &name : fresh)
    if (std::string path = joinPath(folder, name); fs::exists(path) && !earlier.contains(name))
      return makeProblem(ProblemKind::BadInput,
                         "this would overwrite a file that no compilation wrote; move it, or name "
                         "another folder",
                         path);
  auto staged = stage(draft, folder, fresh, earlier);
  if (!staged)
    return staged.takeError();
  // The manifest goes first and comes last, so that a folder that has one is whole.
  if (earlier.contains(manifestName.str()))
    std::ignore = fs::remove(joinPath(folder, manifestName));
  for (const std::string &name : earlier) {
    std::ignore = fs::remove(joinPath(folder, name));
    if (StringRef parent = llvm::sys::path::parent_path(name); !parent.empty())
      std::ignore = fs::remove(joinPath(folder, parent)); // If that has emptied it.
  }
  std::vector<std::string> order(fresh.begin(), fresh.end());
  llvm::partition(order, [](StringRef name) { return name != manifestName; });
  for (const std::string &name : order) {
    std::string from = joinPath(staged->path(), name);
    std::string to = joinPath(folder, name);
    std::ignore = fs::create_directories(llvm::sys::path::parent_path(to));
    // A folder within may lie on another disk.
    if (llvm::Error error = fs::rename(from, to) ? copyFile(from, to) : llvm::Error::success())
      return error;
  }
  std::ignore = fs::remove(joinPath(folder, unfinishedName));
  return llvm::Error::success();
}

llvm::Error writeCompiledFolder(const Case &source, const Target &target,
                                const Lowering &lowering) {
  const Options &options = source.options;
  FileSet earlier = earlierForms(options.outputFolder);
  if (llvm::any_of(earlier, [&](const std::string &name) {
        return fs::equivalent(joinPath(options.outputFolder, name), source.program);
      })) {
    if (options.keep)
      return makeProblem(ProblemKind::BadInput,
                         "--keep would replace the program itself; name another folder, or leave "
                         "out --keep",
                         source.program);
    earlier.clear();
  }
  auto draft = ScratchFolder::create();
  if (!draft)
    return draft.takeError();

  std::optional<Problem> failure = lowering.failure;
  if (llvm::Error error = failure ? llvm::Error::success()
                                  : emitListed(source, target, *lowering.last, draft->path()))
    return error;
  // The forms that led to a failure are the ones most worth keeping.
  if (llvm::Error error =
          options.keep ? keepForms(source, lowering, draft->path()) : llvm::Error::success())
    return error;
  earlier.merge(earlierCode(options.outputFolder));
  if (!failure || options.keep)
    if (llvm::Error error = install(source, draft->path(), earlier))
      return error;
  return failure ? llvm::make_error<Problem>(*failure) : llvm::Error::success();
}

} // namespace lockstep
