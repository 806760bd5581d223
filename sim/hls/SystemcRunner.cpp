#include "sim/hls/SystemcRunner.h"

#include "semantics/ir/Process.h"
#include "sim/hardware/BenchRun.h"
#include "sim/hardware/BuildCache.h"
#include "sim/hardware/Sequence.h"

#include "llvm/Support/FileSystem.h"

#include <thread>

namespace lockstep {

using llvm::StringRef;

namespace {

struct Tools {
  std::string make, compiler;

  static llvm::Expected<Tools> find() {
    Tools tools;
    if (llvm::Error error = findProgram({"make"}, "make").moveInto(tools.make))
      return error;
    if (llvm::Error error = findProgram({"g++"}, "g++").moveInto(tools.compiler))
      return error;
    return tools;
  }
};

/// The compiler says where its headers are, so a SystemC outside /usr is found through CPATH.
llvm::Error checkSystemc(const Tools &tools) {
  auto found = runCommand(
      {{tools.compiler, "-x", "c++", "-E", "-include", "sysc/kernel/sc_cmnhdr.h", "/dev/null"}});
  if (!found)
    return found.takeError();
  if (found->exitCode != 0)
    return makeProblem(
        ProblemKind::Unavailable,
        "g++ finds no SystemC headers; install them with 'apt-get install libsystemc-dev'");
  return llvm::Error::success();
}

llvm::Error checkPresent(const BenchFolder &bench) {
  const llvm::json::Array *sources = bench.manifest.details.getArray("sources");
  if (!sources)
    return makeProblem(ProblemKind::BadInput,
                       "needs 'sources' and a 'bench', as 'compile --target hls' writes them",
                       joinPath(bench.folder, "manifest.json"));
  std::vector<std::string> files{"bench/Makefile"};
  for (const llvm::json::Value &source : *sources)
    files.push_back(source.getAsString().value_or("").str());
  for (const ManifestBuffer &weight : bench.manifest.weights)
    files.push_back("bench/" + weight.name + ".hex");
  for (const std::string &file : files)
    if (std::string path = joinPath(bench.folder, file); !llvm::sys::fs::is_regular_file(path))
      return makeProblem(ProblemKind::BadInput,
                         "the simulation needs this file, and it is missing; compile again", path);
  return llvm::Error::success();
}

llvm::Error make(const BenchFolder &bench, const Tools &tools, llvm::ArrayRef<std::string> goal,
                 const Deadline &deadline) {
  std::vector<std::string> arguments{
      tools.make, "--file=bench/Makefile",
      "--silent", "--jobs=" + std::to_string(std::thread::hardware_concurrency()),
      "CXX=g++",  "CXXFLAGS=-O1"};
  llvm::append_range(arguments, goal);
  auto built = runCommand({arguments, bench.scratch.path().str(), deadline});
  if (!built)
    return built.takeError();
  if (built->exitCode != 0)
    return makeProblem(ProblemKind::Crash,
                       "g++ could not build the simulation: " + firstComplaint(built->output));
  return llvm::Error::success();
}

/// The model's library is the same for all designs, and takes longer to build than most kernels.
llvm::Error build(const BenchFolder &bench, const Deadline &deadline) {
  auto tools = Tools::find();
  if (llvm::Error error = tools ? checkPresent(bench) : tools.takeError())
    return error;
  auto part = [&](StringRef name) { return joinPath(bench.folder, name); };
  auto makefile = readFile(part("bench/Makefile"));
  auto manifest = makefile ? readFile(part("manifest.json")) : makefile.takeError();
  if (!manifest)
    return manifest.takeError();
  const std::string library = "objects/model.a";
  BuildRecipe ofLibrary{{tools->compiler},
                        {library, (*makefile)->getBuffer().str()},
                        {part("bench/include"), part("bench/runtime")}};
  BuildRecipe ofSimulator{
      {tools->compiler}, {(*manifest)->getBuffer().str()}, {part("kernels"), part("bench")}};
  return buildOnce(ofSimulator, bench.simulator(), [&]() -> llvm::Error {
    if (llvm::Error error = buildOnce(ofLibrary, joinPath(bench.scratch.path(), library),
                                      [&] { return make(bench, *tools, library, deadline); }))
      return error;
    return make(bench, *tools, {"--old-file=" + library, "objects/simulate"}, deadline);
  });
}

class SystemcRunner : public Runner {
public:
  StringRef name() const override { return "hls"; }

  llvm::Error checkAvailable() const override {
    auto tools = Tools::find();
    return tools ? checkSystemc(*tools) : tools.takeError();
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
    auto bench = BenchFolder::open(folder, {"kernels", "bench", "manifest.json"});
    if (llvm::Error error = bench ? build(*bench, deadline) : bench.takeError())
      return error;
    // The model stops a task that runs past its schedule, and an edited pragma may take any time.
    bench->cycleLimit = int64_t{1} << 56;
    return loadBench(std::move(*bench), {waveform.str()}, context, deadline);
  }
};

} // namespace

const Runner &systemcRunner() {
  static const SystemcRunner runner;
  return runner;
}

} // namespace lockstep
