#include "compiler/hardware/verilog/Folder.h"

#include "compiler/hardware/Levels.h"
#include "compiler/hardware/verilog/Buses.h"
#include "compiler/hardware/verilog/Modules.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "llvm/Support/Path.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

namespace json = llvm::json;

/// No run is longer than one in which the tasks take turns and each waits out every port.
static int64_t cycleLimit(const Design &design) {
  int64_t limit = 0;
  for (const Task &task : design.tasks) {
    PipelineOp pipeline = task.pipeline;
    int64_t wait = 0;
    for (auto [channel, producer] : task.ends)
      if (auto port = channel->value.getDefiningOp<PortOp>())
        wait += static_cast<int64_t>(producer != 0 ? port.getInterval() : port.getLatency());
    limit += pipeline.getIterationCount() *
                 (static_cast<int64_t>(pipeline.getInterval().value_or(1)) + wait) +
             lastCycle(pipeline) + 1;
  }
  return limit;
}

static json::Array describePorts(const Design &design, const Board &board) {
  auto channels = design.kernel->getAttrOfType<DenseI64ArrayAttr>(channelsAttribute);
  SmallVector<const Channel *> all = portsOf(design);
  json::Array ports;
  int64_t masters = 0;
  for (const Channel &channel : llvm::make_pointee_range(all)) {
    auto port = channel.value.getDefiningOp<PortOp>();
    Bus bus = Bus::of(channel);
    json::Object fields{{"name", channel.name},
                        {"tensor", channel.tensor},
                        {"access", channel.writes ? "write" : "read"},
                        {"elements", port.getType().getTokenType().getNumElements()},
                        {"protocol", bus.protocol},
                        {"prefix", bus.prefix},
                        {"data_bits", dataBits(channel)}};
    if (channel.port.kind == PortKind::OnChip)
      fields["tile"] = json::Array(channel.port.tile);
    if (channel.port.kind == PortKind::External) {
      fields["burst_beats"] = channel.port.burst * channel.port.beats();
      fields["base_register"] = baseRegister(masters);
      fields["base_alignment"] = PortTraits::pageBytes;
      fields["channel"] = masters++ % board.memory.channels;
      if (auto input = dyn_cast<BlockArgument>(port.getMemory());
          input && channels && input.getArgNumber() < channels.size())
        fields["channel"] = channels[input.getArgNumber()];
    }
    ports.push_back(std::move(fields));
  }
  return ports;
}

static json::Object describe(const System &system, const Board &board, const FileTexts &files) {
  json::Array sources;
  json::Array benchSources;
  json::Array roms;
  for (const auto &[path, contents] : files)
    if (StringRef(path).ends_with(".hex"))
      roms.push_back(path);
    else
      (StringRef(path).starts_with("rtl/") ? sources : benchSources).push_back(path);
  json::Array kernels;
  int64_t limit = 0;
  for (const std::unique_ptr<Design> &design : system.designs) {
    kernels.push_back(json::Object{{"top", design->topModule()},
                                   {"axi_top", design->axiModule()},
                                   {"ports", describePorts(*design, board)}});
    limit += cycleLimit(*design) + 1;
  }
  const Design &first = *system.designs.front();
  return json::Object{{"board", board.name},
                      {"clock_mhz", board.clockMhz},
                      {"top", first.topModule()},
                      {"axi_top", first.axiModule()},
                      {"sources", std::move(sources)},
                      {"roms", std::move(roms)},
                      {"ports", describePorts(first, board)},
                      {"kernels", std::move(kernels)},
                      {"bench", json::Object{{"top", benchModule},
                                             {"sources", std::move(benchSources)},
                                             {"cycle_limit", limit}}}};
}

/// Adds the weights' files, and lists the weights and the workspace.
static llvm::Error addMemories(const System &system, int64_t alignment, FileTexts &files,
                               Manifest &manifest) {
  for (memref::GetGlobalOp table : system.weights) {
    std::optional<Tensor> contents = contentsOf(table);
    if (!contents)
      return makeProblem(ProblemKind::Unsupported, "SystemVerilog needs this constant's data",
                         table);
    std::string name = "weight_" + std::to_string(manifest.weights.size());
    manifest.weights.push_back(ManifestBuffer::of(name, table.getType(), alignment));
    files[hexFileOf(name)] = asHexLines(contents->bytes());
  }
  for (memref::AllocOp memory : system.workspace)
    manifest.workspace.push_back(ManifestBuffer::of("workspace_" + Twine(manifest.workspace.size()),
                                                    memory.getType(), alignment));
  return llvm::Error::success();
}

llvm::Error writeVerilogFolder(FunctionOpInterface entry, const Board &board, StringRef folder) {
  auto signature = signatureOf(entry);
  if (!signature)
    return signature.takeError();
  auto system = System::of(entry);
  if (!system)
    return system.takeError();

  FileTexts files;
  int64_t alignment = board.memory.wordBits / 8;
  Manifest manifest = Manifest::of("rtl", entry.getName(), *signature, alignment);
  if (llvm::Error error = addMemories(*system, alignment, files, manifest))
    return error;
  for (const std::unique_ptr<Design> &design : system->designs) {
    for (const Task &task : design->tasks)
      if (llvm::Error error = addTaskModule(*design, task, files))
        return error;
    files["rtl/" + design->topModule() + ".sv"] = topModule(*design, board);
    files["rtl/" + design->axiModule() + ".sv"] = axiModule(*design);
  }
  files[("bench/" + benchModule + ".sv").str()] = testBench(*system);
  for (const HardwareFile &cell : hardwareFiles("cells"))
    files["rtl/" + llvm::sys::path::filename(cell.path).str()] = cell.text;
  for (const HardwareFile &model : hardwareFiles("bench"))
    files[model.path.str()] = model.text;
  for (const auto &[path, contents] : files)
    if (llvm::Error error = writeFile(joinPath(folder, path), contents))
      return error;

  manifest.details = describe(*system, board, files);
  return manifest.write(folder);
}

} // namespace lockstep::hardware
