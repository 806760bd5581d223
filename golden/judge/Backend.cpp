#include "golden/judge/Backend.h"

#include "golden/cases/Reproducer.h"
#include "golden/intrinsics/LinkedFunctions.h"
#include "semantics/ir/Isolated.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Overwriting.h"
#include "semantics/ir/Weights.h"
#include "sim/Sized.h"

#include "llvm/Support/raw_sha1_ostream.h"
#include "llvm/Support/xxhash.h"

namespace lockstep {

namespace json = llvm::json;

llvm::ArrayRef<llvm::StringRef> pathNames() {
  static constexpr std::array<llvm::StringRef, 7> names = {"interp", "x86", "aarch64", "armv7",
                                                           "rtl",    "hls", "cuda"};
  return names;
}

llvm::Error checkPathName(llvm::StringRef name) {
  if (llvm::is_contained(pathNames(), name))
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput, "there is no path '" + name + "'; the paths are " +
                                                llvm::join(pathNames(), ", "));
}

/// A compiled folder's copy of the board file that it was given.
static constexpr llvm::StringLiteral boardFileName = "board.toml";
static constexpr llvm::StringLiteral scheduleFileName = "schedule.mlir";

static llvm::Error lackOf(llvm::StringRef part) {
  return makeProblem(ProblemKind::Unavailable, "this path has no " + part);
}

llvm::Expected<const Target *> targetOf(llvm::StringRef path, const Options &options) {
  if (llvm::Error error = checkPathName(path))
    return error;
  if (path == pathNames().front())
    return makeProblem(ProblemKind::BadInput,
                       "the interpreter is no target: it runs programs as they are");
  if (const Target *target = options.targetNamed(path))
    return target;
  return lackOf("target");
}

llvm::Expected<const Target *> soleTargetOf(llvm::StringRef path, const Options &options) {
  auto target = targetOf(path, options);
  if (target)
    return target;
  Problem problem = takeProblem(target.takeError());
  return makeProblem(problem.kind, problem.message,
                     problem.kind == ProblemKind::Unavailable ? path : "");
}

llvm::Expected<const Runner *> runnerOf(llvm::StringRef path) {
  const Runner *runner = findRunner(path);
  if (llvm::Error error = runner ? runner->checkAvailable() : lackOf("runner"))
    return error;
  return runner;
}

std::string digestOf(mlir::ModuleOp module) {
  llvm::raw_sha1_ostream os;
  printWithoutWeights(module, os, mlir::OpPrintingFlags().assumeVerified());
  for (mlir::DenseResourceElementsAttr weight : weightsOf(module))
    os << llvm::xxh3_64bits(llvm::toStringRef(dataOf(weight))) << '\n';
  return llvm::toHex(os.sha1(), /*LowerCase=*/true);
}

/// LLVM's code generators look at no clock, so only a child can be held to the time limit.
static llvm::Error emitInTime(llvm::function_ref<llvm::Error()> emit, const Target &target,
                              const Options &options) {
  // A caller's own functions have to run in its process. Those from flags are other programs.
  const Extensions &own = options.extensions;
  if (findTarget(target.name()) != &target ||
      (own.flags.empty() && !(own.hooks.empty() && own.callBuilders.empty())))
    return emit();
  static constexpr std::array texts = {&Problem::message, &Problem::location, &Problem::op,
                                       &Problem::layer};
  auto answer = runIsolated(
      [&]() -> std::string {
        llvm::Error error = emit();
        if (!error)
          return "";
        Problem problem = takeProblem(std::move(error));
        std::string packed(1, static_cast<char>(problem.kind));
        for (auto text : texts)
          packed.append(llvm::StringRef(problem.*text).split('\0').first).push_back('\0');
        return packed;
      },
      options.deadline());
  if (!answer) {
    Problem ending = takeProblem(answer.takeError());
    // A crash is repeated here, for whoever watches this process to report.
    return ending.kind == ProblemKind::Limit
               ? makeProblem(ending.kind, "emitting code " + ending.message)
               : emit();
  }
  if (answer->empty())
    return llvm::Error::success();
  Problem problem;
  problem.kind = static_cast<ProblemKind>(answer->front());
  llvm::StringRef rest = llvm::StringRef(*answer).drop_front();
  for (auto text : texts) {
    problem.*text = rest.split('\0').first;
    rest = rest.split('\0').second;
  }
  return llvm::make_error<Problem>(problem);
}

llvm::Error emitFolder(const Case &source, const Target &target, mlir::ModuleOp lowered,
                       llvm::StringRef folder, bool isExported) {
  source.announce(target.name(), "emitting code");
  const Options &options = source.options;
  CompileOptions compiling = options.forCompiler();
  compiling.keep = options.keep;
  compiling.exports = isExported;
  if (llvm::Error error =
          emitInTime([&] { return target.emit(lowered, compiling, folder); }, target, options))
    return error;
  auto manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  json::Object recorded;
  if (options.board && json::isUTF8(*options.board))
    recorded["board"] = *options.board;
  if (options.board && llvm::sys::fs::is_regular_file(*options.board))
    if (llvm::Error error = copyFile(*options.board, joinPath(folder, boardFileName)))
      return error;
  if (options.cpu && json::isUTF8(*options.cpu))
    recorded["cpu"] = *options.cpu;
  if (options.features && json::isUTF8(*options.features))
    recorded["features"] = *options.features;
  if (options.arch && json::isUTF8(*options.arch))
    recorded["arch"] = *options.arch;
  if (options.winograd)
    recorded["winograd"] = *options.winograd;
  if (options.threads > 1)
    recorded["threads"] = options.threads;
  if (!options.schedule.empty()) {
    recorded["schedule"] = scheduleFileName;
    if (llvm::Error error = copyFile(options.schedule, joinPath(folder, scheduleFileName)))
      return error;
  }
  if (options.dsp)
    recorded["dsp"] = *options.dsp;
  if (options.fifoDepth)
    recorded["fifo-depth"] = *options.fifoDepth;
  if (options.memory)
    recorded["memory"] = *options.memory;
  if (options.io)
    recorded["io"] = *options.io;
  if (options.shareLayers)
    recorded["share-layers"] = *options.shareLayers;
  manifest->details["options"] = std::move(recorded);
  return manifest->write(folder);
}

static bool haveTypes(llvm::ArrayRef<ManifestBuffer> buffers,
                      llvm::ArrayRef<mlir::RankedTensorType> types) {
  return llvm::equal(buffers, types, [](const ManifestBuffer &buffer, mlir::RankedTensorType type) {
    auto own = llvm::expectedToOptional(buffer.type(type.getContext()));
    return own && own->getElementType() == type.getElementType() &&
           succeeded(mlir::verifyCompatibleShape(*own, type));
  });
}

static void adoptBoard(const Manifest &manifest, std::optional<llvm::StringRef> recorded,
                       Options &options) {
  std::string copy = joinPath(options.compiledFolder, boardFileName);
  const json::Array *files = manifest.details.getArray("files");
  if (files && llvm::is_contained(*files, json::Value(boardFileName)))
    options.board = copy;
  else if (!recorded)
    options.board.reset();
  // A folder with no copy names a built-in board, or a file that may have moved.
  else if (!options.board || recorded == manifest.details.getString("board"))
    options.board = recorded->str();
}

static llvm::Error adoptDeclarations(const json::Array *recorded, Options &options) {
  llvm::StringRef folder = options.compiledFolder;
  if (!recorded && !options.intrinsics.empty())
    return makeProblem(ProblemKind::BadInput,
                       "was compiled without --intrinsics; leave that out, or compile again",
                       folder);
  options.intrinsics.clear();
  for (const json::Value &name : recorded ? *recorded : json::Array())
    if (llvm::Error error = checkInside(
            options.intrinsics.emplace_back(joinPath(folder, name.getAsString().value_or(""))),
            folder))
      return error;
  return llvm::Error::success();
}

llvm::Error checkWaveform(const Options &options) {
  if (options.waveformFile.empty())
    return llvm::Error::success();
  if (llvm::count(options.paths, "rtl") + llvm::count(options.paths, "hls") != 1)
    return makeProblem(ProblemKind::BadInput,
                       "'--waveform' needs one simulated path; add --path rtl or --path hls");
  return checkReplacesWaveform(options.waveformFile);
}

llvm::Error adoptCompiledFolder(Case &source) {
  Options &options = source.options;
  if (options.compiledFolder.empty()) {
    std::string saved = compiledFolderOf(source.name);
    if (saved.empty())
      return llvm::Error::success();
    return makeProblem(ProblemKind::BadInput,
                       "this reproducer's finding is in compiled code, which a case never runs by "
                       "itself; if you trust it, add --compiled " +
                           saved,
                       source.name);
  }
  auto manifest = Manifest::read(options.compiledFolder);
  if (!manifest)
    return manifest.takeError();
  auto refuse = [&](const llvm::Twine &cause) {
    return makeProblem(ProblemKind::BadInput, cause, options.compiledFolder);
  };
  // The sizes follow the program's own inputs.
  llvm::ArrayRef<ManifestBuffer> inputs = manifest->inputs;
  if (manifest->details.get("sizes"))
    inputs = inputs.take_front(source.signature.inputs.size());
  if (!haveTypes(inputs, source.signature.inputs) ||
      !haveTypes(manifest->outputs, source.signature.outputs))
    return refuse("was compiled from a program with other inputs or outputs than '" + source.name +
                  "'");
  if (!options.paths.empty() && options.paths != std::vector{manifest->target})
    return refuse("was compiled for '" + manifest->target + "', so it cannot stand for '" +
                  llvm::join(options.paths, ",") + "'");
  options.paths = {manifest->target};
  if (const json::Object *recorded = manifest->details.getObject("options")) {
    for (auto [key, option] : {std::pair("cpu", &options.cpu),
                               {"features", &options.features},
                               {"arch", &options.arch},
                               {"memory", &options.memory},
                               {"io", &options.io}}) {
      option->reset();
      if (std::optional<llvm::StringRef> text = recorded->getString(key))
        *option = text->str();
    }
    options.shareLayers = recorded->getBoolean("share-layers");
    options.winograd = recorded->getBoolean("winograd");
    options.threads =
        static_cast<int>(std::clamp<int64_t>(recorded->getInteger("threads").value_or(1), 1, 4096));
    options.schedule =
        recorded->get("schedule") ? joinPath(options.compiledFolder, scheduleFileName) : "";
    options.dsp = recorded->getInteger("dsp");
    options.fifoDepth = recorded->getInteger("fifo-depth");
    adoptBoard(*manifest, recorded->getString("board"), options);
    if (llvm::Error error = adoptDeclarations(recorded->getArray("intrinsics"), options))
      return error;
  }
  // The folder's declarations may give the program's linked functions their meanings.
  if (llvm::Error error = giveMeanings(*source.module, options.intrinsics))
    return error;
  if (std::optional<llvm::StringRef> digest = manifest->details.getString("source_sha1");
      (digest && *digest != digestOf(*source.module)) || manifest->entry != options.entry)
    return refuse("was compiled from another program than '" + source.name +
                  "'; give the program that it came from, or compile again");
  return options.validate(options.compiledFolder);
}

llvm::Expected<Backend> Backend::build(const Case &source, const Target &target,
                                       mlir::ModuleOp lowered, const Deadline &deadline) {
  auto runner = runnerOf(target.name());
  if (!runner)
    return runner.takeError();
  Backend backend;
  llvm::StringRef folder = source.options.compiledFolder;
  if (folder.empty()) {
    auto scratch = ScratchFolder::create();
    if (!scratch)
      return scratch.takeError();
    folder = backend.scratch.emplace(std::move(*scratch)).path();
    if (llvm::Error error = emitFolder(source, target, lowered, folder))
      return error;
  }
  source.announce(target.name(), "building");
  auto loaded = (*runner)->loadWithWaveform(folder, source.options.waveformFile,
                                            source.module.get().getContext(), deadline);
  if (llvm::Error error =
          loaded ? withRunTimeSizes(std::move(*loaded), folder).moveInto(backend.executable)
                 : loaded.takeError())
    return error;
  return backend;
}

} // namespace lockstep
