#include "compiler/hardware/verilog/Description.h"

#include "compiler/hardware/Levels.h"
#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/host/HostCode.h"
#include "compiler/hardware/verilog/Buses.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/HardwareFiles.h"
#include "semantics/ir/dataflow/Schedule.h"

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

/// About how often a simulator runs an operator's code: once a cycle for each of its lanes.
static int64_t evaluations(const Design &design) {
  int64_t cycles = 0;
  int64_t operators = 1;
  int64_t lanes = 1;
  for (const Task &task : design.tasks) {
    PipelineOp pipeline = task.pipeline;
    cycles = std::max(cycles, pipeline.getIterationCount() *
                                  static_cast<int64_t>(pipeline.getInterval().value_or(1)));
    for (Operation &op : *pipeline.getBody())
      // The ops of an instruction's meaning stand for its module's.
      op.walk([&](Operation *inner) {
        if (isLaneOperator(inner)) {
          ++operators;
          lanes += laneCount(inner->getResult(0).getType());
        }
      });
  }
  return cycles * llvm::divideNearest(lanes, operators);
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
      if (auto dealt = port->getAttrOfType<IntegerAttr>(portChannelAttribute))
        fields["channel"] = dealt.getValue().getLimitedValue(board.memory.channels - 1);
      if (auto input = dyn_cast<BlockArgument>(port.getMemory());
          input && channels && input.getArgNumber() < channels.size())
        fields["channel"] = channels[input.getArgNumber()];
    }
    ports.push_back(std::move(fields));
  }
  return ports;
}

static json::Object describeKernels(const System &system, const Board &board) {
  json::Array kernels;
  int64_t limit = 0;
  int64_t work = 0;
  for (const std::unique_ptr<Design> &design : system.designs) {
    kernels.push_back(json::Object{{"top", design->topModule()},
                                   {"axi_top", design->axiModule()},
                                   {"ports", describePorts(*design, board)}});
    limit += cycleLimit(*design) + 1;
    work += evaluations(*design);
  }
  json::Object fields = *kernels.front().getAsObject();
  fields["board"] = board.name;
  fields["clock_mhz"] = board.clockMhz;
  fields["kernels"] = std::move(kernels);
  fields["bench"] = json::Object{{"cycle_limit", limit}, {"evaluations", work}};
  return fields;
}

/// Writes the weights' files, and lists the weights and the workspace.
static llvm::Error addMemories(const System &system, int64_t alignment, StringRef folder,
                               Manifest &manifest) {
  for (memref::GetGlobalOp table : system.weights) {
    std::optional<Tensor> contents = contentsOf(table);
    if (!contents)
      return makeProblem(ProblemKind::Unsupported, "hardware needs this constant's data", table);
    std::string name = "weight_" + std::to_string(manifest.weights.size());
    manifest.weights.push_back(ManifestBuffer::of(name, table.getType(), alignment));
    if (llvm::Error error =
            writeFile(joinPath(folder, hexFileOf(name)), asHexLines(contents->bytes())))
      return error;
  }
  for (ShapedType type : system.workspace)
    manifest.workspace.push_back(
        ManifestBuffer::of("workspace_" + Twine(manifest.workspace.size()), type, alignment));
  return llvm::Error::success();
}

static llvm::Expected<json::Array> writeSteps(const System &system, const Board &board,
                                              const CompileOptions &options, StringRef folder) {
  json::Array steps;
  size_t kernels = 0;
  auto addKernelsUpTo = [&](size_t end) {
    for (; kernels < end; ++kernels)
      steps.push_back(json::Object{{"kernel", kernels}});
  };
  for (auto [number, step] : llvm::enumerate(system.hostSteps)) {
    addKernelsUpTo(step.kernelsBefore);
    std::string part = "host/" + std::to_string(number);
    auto symbol = writeHostCode(step.function, board, options, joinPath(folder, part));
    if (!symbol)
      return symbol.takeError();
    steps.push_back(json::Object{
        {"host", part}, {"function", *symbol}, {"inputs", step.inputs}, {"outputs", step.outputs}});
  }
  addKernelsUpTo(system.designs.size());
  return steps;
}

llvm::Expected<Manifest> describeSystem(StringRef target, FunctionOpInterface entry,
                                        const System &system, const Board &board,
                                        const CompileOptions &options, StringRef folder) {
  auto signature = signatureOf(entry);
  if (!signature)
    return signature.takeError();
  int64_t alignment = board.memory.wordBits / 8;
  Manifest manifest = Manifest::of(target, entry.getName(), *signature, alignment);
  if (llvm::Error error = addMemories(system, alignment, folder, manifest))
    return error;
  auto steps = writeSteps(system, board, options, folder);
  if (!steps)
    return steps.takeError();
  manifest.details = describeKernels(system, board);
  manifest.details["steps"] = std::move(*steps);
  return manifest;
}

} // namespace lockstep::hardware
