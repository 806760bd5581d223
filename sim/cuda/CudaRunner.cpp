#include "sim/cuda/CudaRunner.h"

#include "semantics/ir/CudaToolkit.h"
#include "sim/Driver.h"
#include "sim/cuda/HostObject.h"
#include "sim/hardware/BuildCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"

#include <cstring>
#include <filesystem>

namespace lockstep::cuda {

using llvm::StringRef;

static constexpr llvm::StringLiteral sourceRoute = "CUDA C++";
static constexpr llvm::StringLiteral llvmRoute = "LLVM";

static llvm::Error explainFailure(const CommandResult &result) {
  StringRef output = StringRef(result.output).trim();
  for (StringRef opening : {"assertion failed: ", "Assertion `"})
    if (size_t at = output.find(opening); at != StringRef::npos)
      return makeProblem(ProblemKind::Assertion,
                         "assertion failed: " +
                             output.drop_front(at + opening.size()).split('\n').first);
  if (result.exitCode < 0)
    return makeProblem(ProblemKind::Crash,
                       llvm::Twine("the compiled program crashed: ") + strsignal(-result.exitCode));
  return makeProblem(ProblemKind::Crash, "the compiled program failed: " + output);
}

namespace {

/// The folder's `main`, and the ways to call it.
struct CudaExecutable : Executable {
  struct Route {
    StringRef name;
    std::vector<std::string> options;
  };

  explicit CudaExecutable(Driver driver) : driver(std::move(driver)) {}

  llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> inputs, int repeat,
                                const Deadline &deadline) override {
    std::optional<RunResult> first;
    for (const Route &route : routes) {
      std::vector<std::string> command{driver.path()};
      llvm::append_range(command, route.options);
      auto result = driver.run(command, inputs, first ? 1 : repeat, deadline, explainFailure);
      if (!result)
        return result;
      if (first)
        first->otherRoutes.push_back({route.name.str(), std::move(result->outputs)});
      else
        first = std::move(*result);
    }
    first->mode = mode;
    first->route = routes.size() > 1 ? routes.front().name : "";
    first->remark = remark;
    return std::move(*first);
  }

  Driver driver;
  RunMode mode = RunMode::Emulated;
  std::vector<Route> routes; ///< The first gives the outputs and the time.
  std::string remark;
};

class Builder {
public:
  Builder(StringRef folder, CudaExecutable &executable, const Deadline &deadline)
      : folder(std::filesystem::absolute(folder.str())), executable(executable),
        details(executable.driver.manifest.details), deadline(deadline) {}

  llvm::Error buildForDevice(const std::string &compiler) {
    std::string arch = "-arch=" + details.getString("arch").value_or("").str();
    std::vector<std::string> command{compiler, "-O3",     "--fmad=false", "-std=c++17",
                                     arch,     "main.cu", "program.cu",   "kernels.cu"};
    if (details.get("linked_ptx")) {
      command.insert(command.end(), {"-rdc=true", inScratch("linked.o")});
      if (llvm::Error error =
              build({compiler, "-dc", "--fmad=false", arch, "linked.ptx"}, command.back()))
        return error;
    }
    executable.mode = RunMode::Device;
    addRoutes(joinPath(folder, isReplaced("object") ? "kernels.cubin" : "kernels.ptx"));
    return build(command, executable.driver.path());
  }

  llvm::Error buildForHost(const std::string &compiler) {
    // One translation unit reads the standard headers once.
    std::vector<std::string> command{compiler,
                                     "-std=c++17",
                                     "-O1",
                                     "-march=native",
                                     "-w",
                                     "-U_FORTIFY_SOURCE",
                                     "-ffp-contract=off",
                                     "-fno-strict-aliasing",
                                     "-rdynamic",
                                     "-Iemulation",
                                     "-include",
                                     "kernels.cu",
                                     "-include",
                                     "program.cu",
                                     "-xc++",
                                     "main.cu",
                                     "-xnone",
                                     "-ldl"};
    if (details.get("linked_llvm_ir")) {
      command.push_back(inScratch("linked.o"));
      if (llvm::Error error =
              compileForHost(joinPath(folder, "linked.ll"), command.back(), deadline))
        return error;
    }
    if (isReplaced("assembly") || isReplaced("object"))
      executable.remark =
          "what a hook made of the PTX or the cubin is unchecked, since only a GPU runs it";
    else if (isPtxEdited())
      executable.remark = "the edits to kernels.ptx are unchecked, since only a GPU runs it";
    executable.routes = {{sourceRoute}};
    if (llvm::Error error =
            details.get("llvm_ir") ? addLlvmRoute(compiler) : llvm::Error::success())
      return error;
    auto run = [&] { return build(command, executable.driver.path()); };
    if (details.get("linked_llvm_ir"))
      return run();
    BuildRecipe recipe{{compiler}, command, {folder}};
    recipe.arguments.push_back(llvm::sys::getHostCPUName().str());
    return buildOnce(recipe, executable.driver.path(), run);
  }

private:
  std::string inScratch(StringRef name) const {
    return joinPath(executable.driver.scratch.path(), name);
  }

  bool isReplaced(StringRef stage) const {
    const llvm::json::Array *stages = details.getArray("replaced_stages");
    return stages && llvm::is_contained(*stages, llvm::json::Value(stage));
  }

  bool isPtxEdited() const {
    auto ptx = llvm::expectedToOptional(readFile(joinPath(folder, "kernels.ptx")));
    return !ptx ||
           details.getString("ptx_hash") != llvm::utohexstr(llvm::xxh3_64bits((*ptx)->getBuffer()));
  }

  /// The route that the user has changed comes first.
  void addRoutes(const std::string &library) {
    executable.routes = {{sourceRoute}, {llvmRoute, {"--ptx", library}}};
    if (llvm::any_of(std::array{"llvm", "optimized", "assembly", "object"},
                     [&](StringRef stage) { return isReplaced(stage); }))
      std::swap(executable.routes[0], executable.routes[1]);
  }

  llvm::Error addLlvmRoute(const std::string &compiler) {
    std::string object = inScratch("kernels.o");
    if (llvm::Error error = compileForHost(joinPath(folder, "kernels.ll"), object, deadline)) {
      Problem problem = takeProblem(std::move(error));
      if (problem.kind != ProblemKind::Unavailable)
        return llvm::make_error<Problem>(problem);
      executable.remark = "the LLVM route is unchecked: " + problem.message;
      return llvm::Error::success();
    }
    addRoutes(inScratch("kernels.so"));
    return build({compiler, "-shared", object}, inScratch("kernels.so"));
  }

  llvm::Error build(std::vector<std::string> command, const std::string &output) const {
    constexpr size_t shown = 2000;
    command.insert(command.end(), {"-o", output});
    auto result = runCommand({command, folder, deadline});
    if (!result || result->exitCode == 0)
      return result.takeError();
    return makeProblem(ProblemKind::Crash, "the CUDA C++ does not build: " +
                                               StringRef(result->output).trim().take_front(shown));
  }

  std::string folder;
  CudaExecutable &executable;
  const llvm::json::Object &details;
  Deadline deadline;
};

struct Tools {
  std::string compiler;
  bool hasDevice = false;
};

} // namespace

static bool seesGpu() {
  auto lister = llvm::expectedToOptional(findProgram({"nvidia-smi"}, ""));
  auto listed =
      lister ? llvm::expectedToOptional(runCommand({{*lister, "-L"}, "", secondsFromNow(30)}))
             : std::nullopt;
  return listed && listed->exitCode == 0 && StringRef(listed->output).contains("GPU 0");
}

static llvm::Expected<Tools> findTools() {
  const char *given = std::getenv("LOCKSTEP_CUDA");
  StringRef wish = given ? given : "";
  if (!wish.empty() && wish != "device" && wish != "emulated")
    return makeProblem(ProblemKind::BadInput,
                       "LOCKSTEP_CUDA must be 'device' or 'emulated', and is '" + wish + "'");
  if (wish != "emulated" && seesGpu()) {
    auto compiler = findCudaTool("nvcc");
    if (compiler)
      return Tools{*compiler, true};
    if (wish == "device")
      return compiler.takeError();
    llvm::consumeError(compiler.takeError());
  } else if (wish == "device") {
    return makeProblem(ProblemKind::Unavailable,
                       "nvidia-smi lists no GPU; install NVIDIA's driver, or unset LOCKSTEP_CUDA");
  }
  auto compiler = findProgram({"c++", "g++", "clang++"}, "g++");
  if (!compiler)
    return compiler.takeError();
  return Tools{*compiler};
}

namespace {

class CudaRunner : public Runner {
public:
  StringRef name() const override { return "cuda"; }

  llvm::Error checkAvailable() const override { return findTools().takeError(); }

  llvm::Expected<std::unique_ptr<Executable>> load(StringRef folder, mlir::MLIRContext *context,
                                                   const Deadline &deadline) const override {
    auto tools = findTools();
    auto driver = tools ? Driver::open(folder, context) : tools.takeError();
    if (!driver)
      return driver.takeError();
    if (driver->manifest.target != name())
      return makeProblem(ProblemKind::BadInput, "this folder was not compiled for cuda", folder);
    auto executable = std::make_unique<CudaExecutable>(std::move(*driver));
    Builder builder(folder, *executable, deadline);
    if (llvm::Error error = tools->hasDevice ? builder.buildForDevice(tools->compiler)
                                             : builder.buildForHost(tools->compiler))
      return error;
    return executable;
  }
};

} // namespace

bool runsOnDevice() {
  auto tools = llvm::expectedToOptional(findTools());
  return tools && tools->hasDevice;
}

const Runner &cudaRunner() {
  static const CudaRunner runner;
  return runner;
}

} // namespace lockstep::cuda
