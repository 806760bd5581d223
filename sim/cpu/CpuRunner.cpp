#include "sim/cpu/CpuRunner.h"

#include "semantics/ir/CToolchain.h"
#include "sim/Driver.h"
#include "sim/cpu/HostFeatures.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <cstring>

namespace lockstep::cpu {

using llvm::StringRef;

static llvm::Error explainFailure(const CommandResult &result, const Manifest &manifest) {
  StringRef output = StringRef(result.output).trim();
  // qemu adds a line of its own to the program's message.
  StringRef message = output.substr(0, output.find("qemu: uncaught")).trim();
  if (result.exitCode == -SIGABRT && manifest.details.getBoolean("has_assertions") == true)
    return makeProblem(ProblemKind::Assertion, "assertion failed: " + message);
  if (result.exitCode > 0)
    return makeProblem(
        ProblemKind::Crash,
        llvm::formatv("the compiled program exited with {0}: {1}", result.exitCode, output));
  return makeProblem(
      ProblemKind::Crash,
      llvm::formatv("the compiled program crashed: {0}{1}", strsignal(-result.exitCode),
                    result.exitCode == -SIGILL ? "; it may have been compiled for a newer processor"
                                               : ""));
}

namespace {

struct Tools {
  std::string compiler;
  std::string emulator; ///< Empty where the code runs natively.
};

class CpuExecutable : public Executable {
public:
  CpuExecutable(Driver driver, std::string emulator)
      : driver(std::move(driver)), emulator(std::move(emulator)) {}

  llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> inputs, int repeat,
                                const Deadline &deadline) override {
    std::vector<std::string> command{driver.path()};
    if (!emulator.empty())
      command.insert(command.begin(), {emulator, "-cpu", "max"});
    auto result = driver.run(command, inputs, repeat, deadline, [&](const CommandResult &failed) {
      if (failed.exitCode == -SIGILL)
        if (llvm::Error error = explainIllegalInstruction(driver.manifest, !emulator.empty()))
          return error;
      return explainFailure(failed, driver.manifest);
    });
    if (result)
      result->mode = emulator.empty() ? RunMode::Native : RunMode::Emulated;
    return result;
  }

private:
  Driver driver;
  std::string emulator;
};

class CpuRunner : public Runner {
public:
  CpuRunner(StringRef path, llvm::Triple::ArchType architecture)
      : path(path), architecture(architecture) {}

  StringRef name() const override { return path; }

  llvm::Error checkAvailable() const override { return findTools().takeError(); }

  llvm::Expected<std::unique_ptr<Executable>> load(StringRef folder, mlir::MLIRContext *context,
                                                   const Deadline &deadline) const override {
    auto tools = findTools();
    if (!tools)
      return tools.takeError();
    auto opened = Driver::open(folder, context);
    if (!opened)
      return opened.takeError();
    const Manifest &manifest = opened->manifest;
    std::optional<StringRef> driver = manifest.details.getString("driver");
    std::optional<StringRef> object = manifest.details.getString("object");
    if (manifest.target != path || !driver || !object)
      return makeProblem(ProblemKind::BadInput, "this folder was not compiled for " + path, folder);
    if (tools->emulator.empty())
      if (llvm::Error error = checkHostFeatures(manifest))
        return error;

    // The leading "./" keeps a file's name from being read as an option.
    std::vector<std::string> link = {tools->compiler, ("./" + *driver).str(),
                                     ("./" + *object).str(), "-o", opened->path()};
    // qemu then needs none of the other architecture's libraries.
    if (!tools->emulator.empty())
      link.emplace_back("-static");
    if (llvm::Error error = linkFolder(link, folder, manifest, opened->scratch.path(), deadline))
      return error;
    return std::make_unique<CpuExecutable>(std::move(*opened), tools->emulator);
  }

private:
  llvm::Expected<Tools> findTools() const {
    auto compiler = findCCompiler(architecture);
    if (!compiler)
      return compiler.takeError();
    if (isHostArchitecture(architecture))
      return Tools{.compiler = *compiler};
    std::string prefix = llvm::Triple::getArchTypeName(architecture).str();
    auto emulator = findProgram({"qemu-" + prefix, "qemu-" + prefix + "-static"}, "qemu-user");
    if (!emulator)
      return emulator.takeError();
    return Tools{.compiler = *compiler, .emulator = *emulator};
  }

  StringRef path;
  llvm::Triple::ArchType architecture;
};

} // namespace

const Runner &x86Runner() {
  static const CpuRunner runner("x86", llvm::Triple::x86_64);
  return runner;
}

const Runner &aarch64Runner() {
  static const CpuRunner runner("aarch64", llvm::Triple::aarch64);
  return runner;
}

const Runner &armv7Runner() {
  static const CpuRunner runner("armv7", llvm::Triple::arm);
  return runner;
}

} // namespace lockstep::cpu
