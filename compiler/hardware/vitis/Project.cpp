#include "compiler/hardware/vitis/Project.h"

#include "compiler/hardware/verilog/Buses.h"
#include "compiler/hardware/verilog/Modules.h"
#include "compiler/hardware/vitis/Parts.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"

#include "llvm/Support/Path.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

namespace json = llvm::json;
using namespace vitis;

/// Why Vitis cannot link the design, and the remedy. Empty if it can.
static std::string obstacleIn(const System &system) {
  for (const std::unique_ptr<Design> &design : system.designs)
    for (const Channel *port : portsOf(*design)) {
      if (port->port.kind == PortKind::OnChip)
        return "Vitis links only AXI ports and this design has RAM ports; compile it with "
               "--memory external";
      if (dataBits(*port) > 8 * PortTraits::widestBeatBytes)
        return "a stream is wider than the 1024 bits that an AXI master can feed; lower the "
               "board's memory.word_bits";
    }
  return "";
}

namespace {

class ProjectWriter {
public:
  ProjectWriter(const System &system, const Board &board, Manifest &manifest, StringRef folder)
      : system(system), board(board), manifest(manifest), folder(folder),
        binaries(Binary::plan(system, board, manifest)) {}

  llvm::Error write() {
    if (llvm::Error error = packWeights())
      return error;
    for (const json::Value &step : *manifest.details.getArray("steps"))
      if (llvm::Error error = addStep(*step.getAsObject()))
        return error;
    for (const Binary &binary : binaries)
      addBinary(binary);
    copyFrom("xrt/host", "xrt");
    copyFrom("xrt/stand_in", "xrt/stand_in");
    copyFrom("xrt/make", "vitis");
    if (manifest.target == "rtl")
      copyFrom("xrt/rtl_kernel", "vitis");
    files["xrt/main.cc"] = hostProgram(manifest, board, steps);
    files["Makefile"] = makefile();
    describe();
    for (const auto &[path, contents] : files)
      if (llvm::Error error = writeFile(joinPath(folder, path), contents))
        return error;
    return llvm::Error::success();
  }

private:
  /// Gives the offset in the file of weights.
  int64_t pack(StringRef bytes) {
    std::string &weights = files[weightsFile.str()];
    size_t offset = llvm::alignTo(weights.size(), 64);
    weights.resize(offset);
    weights += bytes;
    return static_cast<int64_t>(offset);
  }

  llvm::Error packWeights() {
    for (auto [table, weight] : llvm::zip_equal(system.weights, manifest.weights)) {
      std::optional<Tensor> contents = contentsOf(table);
      if (!contents)
        return makeProblem(ProblemKind::Unsupported, "the host needs this constant's data", table);
      weight.offset = pack(llvm::toStringRef(contents->bytes()));
    }
    return llvm::Error::success();
  }

  llvm::Error addStep(const json::Object &step) {
    if (std::optional<int64_t> kernel = step.getInteger("kernel")) {
      steps.emplace_back(&binaries[*kernel]);
      return llvm::Error::success();
    }
    HostCall call{step.getString("host")->str(), step.getString("function")->str()};
    for (StringRef side : {"inputs", "outputs"})
      for (const json::Value &tensor : *step.getArray(side))
        call.tensors.push_back(tensor.getAsString()->str());
    std::string path = joinPath(folder, call.folder);
    auto code = Manifest::read(path);
    if (!code)
      return code.takeError();
    call.workspaceBytes = code->workspace.front().bytes;
    if (std::optional<StringRef> name = code->details.getString("weights_file")) {
      auto file = mapFile(joinPath(path, *name));
      if (!file)
        return file.takeError();
      StringRef bytes = (*file)->getBuffer();
      call.weights = {.name = "weights_" + call.function,
                      .shape = {std::ssize(bytes)},
                      .dtype = "i8",
                      .offset = pack(bytes)};
    }
    hostObjects.push_back(call.folder + "/program.o");
    hostArchitecture = code->details.getString("triple")->split('-').first.str();
    steps.emplace_back(std::move(call));
    return llvm::Error::success();
  }

  void addBinary(const Binary &binary) {
    files["vitis/" + binary.kernel + ".cfg"] = connectivityFile(binary, board);
    files["xrt/stand_in/" + binary.kernel + ".cfg"] = simulationFile(binary, board);
    for (const Argument &stream : binary.streams())
      files["vitis/" + stream.mover + ".cpp"] = moverSource(stream);
    if (manifest.target == "rtl") {
      files["vitis/" + binary.kernel + ".v"] = kernelWrapper(binary);
      files["vitis/" + binary.kernel + ".xml"] = kernelDescription(binary);
    }
  }

  void copyFrom(StringRef source, StringRef target) {
    for (const HardwareFile &file : hardwareFiles(source))
      files[joinPath(target, llvm::sys::path::filename(file.path))] = file.text;
  }

  std::string makefile() const {
    std::string kernels;
    std::string movers;
    std::string links;
    for (const Binary &binary : binaries) {
      kernels += " " + binary.kernel;
      for (const Argument &stream : binary.streams()) {
        movers += " " + stream.mover;
        links += text("$(OUT)/{0}: $(WORK)/{1}.xo\n", binary.file(), stream.mover);
      }
    }
    return text(R"(# Generated by Lockstep: builds '{0}' for board '{1}'.
# vitis/rules.mk lists the targets.
PLATFORM ?= {2}
CLOCK_HZ := {3}
HOST_ARCH ?= {4}
KERNELS :={5}
MOVERS :={6}
HOST_STEPS := {7}
WEIGHTS := {8}

include vitis/rules.mk
{9})",
                plainText(manifest.entry), plainText(board.name), board.vitis.platform,
                board.clockMhz * 1'000'000,
                hostArchitecture.empty() ? "$(shell uname -m)" : hostArchitecture, kernels, movers,
                llvm::join(hostObjects, " "), hasWeights() ? weightsFile : "", links);
  }

  bool hasWeights() const { return files.contains(weightsFile.str()); }

  void describe() {
    json::Array listed;
    for (const Binary &binary : binaries) {
      json::Array movers;
      for (const Argument &stream : binary.streams())
        movers.push_back(stream.mover);
      listed.push_back(json::Object{{"kernel", binary.kernel},
                                    {"connectivity", "vitis/" + binary.kernel + ".cfg"},
                                    {"movers", std::move(movers)},
                                    {"timeout_ms", binary.timeoutMs}});
    }
    json::Object fields{{"binaries", std::move(listed)}};
    if (!board.vitis.platform.empty())
      fields["platform"] = board.vitis.platform;
    manifest.details["vitis"] = std::move(fields);
    if (hasWeights())
      manifest.details["weights_file"] = weightsFile;
  }

  const System &system;
  const Board &board;
  Manifest &manifest;
  StringRef folder;
  std::vector<Binary> binaries;
  std::vector<ProgramStep> steps;
  std::vector<std::string> hostObjects;
  std::string hostArchitecture = board.vitis.host == "x86" ? "x86_64" : board.vitis.host;
  FileTexts files;
};

} // namespace

llvm::Error writeVitisProject(const System &system, const Board &board, Manifest &manifest,
                              StringRef folder) {
  std::string obstacle = obstacleIn(system);
  if (obstacle.empty())
    return ProjectWriter(system, board, manifest, folder).write();
  manifest.details["vitis"] = json::Object{{"unavailable", obstacle}};
  return writeFile(joinPath(folder, "Makefile"),
                   text("# Generated by Lockstep.\n$(error {0})\n", obstacle));
}

} // namespace lockstep::hardware
