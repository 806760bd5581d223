#include "sim/rtl/VerilatorRunner.h"

#include "semantics/ir/Process.h"
#include "sim/hardware/BenchRun.h"
#include "sim/hardware/BuildCache.h"
#include "sim/hardware/Sequence.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <thread>

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;

namespace {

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

bool isLongRun(const BenchFolder &bench) {
  return bench.manifest.details.getObject("bench")
             ->getInteger("evaluations")
             .value_or(bench.cycleLimit) >= 100'000;
}

std::string makeFlags(const BenchFolder &bench) {
  // With ccache, Verilator's own library is compiled once for all designs.
  std::string flags = llvm::sys::findProgramByName("ccache") ? "OBJCACHE=ccache" : "OBJCACHE=";
  // Optimizing a design takes longer than a short run of it does. Without that, most of the time
  // goes to its header, which one file reads only once.
  flags += isLongRun(bench) ? " OPT_FAST=-O1" : " OPT_FAST=-O0 VM_PARALLEL_BUILDS=0";
  // It compiles Verilator's long functions several times faster than g++ does.
  if (llvm::sys::findProgramByName("clang++-22"))
    flags += " CXX=clang++-22";
  // Verilator's make refuses a CURDIR with a space in it, though every path here is relative.
  return flags + " OPT_GLOBAL=-O1 CURDIR=.";
}

llvm::Error build(const BenchFolder &bench, bool writesWaveform, const Deadline &deadline) {
  auto verilator = findProgram({"verilator"}, "verilator");
  if (!verilator)
    return verilator.takeError();
  BuildRecipe recipe{.folders = {joinPath(bench.folder, "rtl"), joinPath(bench.folder, "bench")}};
  for (StringRef tool : {"verilator", "verilator_bin", "clang++-22", "g++"})
    if (auto path = llvm::sys::findProgramByName(tool))
      recipe.tools.push_back(*path);
  // Long loops over lanes stay loops. Unrolled, floating cells give five times the C++.
  constexpr llvm::StringLiteral flags =
      "--cc --exe --build --top-module lockstep_bench --Mdir objects -o simulate -Wno-fatal "
      "-Wno-lint -Wno-style --unroll-stmts 1000 --x-initial unique -MAKEFLAGS";
  for (StringRef flag : llvm::split(flags, ' '))
    recipe.arguments.push_back(flag.str());
  recipe.arguments.push_back(makeFlags(bench));
  if (isLongRun(bench) && !writesWaveform)
    recipe.arguments.emplace_back("-DLOCKSTEP_SKIP_STALLS");
  if (writesWaveform)
    recipe.arguments.insert(recipe.arguments.end(), {"--trace-fst", "--trace-max-width", "8192"});

  const json::Object &details = bench.manifest.details;
  const json::Array *benchSources = details.getObject("bench")->getArray("sources");
  if (!addSources(details.getArray("sources"), recipe.arguments) ||
      !addSources(benchSources, recipe.arguments))
    return makeProblem(ProblemKind::BadInput,
                       "needs 'sources' and a 'bench', as 'compile --target rtl' writes them",
                       joinPath(bench.folder, "manifest.json"));
  if (llvm::Error error = checkPresent(
          bench.folder, {details.getArray("sources"), details.getArray("roms"), benchSources}))
    return error;
  return buildOnce(recipe, bench.simulator(), [&]() -> llvm::Error {
    std::vector<std::string> arguments{*verilator, "-j",
                                       std::to_string(std::thread::hardware_concurrency())};
    llvm::append_range(arguments, recipe.arguments);
    auto built = runCommand({arguments, bench.scratch.path().str(), deadline});
    if (!built)
      return built.takeError();
    if (built->exitCode != 0)
      return makeProblem(ProblemKind::Crash,
                         "Verilator could not build the design: " + firstComplaint(built->output));
    return llvm::Error::success();
  });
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
    return loadWithWaveform(folder, "", context, deadline);
  }

  llvm::Expected<std::unique_ptr<Executable>>
  loadWithWaveform(StringRef folder, StringRef waveform, mlir::MLIRContext *context,
                   const Deadline &deadline) const override {
    if (hasParts(folder))
      return loadSequence(*this, folder, waveform, context, deadline);
    auto bench = BenchFolder::open(folder, {"rtl", "bench"});
    if (llvm::Error error = bench ? build(*bench, !waveform.empty(), deadline) : bench.takeError())
      return error;
    // Registers start at random, so a design that leans on their first values shows it.
    auto randomStart = [](int run) -> std::vector<std::string> {
      return {"+verilator+rand+reset+2", "+verilator+seed+" + std::to_string(run)};
    };
    return loadBench(std::move(*bench), {waveform.str(), randomStart}, context, deadline);
  }
};

} // namespace

const Runner &verilatorRunner() {
  static const VerilatorRunner runner;
  return runner;
}

} // namespace lockstep
