#include "sim/rtl/VerilatorRunner.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <thread>

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;

static llvm::SmallVector<StringRef> linesAfter(StringRef output, StringRef prefix) {
  llvm::SmallVector<StringRef> found;
  for (StringRef line : llvm::split(output, '\n'))
    if (line.consume_front(prefix))
      found.push_back(line);
  return found;
}

/// The line of a tool's output that most likely says what went wrong.
static std::string firstComplaint(StringRef output) {
  for (StringRef line : llvm::split(output, '\n'))
    if (line.contains_insensitive("error") || line.contains("***"))
      return line.str();
  return output.trim().take_back(400).str();
}

static llvm::Expected<Tensor> readHexLines(StringRef path, mlir::RankedTensorType type) {
  auto file = readFile(path);
  if (!file)
    return makeProblem(ProblemKind::Crash, llvm::toString(file.takeError()));
  StringRef lines = (*file)->getBuffer();
  Tensor tensor(type);
  bool isWhole = lines.size() == 3 * tensor.bytes().size();
  for (auto [position, byte] : llvm::enumerate(tensor.mutableBytes()))
    isWhole =
        isWhole && llvm::tryGetHexFromNibbles(lines[3 * position], lines[3 * position + 1], byte);
  if (!isWhole)
    return makeProblem(ProblemKind::Crash, "the test bench did not write a whole output");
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

namespace {

class Simulation : public Executable {
public:
  Simulation(ScratchFolder scratch, Manifest manifest, int64_t cycleLimit,
             mlir::MLIRContext *context)
      : scratch(std::move(scratch)), manifest(std::move(manifest)), cycleLimit(cycleLimit),
        context(context) {}

  llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> inputs, int repeat,
                                const Deadline &deadline) override {
    for (auto [position, input] : llvm::enumerate(inputs))
      if (llvm::Error error = writeFile(hexFile("input_", position), asHexLines(input.bytes())))
        return error;

    RunResult result{.mode = RunMode::Simulated, .seconds = HUGE_VAL};
    for (int round = 0; round < std::max(1, repeat); ++round) {
      auto start = std::chrono::steady_clock::now();
      // Registers start at random, so a design that leans on their first values shows it.
      auto finished = runCommand(
          {{joinPath(scratch.path(), "objects/simulate"), "+limit=" + std::to_string(cycleLimit),
            "+verilator+rand+reset+2", "+verilator+seed+" + std::to_string(++runs)},
           scratch.path().str(),
           deadline});
      if (!finished)
        return finished.takeError();
      std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      result.seconds = std::min(result.seconds, taken.count());
      auto cycles = readOutcome(*finished);
      if (!cycles)
        return cycles.takeError();
      result.cycles = *cycles;
    }

    for (auto [position, buffer] : llvm::enumerate(manifest.outputs)) {
      auto type = buffer.type(context);
      if (!type)
        return type.takeError();
      auto output = readHexLines(hexFile("output_", position), *type);
      if (!output)
        return output.takeError();
      result.outputs.push_back(std::move(*output));
    }
    return result;
  }

private:
  std::string hexFile(StringRef prefix, size_t position) const {
    return joinPath(scratch.path(), prefix + llvm::Twine(position) + ".hex");
  }

  ScratchFolder scratch;
  Manifest manifest;
  int64_t cycleLimit;
  mlir::MLIRContext *context;
  int runs = 0;
};

/// Adds the manifest's sources. They end up in a Makefile, so only plain names are taken.
bool addSources(const json::Array *sources, std::vector<std::string> &arguments) {
  auto isPlain = [](char c) { return llvm::isAlnum(c) || StringRef("_./").contains(c); };
  return sources && llvm::all_of(*sources, [&](const json::Value &source) {
           StringRef path = source.getAsString().value_or("");
           // Verilator's make runs one folder further down.
           arguments.push_back((path.ends_with(".sv") ? "" : "../") + path.str());
           return (path.starts_with("rtl/") || path.starts_with("bench/")) &&
                  llvm::all_of(path, isPlain);
         });
}

/// Verilator would run on without a ROM's contents, and the design would get the blame.
llvm::Error checkPresent(StringRef folder, std::initializer_list<const json::Array *> lists) {
  for (const json::Array *files : llvm::make_filter_range(lists, std::identity()))
    for (const json::Value &file : *files)
      if (std::string path = joinPath(folder, file.getAsString().value_or(""));
          !llvm::sys::fs::is_regular_file(path))
        return makeProblem(ProblemKind::BadInput,
                           "the manifest lists this file, and it is missing; compile again", path);
  return llvm::Error::success();
}

std::string makeFlags(int64_t cycleLimit) {
  // With ccache, Verilator's own library is compiled once for all designs.
  std::string flags = llvm::sys::findProgramByName("ccache") ? "OBJCACHE=ccache" : "OBJCACHE=";
  // Optimizing a design takes longer than a short run of it does. Without that, most of the time
  // goes to its header, which one file reads only once.
  flags += cycleLimit < 200'000 ? " OPT_FAST=-O0 VM_PARALLEL_BUILDS=0" : " OPT_FAST=-O1";
  // It compiles Verilator's long functions several times faster than g++ does.
  if (llvm::sys::findProgramByName("clang++-22"))
    flags += " CXX=clang++-22";
  return flags + " OPT_GLOBAL=-O1";
}

class VerilatorRunner : public Runner {
public:
  StringRef name() const override { return "rtl"; }

  llvm::Error checkAvailable() const override {
    for (StringRef tool : {"verilator", "make", "g++"})
      if (auto path = findProgram(tool, tool); !path)
        return path.takeError();
    return llvm::Error::success();
  }

  llvm::Expected<std::unique_ptr<Executable>> load(StringRef folder, mlir::MLIRContext *context,
                                                   const Deadline &deadline) const override {
    auto verilator = findProgram({"verilator"}, "verilator");
    if (!verilator)
      return verilator.takeError();
    auto manifest = Manifest::read(folder);
    if (!manifest)
      return manifest.takeError();
    auto scratch = ScratchFolder::create();
    if (!scratch)
      return scratch.takeError();
    // Links keep the user's path, whatever it holds, out of Verilator's Makefile.
    for (StringRef part : {"rtl", "bench"}) {
      llvm::SmallString<128> target(joinPath(folder, part));
      std::error_code code = llvm::sys::fs::make_absolute(target);
      code = code ? code : llvm::sys::fs::create_link(target, joinPath(scratch->path(), part));
      if (code)
        return makeProblem(ProblemKind::BadInput, "cannot link to this folder: " + code.message(),
                           target);
    }

    const json::Object *bench = manifest->details.getObject("bench");
    std::optional<int64_t> limit = bench ? bench->getInteger("cycle_limit") : std::nullopt;
    // Long loops over lanes stay loops. Unrolled, floating cells give five times the C++.
    std::vector<std::string> arguments{*verilator,
                                       "--cc",
                                       "--exe",
                                       "--build",
                                       "-j",
                                       std::to_string(std::thread::hardware_concurrency()),
                                       "--top-module",
                                       "lockstep_bench",
                                       "--Mdir",
                                       "objects",
                                       "-o",
                                       "simulate",
                                       "-Wno-fatal",
                                       "-Wno-lint",
                                       "-Wno-style",
                                       "--unroll-stmts",
                                       "1000",
                                       "--x-initial",
                                       "unique",
                                       "-MAKEFLAGS",
                                       makeFlags(limit.value_or(0))};
    if (!limit || !addSources(manifest->details.getArray("sources"), arguments) ||
        !addSources(bench->getArray("sources"), arguments))
      return makeProblem(ProblemKind::BadInput,
                         "needs 'sources' and a 'bench', as 'compile --target rtl' writes them",
                         joinPath(folder, "manifest.json"));
    if (llvm::Error error =
            checkPresent(folder, {manifest->details.getArray("sources"),
                                  manifest->details.getArray("roms"), bench->getArray("sources")}))
      return error;
    auto built = runCommand({arguments, scratch->path().str(), deadline});
    if (!built)
      return built.takeError();
    if (built->exitCode != 0)
      return makeProblem(ProblemKind::Crash,
                         "Verilator could not build the design: " + firstComplaint(built->output));
    return std::make_unique<Simulation>(std::move(*scratch), std::move(*manifest), *limit, context);
  }
};

} // namespace

const Runner &verilatorRunner() {
  static const VerilatorRunner runner;
  return runner;
}

} // namespace lockstep
