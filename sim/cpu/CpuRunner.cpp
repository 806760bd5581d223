#include "sim/cpu/CpuRunner.h"

#include "semantics/ir/CToolchain.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Process.h"
#include "sim/cpu/HostFeatures.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <cstring>
#include <filesystem>

namespace lockstep::cpu {

using llvm::StringRef;

static constexpr llvm::StringLiteral driverName = "driver";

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
  CpuExecutable(ScratchFolder scratch, std::string emulator, Manifest manifest,
                mlir::MLIRContext *context)
      : scratch(std::move(scratch)), emulator(std::move(emulator)), manifest(std::move(manifest)),
        context(context) {}

  void useWeights(StringRef path) { weightsPath = std::filesystem::absolute(path.str()); }

  llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> inputs, int repeat,
                                const Deadline &deadline) override {
    Command command{.folder = scratch.path().str(), .deadline = deadline};
    if (!emulator.empty())
      command.arguments = {emulator, "-cpu", "max"};
    command.arguments.push_back(joinPath(scratch.path(), driverName));
    command.arguments.push_back(std::to_string(std::max(repeat, 1)));
    for (auto [position, input] : llvm::enumerate(inputs)) {
      command.arguments.push_back(filePath("input_", position));
      if (llvm::Error error = writeFile(command.arguments.back(), llvm::toStringRef(input.bytes())))
        return error;
    }
    for (size_t position = 0; position < manifest.outputs.size(); ++position)
      command.arguments.push_back(filePath("output_", position));
    if (!weightsPath.empty())
      command.arguments.push_back(weightsPath);

    auto finished = runCommand(command);
    if (!finished)
      return finished.takeError();
    if (finished->exitCode == -SIGILL)
      if (llvm::Error error = explainIllegalInstruction(manifest, !emulator.empty()))
        return error;
    if (finished->exitCode != 0)
      return explainFailure(*finished, manifest);

    RunResult result{.mode = emulator.empty() ? RunMode::Native : RunMode::Emulated};
    StringRef printed = StringRef(finished->output).trim();
    if (printed.substr(printed.rfind('\n') + 1).getAsDouble(result.seconds))
      return makeProblem(ProblemKind::Crash, "the compiled program ended without giving its time");
    for (size_t position = 0; position < manifest.outputs.size(); ++position) {
      auto output = readOutput(position);
      if (!output)
        return output.takeError();
      result.outputs.push_back(std::move(*output));
    }
    return result;
  }

private:
  std::string filePath(StringRef stem, size_t position) const {
    return joinPath(scratch.path(), stem + llvm::Twine(position));
  }

  llvm::Expected<Tensor> readOutput(size_t position) const {
    auto type = manifest.outputs[position].type(context);
    if (!type)
      return type.takeError();
    auto file = readFile(filePath("output_", position));
    if (!file)
      return file.takeError();
    Tensor output(*type);
    if ((*file)->getBufferSize() != output.bytes().size())
      return makeProblem(ProblemKind::Crash,
                         llvm::formatv("output {0} has {1} bytes, and the manifest gives it {2}",
                                       position, (*file)->getBufferSize(), output.bytes().size()));
    llvm::copy((*file)->getBuffer(), output.mutableBytes().begin());
    output.clearUnusedBits();
    return output;
  }

  ScratchFolder scratch;
  std::string emulator;
  std::string weightsPath;
  Manifest manifest;
  mlir::MLIRContext *context;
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
    auto manifest = Manifest::read(folder);
    if (!manifest)
      return manifest.takeError();
    std::optional<StringRef> driver = manifest->details.getString("driver");
    std::optional<StringRef> object = manifest->details.getString("object");
    if (manifest->target != path || !driver || !object)
      return makeProblem(ProblemKind::BadInput, "this folder was not compiled for " + path, folder);
    if (tools->emulator.empty())
      if (llvm::Error error = checkHostFeatures(*manifest))
        return error;
    auto scratch = ScratchFolder::create();
    if (!scratch)
      return scratch.takeError();

    // The leading "./" keeps a file's name from being read as an option.
    std::vector<std::string> link = {tools->compiler, ("./" + *driver).str(),
                                     ("./" + *object).str(), "-o",
                                     joinPath(scratch->path(), driverName)};
    // qemu then needs none of the other architecture's libraries.
    if (!tools->emulator.empty())
      link.emplace_back("-static");
    if (llvm::Error error = linkFolder(link, folder, *manifest, scratch->path(), deadline))
      return error;
    std::string weights = manifest->details.getString("weights_file").value_or("").str();
    auto executable = std::make_unique<CpuExecutable>(std::move(*scratch), tools->emulator,
                                                      std::move(*manifest), context);
    if (!weights.empty())
      executable->useWeights(joinPath(folder, weights));
    return executable;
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
