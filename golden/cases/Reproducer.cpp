#include "golden/cases/Reproducer.h"

#include "compiler/intrinsics/declarations/Copies.h"
#include "golden/cases/CaseToml.h"
#include "golden/passes/UserPasses.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Temporary.h"
#include "semantics/ir/TensorFile.h"
#include "semantics/ir/Weights.h"

#include "llvm/Support/Regex.h"

namespace lockstep {

namespace fs = llvm::sys::fs;

static constexpr llvm::StringLiteral heading = "# A reproducer that Lockstep saved.\n";
static constexpr llvm::StringLiteral compiledHint =
    "# Its finding is in the code under compiled/, which only --compiled runs.\n";
static constexpr llvm::StringLiteral compiledName = "compiled";
static constexpr llvm::StringLiteral declarationsHint = "# It needs --intrinsics with ";

static bool isTensorFile(llvm::StringRef name) {
  static const llvm::Regex pattern("^(in|out)put(_[0-9]+|s)[.](npy|bin|npz|safetensors)$");
  return pattern.match(name);
}

bool isCaseFile(llvm::StringRef name) {
  return isTensorFile(name) || name == weightsFileName ||
         llvm::is_contained(
             {"program.mlir", "case.toml", "before.mlir", "after.mlir", "board.toml"}, name);
}

static bool isReproducer(llvm::StringRef folder) {
  auto settings = llvm::expectedToOptional(readFile(joinPath(folder, "case.toml")));
  return settings && (*settings)->getBuffer().starts_with(heading.rtrim());
}

std::string compiledFolderOf(llvm::StringRef reproducer) {
  std::string folder = joinPath(reproducer, compiledName);
  auto settings = llvm::expectedToOptional(readFile(joinPath(reproducer, "case.toml")));
  return settings && (*settings)->getBuffer().contains(compiledHint.rtrim()) ? folder : "";
}

std::string flagsForDeclarations(llvm::StringRef reproducer) {
  auto settings = llvm::expectedToOptional(readFile(joinPath(reproducer, "case.toml")));
  std::vector<std::string> flags;
  for (llvm::StringRef line : llvm::split(settings ? (*settings)->getBuffer() : "", '\n'))
    if (line.consume_front(declarationsHint))
      flags.push_back("--intrinsics " + quoteForShell(joinPath(reproducer, line.rtrim('\r'))));
  return llvm::join(flags, " ");
}

std::string flagsFor(llvm::StringRef reproducer, const CaseOptions &options) {
  std::vector<std::string> words;
  for (const std::string &link : options.extensions.links)
    words.insert(words.end(), {"--link", link});
  llvm::append_range(words, options.extensions.flags);
  if (!options.schedule.empty())
    words.insert(words.end(), {"--schedule", options.schedule});
  if (options.threads > 1)
    words.insert(words.end(), {"--threads", std::to_string(options.threads)});
  std::string flags = flagsForDeclarations(reproducer);
  for (const std::string &word : words)
    flags += (flags.empty() ? "" : " ") + quoteForShell(word);
  return flags;
}

static bool isIntrinsicsFolder(llvm::StringRef name) {
  return name == declarationsFolder || name == sampleFolder;
}

llvm::Error publishReproducer(StagedFolder &staged, llvm::StringRef folder) {
  bool hadCompiled = !compiledFolderOf(folder).empty();
  bool hadDeclarations = !flagsForDeclarations(folder).empty();
  if (!hadDeclarations && !flagsForDeclarations(staged.path()).empty())
    for (const std::string &path : listFolder(folder))
      if (isIntrinsicsFolder(llvm::sys::path::filename(path)))
        return makeProblem(ProblemKind::BadInput, "this would be overwritten; name another folder",
                           path);
  return staged.publish([&](llvm::StringRef name) {
    return isCaseFile(name) || (hadCompiled && name == compiledName) ||
           (hadDeclarations && isIntrinsicsFolder(name));
  });
}

llvm::Error checkReplaceable(llvm::StringRef folder) {
  if (isReproducer(folder) || llvm::none_of(listFolder(folder), [](llvm::StringRef path) {
        return isCaseFile(llvm::sys::path::filename(path));
      }))
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput,
                     "this would overwrite a case's files; name another folder", folder);
}

llvm::Error writeCaseOptions(CaseOptions options, const llvm::Twine &comment,
                             llvm::StringRef folder) {
  if (options.board && fs::is_regular_file(*options.board)) {
    if (llvm::Error error = copyFile(*options.board, joinPath(folder, "board.toml")))
      return error;
    options.board = "board.toml";
  }
  return writeCaseToml(joinPath(folder, "case.toml"), comment.str(), options);
}

llvm::Error writeReproducerOptions(const CaseOptions &options, llvm::StringRef folder) {
  auto names = copyWithSources(options.intrinsics, folder);
  if (!names)
    return names.takeError();
  std::string comment = heading.str();
  for (const std::string &name : *names)
    comment += declarationsHint.str() + name + '\n';
  return writeCaseOptions(options, comment, folder);
}

llvm::Error copyFolder(llvm::StringRef from, llvm::StringRef to,
                       llvm::ArrayRef<llvm::StringRef> avoided) {
  for (const std::string &path : listFolder(from)) {
    std::string target = joinPath(to, llvm::sys::path::filename(path));
    if (fs::is_regular_file(path)) {
      if (llvm::Error error = copyFile(path, target))
        return error;
    } else if (!fs::is_symlink_file(path) && llvm::none_of(avoided, [&](llvm::StringRef other) {
                 return fs::equivalent(path, other);
               })) {
      if (llvm::Error error = copyFolder(path, target, avoided))
        return error;
    }
  }
  return llvm::Error::success();
}

llvm::Error copyProgram(llvm::StringRef program, llvm::StringRef folder) {
  std::string copy = joinPath(folder, "program.mlir");
  if (llvm::Error error = copyFile(program, copy))
    return error;
  std::string weights = weightsBeside(program);
  if (!fs::is_regular_file(weights) || !mayUseWeights(copy))
    return llvm::Error::success();
  return copyFile(weights, weightsBeside(copy));
}

llvm::Error copyCase(const CaseFiles &files, llvm::StringRef folder) {
  if (llvm::Error error = checkReplaceable(folder))
    return error;
  auto staged = StagedFolder::create(folder);
  if (!staged)
    return staged.takeError();
  llvm::StringRef draft = staged->path();
  if (llvm::Error error = copyProgram(files.program, draft))
    return error;
  for (auto [prefix, tensors] : {std::pair("input_", &files.inputs), {"output_", &files.expected}})
    for (const auto &[position, source] : *tensors)
      if (llvm::Error error =
              copyTensor(source, joinPath(draft, prefix + llvm::Twine(position))).takeError())
        return error;

  llvm::StringRef compiled = files.options.compiledFolder;
  if (!compiled.empty())
    if (llvm::Error error = copyFolder(compiled, joinPath(draft, compiledName), {folder, draft}))
      return error;
  // A compiled folder has its own copies of the declarations.
  if (llvm::Error error = compiled.empty()
                              ? writeReproducerOptions(files.options, draft)
                              : writeCaseOptions(files.options, heading + compiledHint, draft))
    return error;
  return publishReproducer(*staged, folder);
}

llvm::Error writeTensors(llvm::StringRef folder, llvm::StringRef prefix,
                         llvm::ArrayRef<Tensor> tensors) {
  for (auto [position, tensor] : llvm::enumerate(tensors))
    if (llvm::Error error =
            writeTensor(joinPath(folder, prefix + "_" + llvm::Twine(position) + ".npy"), tensor))
      return error;
  return llvm::Error::success();
}

llvm::Error writeProgram(llvm::StringRef path, mlir::ModuleOp module) {
  if (llvm::Error error = saveWeights(module, weightsBeside(path)))
    return error;
  return writeFile(path, [&](llvm::raw_ostream &os) { printProgram(module, os); });
}

llvm::Expected<std::string> createReproducerFolder() {
  return createTemporaryFolder("lockstep-reproducer", Lifetime::Lasting);
}

} // namespace lockstep
