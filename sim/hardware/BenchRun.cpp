#include "sim/hardware/BenchRun.h"

#include "semantics/ir/HardwareFiles.h"
#include "semantics/ir/Process.h"
#include "sim/hardware/Steps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace lockstep {

using llvm::StringRef;

static llvm::SmallVector<StringRef> linesAfter(StringRef output, StringRef prefix) {
  llvm::SmallVector<StringRef> found;
  for (StringRef line : llvm::split(output, '\n'))
    if (line.consume_front(prefix))
      found.push_back(line);
  return found;
}

std::string firstComplaint(StringRef output) {
  for (StringRef line : llvm::split(output, '\n'))
    if (line.contains_insensitive("error") || line.contains("***"))
      return line.str();
  return output.trim().take_back(400).str();
}

/// False unless there is a line of two digits for each of `bytes`, and no more.
static bool decodeHexLines(StringRef lines, llvm::MutableArrayRef<uint8_t> bytes) {
  bool isWhole = lines.size() == 3 * bytes.size();
  for (auto [position, byte] : llvm::enumerate(bytes))
    isWhole =
        isWhole && llvm::tryGetHexFromNibbles(lines[3 * position], lines[3 * position + 1], byte);
  return isWhole;
}

static llvm::Expected<Tensor> readHexLines(StringRef path, mlir::RankedTensorType type) {
  auto file = readFile(path);
  if (!file)
    return makeProblem(ProblemKind::Crash, llvm::toString(file.takeError()));
  Tensor tensor(type);
  if (!decodeHexLines((*file)->getBuffer(), tensor.mutableBytes()))
    return makeProblem(ProblemKind::Crash, "the test bench did not write a whole tensor");
  tensor.clearUnusedBits();
  return tensor;
}

/// The cycle count that the bench printed, or why there is none.
static llvm::Expected<int64_t> readOutcome(const CommandResult &result) {
  if (auto faults = linesAfter(result.output, "fault: "); !faults.empty())
    return makeProblem(ProblemKind::Crash, "in the simulation, " + faults.front());
  if (auto stuck = linesAfter(result.output, "deadlock: "); !stuck.empty())
    return makeProblem(ProblemKind::Deadlock,
                       "deadlock after " + stuck.front() +
                           " cycles: " + llvm::join(linesAfter(result.output, "wait: "), "; ") +
                           "; 'lockstep estimate' gives the depths that would cure it");
  if (auto limit = linesAfter(result.output, "limit: "); !limit.empty())
    return makeProblem(ProblemKind::Crash, "the design was still running after " + limit.front() +
                                               " cycles, which its schedule cannot take");
  auto done = linesAfter(result.output, "done: ");
  int64_t cycles = 0;
  if (result.exitCode != 0 || done.empty() || done.front().getAsInteger(10, cycles))
    return makeProblem(ProblemKind::Crash,
                       "the simulation failed: " + firstComplaint(result.output));
  return cycles;
}

/// The bench has its own copy of the weights, and a board gets the packed one. Where they are
/// equal, `scratch` gets each as a raw file.
static llvm::Error unpackWeights(StringRef folder, const Manifest &manifest, StringRef scratch) {
  std::optional<StringRef> name = manifest.details.getString("weights_file");
  if (!name)
    return llvm::Error::success();
  std::string path = joinPath(folder, *name);
  auto packed = mapFile(path);
  if (!packed)
    return packed.takeError();
  for (const ManifestBuffer &weight : manifest.weights) {
    std::string copy = "bench/" + weight.name + ".hex";
    auto file = mapFile(joinPath(folder, copy));
    if (!file)
      return file.takeError();
    StringRef bytes = (*packed)->getBuffer().substr(weight.offset.value_or(0), weight.bytes);
    std::vector<uint8_t> copied(bytes.size());
    if (std::ssize(bytes) != weight.bytes || !decodeHexLines((*file)->getBuffer(), copied) ||
        llvm::toStringRef(copied) != bytes)
      return makeProblem(ProblemKind::BadInput,
                         "differs from '" + copy +
                             "', which the simulation reads; change both, or compile again",
                         path);
    if (llvm::Error error =
            writeFile(joinPath(scratch, llvm::sys::path::filename(weight.name) + ".bin"), bytes))
      return error;
  }
  return llvm::Error::success();
}

llvm::Expected<BenchFolder> BenchFolder::open(StringRef folder, llvm::ArrayRef<StringRef> parts) {
  auto manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  const llvm::json::Object *bench = manifest->details.getObject("bench");
  std::optional<int64_t> limit = bench ? bench->getInteger("cycle_limit") : std::nullopt;
  if (!limit)
    return makeProblem(ProblemKind::BadInput,
                       "needs 'sources' and a 'bench', as 'compile --target " + manifest->target +
                           "' writes them",
                       joinPath(folder, "manifest.json"));
  auto scratch = ScratchFolder::create();
  if (llvm::Error error =
          scratch ? unpackWeights(folder, *manifest, scratch->path()) : scratch.takeError())
    return error;
  for (StringRef part : parts) {
    llvm::SmallString<128> target(joinPath(folder, part));
    std::error_code code = llvm::sys::fs::make_absolute(target);
    code = code ? code : llvm::sys::fs::create_link(target, joinPath(scratch->path(), part));
    if (code)
      return makeProblem(ProblemKind::BadInput, "cannot link to this folder: " + code.message(),
                         target);
  }
  return BenchFolder{folder.str(), std::move(*scratch), std::move(*manifest), *limit};
}

namespace {

class Simulation : public Executable {
public:
  Simulation(BenchFolder bench, BenchOptions options, std::vector<BenchStep> steps,
             mlir::MLIRContext *context)
      : bench(std::move(bench)), options(std::move(options)), steps(std::move(steps)),
        context(context) {}

  llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> inputs, int repeat,
                                const Deadline &deadline) override {
    for (auto [buffer, input] : llvm::zip(bench.manifest.inputs, inputs))
      if (llvm::Error error =
              readsRaw() ? writeFile(fileOf(buffer, ".bin"), llvm::toStringRef(input.bytes()))
                         : save(buffer, input))
        return error;

    RunResult result{.mode = RunMode::Simulated, .seconds = HUGE_VAL};
    result.hostOps = llvm::count_if(steps, [](const BenchStep &step) { return bool(step.host); });
    for (int round = 0; round < std::max(1, repeat); ++round) {
      auto start = std::chrono::steady_clock::now();
      auto cycles = result.hostOps == 0 ? simulate(std::nullopt, deadline) : runSteps(deadline);
      options.waveform.clear();
      if (!cycles)
        return cycles.takeError();
      std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      result.seconds = std::min(result.seconds, taken.count());
      result.cycles = *cycles;
    }
    if (llvm::Error error = loadAll(bench.manifest.outputs).moveInto(result.outputs))
      return error;
    return result;
  }

private:
  std::string fileOf(const ManifestBuffer &buffer, StringRef extension = ".hex") const {
    return joinPath(bench.scratch.path(), llvm::sys::path::filename(buffer.name) + extension);
  }

  /// Text takes far longer to load than a large weight does to stream. The host's steps read text.
  bool readsRaw() const {
    return bench.manifest.details.getObject("bench")->getBoolean("reads_raw").value_or(false) &&
           llvm::none_of(steps, [](const BenchStep &step) { return bool(step.host); });
  }

  llvm::Error save(const ManifestBuffer &buffer, const Tensor &tensor) const {
    return writeFile(fileOf(buffer), asHexLines(tensor.bytes()));
  }

  llvm::Expected<std::vector<Tensor>> loadAll(llvm::ArrayRef<ManifestBuffer> buffers) const {
    std::vector<Tensor> tensors;
    for (const ManifestBuffer &buffer : buffers) {
      auto type = buffer.type(context);
      auto tensor = type ? readHexLines(fileOf(buffer), *type) : type.takeError();
      if (!tensor)
        return tensor.takeError();
      tensors.push_back(std::move(*tensor));
    }
    return tensors;
  }

  /// A kernel that is simulated alone has its number in the file's name.
  llvm::Error keepWaveform(StringRef written, std::optional<int64_t> kernel) const {
    StringRef wanted = options.waveform;
    StringRef extension = llvm::sys::path::extension(wanted);
    std::string path = wanted.str();
    if (kernel && *kernel > 0)
      path = (wanted.drop_back(extension.size()) + "_" + llvm::Twine(*kernel) + extension).str();
    return copyFile(joinPath(bench.scratch.path(), written), path);
  }

  /// Of one kernel, or of all.
  llvm::Expected<int64_t> simulate(std::optional<int64_t> kernel, const Deadline &deadline) {
    constexpr llvm::StringLiteral waveform = "waveform";
    std::vector<std::string> arguments{bench.simulator(),
                                       "+limit=" + std::to_string(bench.cycleLimit)};
    if (readsRaw())
      arguments.emplace_back("+raw");
    if (kernel)
      arguments.push_back("+kernel=" + std::to_string(*kernel));
    if (!options.waveform.empty())
      arguments.push_back("+waveform=" + waveform.str());
    if (options.arguments)
      llvm::append_range(arguments, options.arguments(++runs));
    auto finished = runCommand({arguments, bench.scratch.path().str(), deadline});
    if (!finished)
      return finished.takeError();
    // A run that deadlocks is the one that people most want to look at.
    if (!options.waveform.empty() &&
        llvm::sys::fs::exists(joinPath(bench.scratch.path(), waveform)))
      if (llvm::Error error = keepWaveform(waveform, kernel))
        return error;
    auto cycles = readOutcome(*finished);
    if (cycles && !options.waveform.empty() &&
        llvm::sys::fs::remove(joinPath(bench.scratch.path(), waveform),
                              /*IgnoreNonExisting=*/false))
      return makeProblem(ProblemKind::BadInput,
                         "this folder's bench writes no waveform; compile again", bench.folder);
    return cycles;
  }

  llvm::Error runOnHost(const BenchStep &step, const Deadline &deadline) const {
    auto inputs = loadAll(step.inputs);
    auto result = inputs ? step.host->run(*inputs, /*repeat=*/1, deadline) : inputs.takeError();
    if (!result && hasPassed(deadline)) {
      llvm::consumeError(result.takeError());
      return makeProblem(ProblemKind::Limit, "a loop on the host passed the time limit "
                                             "(--timeout); 'lockstep estimate' lists those loops");
    }
    if (!result)
      return result.takeError();
    for (auto [buffer, tensor] : llvm::zip(step.outputs, result->outputs))
      if (llvm::Error error = save(buffer, tensor))
        return error;
    return llvm::Error::success();
  }

  /// As when the bench runs them all, one cycle counts between each two kernels.
  llvm::Expected<int64_t> runSteps(const Deadline &deadline) {
    int64_t total = -1;
    for (const BenchStep &step : steps) {
      if (step.host) {
        if (llvm::Error error = runOnHost(step, deadline))
          return error;
        continue;
      }
      auto cycles = simulate(step.kernel, deadline);
      if (!cycles)
        return cycles.takeError();
      total += *cycles + 1;
    }
    return total;
  }

  BenchFolder bench;
  BenchOptions options;
  std::vector<BenchStep> steps;
  mlir::MLIRContext *context;
  int runs = 0;
};

} // namespace

llvm::Expected<std::unique_ptr<Executable>> loadBench(BenchFolder bench, BenchOptions options,
                                                      mlir::MLIRContext *context,
                                                      const Deadline &deadline) {
  auto steps = loadSteps(bench.folder, bench.manifest, context, deadline);
  if (!steps)
    return steps.takeError();
  return std::make_unique<Simulation>(std::move(bench), std::move(options), std::move(*steps),
                                      context);
}

} // namespace lockstep
