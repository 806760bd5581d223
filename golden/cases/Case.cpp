#include "golden/cases/Case.h"

#include "golden/cases/CaseToml.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/TensorFile.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace lockstep {

namespace fs = llvm::sys::fs;

llvm::Expected<NumberedFiles> findNumberedFiles(StringRef folder, StringRef prefix) {
  NumberedFiles files;
  std::error_code code;
  for (fs::directory_iterator entry(folder, code), end; !code && entry != end;
       entry.increment(code)) {
    StringRef name = llvm::sys::path::filename(entry->path());
    size_t position = 0;
    if (!name.consume_front(prefix) || !name.consume_front("_") ||
        name.consumeInteger(10, position) || (name != ".npy" && name != ".bin"))
      continue;
    auto [other, isNew] = files.emplace(position, entry->path());
    if (!isNew)
      return makeProblem(ProblemKind::BadInput,
                         "gives the same tensor as '" + other->second + "'; remove one of them",
                         entry->path());
  }
  if (code)
    return makeProblem(ProblemKind::BadInput, "cannot list this folder: " + code.message(), folder);
  return files;
}

static llvm::Error readFolder(StringRef folder, CaseFiles &files) {
  files.program = joinPath(folder, "program.mlir");
  if (std::string weights = joinPath(folder, "weights.safetensors"); fs::exists(weights))
    return makeProblem(ProblemKind::Unsupported,
                       "weights beside the program are not read yet; put them in the IR", weights);
  if (llvm::Error error = findNumberedFiles(folder, "input").moveInto(files.inputs))
    return error;
  if (llvm::Error error = findNumberedFiles(folder, "output").moveInto(files.expected))
    return error;

  std::string settings = joinPath(folder, "case.toml");
  if (!fs::exists(settings))
    return llvm::Error::success();
  auto stored = readCaseToml(settings);
  if (!stored)
    return stored.takeError();
  if (std::optional<std::string> &board = stored->board;
      board && fs::is_regular_file(joinPath(folder, *board)))
    board = joinPath(folder, *board);
  files.options.fillFrom(*stored);
  return llvm::Error::success();
}

llvm::Expected<CaseFiles> findCaseFiles(StringRef path, const Options &options) {
  if (llvm::Error error = options.validate({}))
    return error;
  CaseFiles files{.name = path.str(), .program = path.str(), .options = options};
  if (llvm::Error error = fs::is_directory(path) ? readFolder(path, files) : llvm::Error::success())
    return error;

  // A case's outputs belong to its own inputs.
  for (auto [position, file] : llvm::enumerate(options.inputFiles)) {
    std::string &slot = files.inputs[position];
    if (!slot.empty() && !fs::equivalent(slot, file))
      files.expected.clear();
    slot = file;
  }
  for (auto [position, file] : llvm::enumerate(options.expectedFiles))
    files.expected[position] = file;

  std::vector<std::string> paths;
  for (StringRef list : files.options.paths)
    for (StringRef name : llvm::split(list, ','))
      if (!llvm::is_contained(paths, name.trim()))
        paths.push_back(name.trim().str());
  files.options.paths = std::move(paths);
  return files;
}

llvm::Expected<OwningOpRef<ModuleOp>> loadProgram(StringRef path, MLIRContext *context) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  StringRef contents = (*file)->getBuffer();
  if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF"))
    return makeProblem(ProblemKind::BadInput, "is UTF-16 text; save it as UTF-8", path);
  if (contents.consume_front("\xEF\xBB\xBF"))
    *file = llvm::MemoryBuffer::getMemBufferCopy(contents, path);

  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*file), llvm::SMLoc());
  DiagnosticCapture diagnostics(context);
  if (OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, context))
    return module;
  Problem problem = takeProblem(diagnostics.take(ProblemKind::BadInput, "this is not MLIR"));
  return makeProblem(problem.kind, problem.message,
                     problem.location.empty() ? path : StringRef(problem.location));
}

llvm::Expected<Case> Case::load(StringRef path, const Options &options, MLIRContext *context) {
  auto files = findCaseFiles(path, options);
  if (!files)
    return files.takeError();
  Case loaded{std::move(*files)};
  loaded.announce("", "loading");
  if (llvm::Error error = loadProgram(loaded.program, context).moveInto(loaded.module))
    return error;
  auto entry = findEntry(*loaded.module, loaded.options.entry.value_or(""));
  if (!entry)
    return entry.takeError();
  loaded.options.entry = entry->getName().str();
  if (llvm::Error error = signatureOf(*entry).moveInto(loaded.signature))
    return error;
  return loaded;
}

static llvm::Expected<std::vector<std::optional<Tensor>>>
readTensors(const NumberedFiles &files, ArrayRef<RankedTensorType> types, StringRef role) {
  std::vector<std::optional<Tensor>> tensors(types.size());
  for (const auto &[position, file] : files) {
    if (position >= types.size())
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("would be {0} {1}, counting from 0, but the program has {2}",
                                       role, position, types.size()),
                         file);
    if (llvm::Error error = readTensor(file, types[position]).moveInto(tensors[position]))
      return error;
  }
  return tensors;
}

llvm::Expected<std::vector<std::optional<Tensor>>> Case::readInputs() const {
  return readTensors(inputs, signature.inputs, "input");
}

llvm::Expected<std::vector<std::optional<Tensor>>> Case::readExpected() const {
  for (size_t position = 0; !expected.empty() && position < signature.inputs.size(); ++position)
    if (!inputs.contains(position))
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("an expected output needs every input, and input {0} is "
                                       "missing; add input_{0}.npy to the case, or use --input",
                                       position),
                         expected.begin()->second);
  return readTensors(expected, signature.outputs, "output");
}

InterpreterOptions Case::interpreterOptions() const {
  InterpreterOptions chosen{.entry = options.entry.value_or(""),
                            .seed = static_cast<uint64_t>(options.seed.value_or(0)),
                            .deadline = options.deadline()};
  chosen.maxSteps = options.maxSteps;
  chosen.maxMemory = options.maxMemory;
  return chosen;
}

void Case::announce(StringRef path, const Twine &doing, StringRef pass) const {
  options.onActivity({name, path.str(), doing.str(), pass.str()});
}

} // namespace lockstep
