#include "golden/cases/Case.h"

#include "golden/cases/CaseToml.h"
#include "golden/cases/Inputs.h"
#include "golden/intrinsics/LinkedFunctions.h"
#include "golden/quantize/Floats.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Sizes.h"
#include "semantics/ir/TensorFile.h"
#include "semantics/ir/Weights.h"

using namespace mlir;

namespace lockstep {

namespace fs = llvm::sys::fs;

/// Cases come from strangers, so none of their files may be a link to somewhere else.
static llvm::Error readFolder(StringRef folder, CaseFiles &files) {
  files.program = joinPath(folder, "program.mlir");
  std::string settings = joinPath(folder, "case.toml");
  for (const std::string &file : {files.program, weightsBeside(files.program), settings})
    if (llvm::Error error = checkInside(file, folder))
      return error;
  if (!fs::exists(settings))
    return llvm::Error::success();
  auto stored = readCaseToml(settings);
  if (!stored)
    return stored.takeError();
  if (std::optional<std::string> &board = stored->board;
      board && fs::is_regular_file(joinPath(folder, *board))) {
    board = joinPath(folder, *board);
    if (llvm::Error error = checkInside(*board, folder))
      return error;
  }
  files.options.fillFrom(*stored);
  return llvm::Error::success();
}

using Names = llvm::function_ref<std::vector<std::string>()>;

static llvm::Expected<NumberedFiles> findOwnTensors(StringRef folder, StringRef prefix,
                                                    Names names) {
  if (!fs::is_directory(folder))
    return NumberedFiles();
  auto files = findNumberedFiles(folder, prefix);
  if (!files)
    return files;
  std::vector<std::string> archives = findArchives(folder, prefix);
  std::vector<std::string> all = archives;
  llvm::append_range(all, llvm::make_second_range(*files));
  for (const std::string &file : all)
    if (llvm::Error error = checkInside(file, folder))
      return error;
  if (archives.empty())
    return files;
  if (all.size() > 1)
    return makeProblem(ProblemKind::BadInput,
                       "stands beside '" + all[1] + "'; keep a case's " + prefix +
                           "s in one archive, or in a file each",
                       all[0]);
  return placeSources(archives, prefix, names);
}

static llvm::Error findTensors(CaseFiles &files, Names argumentNames) {
  auto noNames = [] { return std::vector<std::string>(); };
  if (llvm::Error error = findOwnTensors(files.name, "input", argumentNames).moveInto(files.inputs))
    return error;
  if (llvm::Error error = findOwnTensors(files.name, "output", noNames).moveInto(files.expected))
    return error;

  auto inputs = placeSources(files.options.inputFiles, "input", argumentNames);
  if (!inputs)
    return inputs.takeError();
  // A case's outputs belong to its own inputs.
  for (const auto &[position, file] : *inputs) {
    std::string &slot = files.inputs[position];
    if (!slot.empty() && slot != file && !fs::equivalent(slot, file))
      files.expected.clear();
    slot = file;
  }
  auto expected = placeSources(files.options.expectedFiles, "output", noNames);
  if (!expected)
    return expected.takeError();
  for (const auto &[position, file] : *expected)
    files.expected[position] = file;
  return llvm::Error::success();
}

llvm::Expected<CaseFiles> findCaseFiles(StringRef path, const Options &options) {
  if (llvm::Error error = options.validate({}))
    return error;
  CaseFiles files{.name = path.str(), .program = path.str(), .options = options};
  if (llvm::Error error = fs::is_directory(path) ? readFolder(path, files) : llvm::Error::success())
    return error;
  llvm::Error error = findTensors(files, [&] {
    files.needsArgumentNames = true;
    return std::vector<std::string>();
  });
  if (error && !files.needsArgumentNames)
    return error;
  llvm::consumeError(std::move(error));

  std::vector<std::string> paths;
  for (StringRef list : files.options.paths)
    for (StringRef name : llvm::split(list, ','))
      if (!llvm::is_contained(paths, name.trim()))
        paths.push_back(name.trim().str());
  files.options.paths = std::move(paths);
  return files;
}

/// MLIR forgets the names of values, so they are read from the text that defined them.
static std::vector<std::string> readArgumentNames(FunctionOpInterface entry, StringRef program) {
  std::string text;
  if (auto file = llvm::expectedToOptional(mapFile(program)))
    text = llvm::expectedToOptional(decodeText((*file)->getBuffer(), program)).value_or("");
  std::vector<std::string> names;
  for (BlockArgument argument : entry.getArguments()) {
    StringRef rest;
    if (auto position = dyn_cast<FileLineColLoc>(argument.getLoc());
        position && position.getFilename() == program) {
      rest = text;
      for (unsigned line = 1; line < position.getLine() && !rest.empty(); ++line)
        rest = rest.split('\n').second;
      rest = rest.substr(position.getColumn() - 1);
    }
    names.push_back(rest.consume_front("%") ? rest.split(':').first.trim().str() : "");
  }
  return names;
}

llvm::Expected<Case> Case::of(CaseFiles files, OwningOpRef<ModuleOp> module) {
  Case loaded{std::move(files), std::move(module)};
  auto entry = findEntry(*loaded.module, loaded.options.entry.value_or(""));
  if (!entry)
    return entry.takeError();
  loaded.options.entry = entry->getName().str();
  if (llvm::Error error = signatureOf(*entry).moveInto(loaded.signature))
    return error;
  auto sizes = RunTimeSizes::of(*entry);
  if (llvm::Error error =
          sizes ? sizes->parseSettings(loaded.options.sizes).takeError() : sizes.takeError())
    return error;
  loaded.signature = sizes->outside(loaded.signature);
  if (std::exchange(loaded.needsArgumentNames, false))
    if (llvm::Error error =
            findTensors(loaded, [&] { return readArgumentNames(*entry, loaded.program); }))
      return error;
  if (llvm::Error error = Steering::parse(loaded.signature.inputs, loaded.options).takeError())
    return error;
  return loaded;
}

llvm::Expected<Case> Case::load(StringRef path, const Options &options, MLIRContext *context) {
  auto files = findCaseFiles(path, options);
  if (!files)
    return files.takeError();
  options.onActivity({.program = files->name, .doing = "loading"});
  auto module = loadProgram(files->program, context);
  if (llvm::Error error = module ? giveMeanings(**module, options.intrinsics) : module.takeError())
    return error;
  return of(std::move(*files), std::move(*module));
}

static llvm::Expected<std::vector<std::optional<Tensor>>>
readTensors(const NumberedFiles &files, ArrayRef<RankedTensorType> types, StringRef role,
            const CaseOptions &options, std::vector<std::optional<quantize::Grid>> grids = {}) {
  std::vector<std::optional<Tensor>> tensors(types.size());
  grids.resize(types.size());
  for (const auto &[position, file] : files) {
    if (position >= types.size())
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("would be {0} {1}, counting from 0, but the program has {2}",
                                       role, position, types.size()),
                         file);
    if (llvm::Error error = quantize::readArgument(file, types[position], grids[position],
                                                   options.cast.value_or(false))
                                .moveInto(tensors[position]))
      return error;
  }
  return tensors;
}

llvm::Expected<std::vector<std::optional<Tensor>>> Case::readInputs() const {
  auto steering = Steering::parse(signature.inputs, options);
  auto interface = steering ? quantize::Interface::of(*module) : steering.takeError();
  if (!interface)
    return interface.takeError();
  return readTensors(inputs, steering->types, "input", options, interface->inputs);
}

llvm::Expected<std::vector<std::optional<Tensor>>> Case::readExpected() const {
  for (size_t position = 0; !expected.empty() && position < signature.inputs.size(); ++position)
    if (!inputs.contains(position))
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("an expected output needs every input, and input {0} is "
                                       "missing; add input_{0}.npy to the case, or use --input",
                                       position),
                         expected.begin()->second);
  if (llvm::Error error = quantize::checkExpected(*module, expected))
    return error;
  return readTensors(expected, signature.outputs, "output", options);
}

InterpreterOptions Case::interpreterOptions() const {
  InterpreterOptions chosen{.entry = options.entry.value_or(""),
                            .seed = static_cast<uint64_t>(options.seed.value_or(0)),
                            .deadline = options.deadline()};
  chosen.maxSteps = options.maxSteps;
  chosen.maxMemory = options.maxMemory;
  return chosen;
}

void Case::announce(StringRef path, const Twine &doing) const {
  options.onActivity({name, path.str(), doing.str()});
}

} // namespace lockstep
