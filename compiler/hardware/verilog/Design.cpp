#include "compiler/hardware/verilog/Design.h"

#include "compiler/hardware/verilog/Datapath.h"
#include "compiler/hardware/weights/Weights.h"
#include "semantics/ir/Weights.h"
#include "semantics/ir/dataflow/Memories.h"
#include "semantics/ir/dataflow/Schedule.h"
#include "semantics/ir/dataflow/Timing.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

SmallVector<Pin> Channel::pins(bool producer) const {
  if (auto stream = dyn_cast<StreamType>(value.getType())) {
    int64_t bits = tokenBits(stream.getTokenType());
    if (producer)
      return {{"room", false}, {"push", true}, {"in", true, bits}};
    return {{"ready", false}, {"pop", true}, {"out", false, bits}};
  }
  if (auto port = dyn_cast<PortType>(value.getType())) {
    VectorType token = port.getTokenType();
    SmallVector<Pin> all{{producer ? "room" : "ready", false},
                         {producer ? "request" : "take", true}};
    if (producer)
      all.push_back({"address", true, 32});
    if (producer == writes)
      all.push_back(
          {"data", writes, token.getNumElements() * 8 * elementBytes(token.getElementType())});
    return all;
  }
  int64_t wordBits = computeProduct(banking.word) * elementBits(getElementTypeOrSelf(value));
  auto offsetBits = static_cast<int64_t>(32 * banking.word.size());
  if (producer) {
    SmallVector<Pin> all{{"room", false},
                         {"filled", true},
                         {"write", true},
                         {"write_at", true, offsetBits},
                         {"in", true, wordBits * computeProduct(banking.writeTile)}};
    if (value.getDefiningOp<BufferOp>().getSlide())
      all.push_back({"slide", true});
    return all;
  }
  return {{"ready", false},
          {"drained", true},
          {"read", true},
          {"read_at", true, offsetBits},
          {"out", false, wordBits * computeProduct(banking.readTile)}};
}

static llvm::Error refuse(const Twine &reason, Operation *op) {
  return makeProblem(ProblemKind::Unsupported, "hardware needs " + reason, op);
}

static llvm::Error describeBuffer(BufferOp buffer, Channel &channel) {
  std::array<SmallVector<MemoryAccess, 1>, 2> accesses;
  std::array<int, 2> acquires{};
  std::array<int, 2> releases{};
  for (Operation *user : buffer->getUsers()) {
    auto use = ChannelAccess::of(user).value_or(ChannelAccess());
    if (auto access = MemoryAccess::of(user))
      accesses[use.producer ? 1 : 0].push_back(*access);
    else if (use.kind == ChannelAccess::Kind::Touch)
      return refuse("a plain load or vector transfer here", user);
    else
      ++(use.kind == ChannelAccess::Kind::Acquire ? acquires : releases)[use.producer ? 1 : 0];
  }
  if (accesses[0].size() != 1 || accesses[1].size() != 1 || acquires != std::array{1, 1} ||
      releases != acquires)
    return refuse("one acquire, one access and one release at each end of a buffer", buffer);
  channel.banking =
      Banking::of(accesses[1][0], accesses[0][0], buffer.getSlide().value_or(ArrayRef<int64_t>()));
  return llvm::Error::success();
}

/// The cells have latencies of their own, which a port that was written by hand may not allow for.
static llvm::Error describePort(PortOp port, Channel &channel) {
  const PortTraits &traits = channel.port = PortTraits::of(port);
  auto latency = static_cast<int64_t>(port.getLatency());
  auto interval = static_cast<int64_t>(port.getInterval());
  if (traits.kind != PortKind::External) {
    if (latency != traits.cellLatency() || interval != 1)
      return refuse("latency " + Twine(traits.cellLatency()) + " and interval 1 here", port);
    return llvm::Error::success();
  }
  if (latency <= traits.cellLatency() || interval < traits.beats())
    return refuse("a latency over " + Twine(traits.cellLatency()) + " and an interval of " +
                      Twine(traits.beats()) + " or more here",
                  port);
  if (!llvm::isPowerOf2_64(traits.tokenBytes) ||
      traits.burst * traits.tokenBytes > PortTraits::pageBytes)
    return refuse("bursts of a power of two of bytes, up to " + Twine(PortTraits::pageBytes), port);
  return llvm::Error::success();
}

static llvm::Error describeChannel(Operation *op, Channel &channel) {
  if (auto buffer = dyn_cast<BufferOp>(op))
    return describeBuffer(buffer, channel);
  if (!llvm::hasNItems(op->getUsers(), 2))
    return refuse("an op at each end of this channel", op);
  channel.writes = llvm::any_of(op->getUsers(), llvm::IsaPred<WriteRequestOp>);
  if (auto port = dyn_cast<PortOp>(op))
    return describePort(port, channel);
  if (auto stream = dyn_cast<StreamOp>(op); stream && stream.getType().getDepth() == 0)
    return refuse("a depth for this FIFO; run 'lockstep-size-fifos' first", op);
  return llvm::Error::success();
}

static llvm::Error describeKernel(Design &design, UniqueNames &channelNames) {
  if (!isScheduled(design.kernel) || design.kernel.getOps<TaskOp>().empty())
    return refuse("a kernel of scheduled tasks", design.kernel);
  for (Operation &op : *design.kernel.getBody()) {
    if (!isa<StreamOp, BufferOp, PortOp>(op))
      continue;
    Channel &channel = design.channels[op.getResult(0)];
    channel.value = op.getResult(0);
    channel.name = channelNames.take(channelName(channel.value));
    if (llvm::Error error = describeChannel(&op, channel))
      return error;
  }
  UniqueNames taskNames;
  for (auto op : design.kernel.getOps<TaskOp>()) {
    Task &task = design.tasks.emplace_back(Task{taskNames.take(op.getName()), pipelineOf(op)});
    for (Operation &step : *task.pipeline.getBody())
      if (auto access = ChannelAccess::of(&step))
        task.ends.insert({&design.channel(access->channel), access->producer ? 1 : 0});
  }
  return llvm::Error::success();
}

namespace {

/// Gives ports and host steps the names of their tensors. One of them writes a tensor, and later
/// kernels and host steps may read it.
class TensorNames {
public:
  TensorNames(FunctionOpInterface entry, System &system) : entry(entry), system(system) {}

  llvm::Error assign() {
    for (BlockArgument argument : entry.getArguments()) {
      names[argument] = "input_" + std::to_string(argument.getArgNumber());
      writers[argument] = nullptr;
    }
    SmallVector<Value> results =
        llvm::map_to_vector(entry.front().getTerminator()->getOperands(), rootMemory);
    for (auto [number, result] : llvm::enumerate(results))
      if (!names.try_emplace(result, "output_" + std::to_string(number)).second)
        return refuse("one port that writes each result", entry);
    size_t kernels = 0;
    for (Operation &op : entry.getFunctionBody().getOps()) {
      if (!isa<KernelOp>(op) && !hostCallee(&op))
        continue;
      if (llvm::Error error =
              isa<KernelOp>(op) ? addKernel(*system.designs[kernels++]) : addHostStep(&op, kernels))
        return error;
    }
    if (!llvm::all_of(results, [&](Value result) { return writers.lookup(result); }))
      return refuse("one port that writes each result", entry);
    return llvm::Error::success();
  }

private:
  /// Empty for memory that is none of the manifest's.
  std::string nameOf(Value memory) {
    std::string &name = names[memory];
    Operation *source = memory.getDefiningOp();
    if (!name.empty())
      return name;
    if (auto table = dyn_cast_if_present<memref::GetGlobalOp>(source)) {
      name = "weight_" + std::to_string(system.weights.size());
      system.weights.push_back(table);
      writers[memory] = nullptr;
    } else if (isa_and_present<memref::AllocOp>(source) || hostCallee(source)) {
      name = "workspace_" + std::to_string(system.workspace.size());
      system.workspace.push_back(cast<ShapedType>(memory.getType()));
    }
    return name;
  }

  llvm::Error addKernel(Design &design) {
    for (auto port : design.kernel.getOps<PortOp>()) {
      Value memory = rootMemory(port.getMemory());
      Channel &channel = design.channels[port];
      channel.tensor = nameOf(memory);
      auto [writer, isFirst] = writers.try_emplace(memory, design.kernel);
      if (channel.tensor.empty() || channel.writes != isFirst ||
          (!isFirst && writer->second == design.kernel))
        return refuse("a port that writes new memory, or reads an argument, a constant or what an "
                      "earlier kernel wrote",
                      port);
    }
    return llvm::Error::success();
  }

  llvm::Error addHostStep(Operation *call, size_t kernelsBefore) {
    HostStep step{hostCallee(call), kernelsBefore};
    auto isWhole = [](Value tensor) {
      auto type = dyn_cast<RankedTensorType>(tensor.getType());
      auto root = dyn_cast<ShapedType>(rootMemory(tensor).getType());
      return type && root && type.hasStaticShape() && type.getShape() == root.getShape();
    };
    for (Value operand : call->getOperands()) {
      Value memory = rootMemory(operand);
      if (!isWhole(operand) || !writers.contains(memory) ||
          memory.getDefiningOp<memref::GetGlobalOp>())
        return refuse("the host to take arguments, and tensors that have been written", call);
      step.inputs.push_back(nameOf(memory));
    }
    for (Value result : call->getResults()) {
      if (!isWhole(result))
        return refuse("the host to give static tensors", call);
      step.outputs.push_back(nameOf(result));
      writers[result] = call;
    }
    system.hostSteps.push_back(std::move(step));
    return llvm::Error::success();
  }

  FunctionOpInterface entry;
  System &system;
  DenseMap<Value, std::string> names;
  DenseMap<Value, Operation *> writers; ///< Null for what is there from the start.
};

} // namespace

llvm::Expected<System> System::of(FunctionOpInterface entry) {
  System system;
  for (Operation &op : entry.getFunctionBody().getOps()) {
    if (auto kernel = dyn_cast<KernelOp>(op))
      system.designs.push_back(std::make_unique<Design>(Design{.kernel = kernel}));
    else if (needsCycle(&op) && !isAlias(&op) && !isa<memref::AllocOp>(op) && !hostCallee(&op))
      return refuse("kernels, and between them only calls of host functions", &op);
  }
  if (system.designs.empty())
    return refuse("a kernel of scheduled tasks", entry);
  // The bench has the wires of all kernels' ports side by side.
  UniqueNames channelNames;
  for (auto [number, design] : llvm::enumerate(system.designs)) {
    // XRT has 64 bytes for the names of a kernel and its compute unit.
    constexpr size_t longest = 44;
    design->name = StringRef(UniqueNames().take(entry.getName())).take_front(longest).rtrim('_');
    if (system.designs.size() > 1)
      design->name += "_" + std::to_string(number);
    if (llvm::Error error = describeKernel(*design, channelNames))
      return error;
  }
  if (llvm::Error error = TensorNames(entry, system).assign())
    return error;
  return system;
}

std::optional<Tensor> contentsOf(memref::GetGlobalOp table) {
  auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(table, table.getNameAttr());
  return contentsOf(
      global ? global.getConstantInitValue() : nullptr,
      RankedTensorType::get(table.getType().getShape(), table.getType().getElementType()));
}

std::string hexFileOf(StringRef tensor) {
  return ((tensor.starts_with("weight_") ? "bench/" : "") + tensor + ".hex").str();
}

} // namespace lockstep::hardware
