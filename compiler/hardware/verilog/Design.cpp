#include "compiler/hardware/verilog/Design.h"

#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Schedule.h"
#include "semantics/ir/dataflow/TileOrder.h"
#include "semantics/ir/dataflow/Timing.h"

#include <numeric>

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

std::optional<MemoryAccess> MemoryAccess::of(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return MemoryAccess{load.getMemRef(), load.getIndices(),
                        SmallVector<int64_t>(load.getIndices().size(), 1)};
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  if (!transfer || transfer.getMask() || !transfer.getPermutationMap().isMinorIdentity() ||
      transfer.hasOutOfBoundsDim())
    return std::nullopt;
  MemoryAccess access{transfer.getBase(), transfer.getIndices(),
                      SmallVector<int64_t>(transfer.getLeadingShapedRank(), 1)};
  llvm::append_range(access.tile, transfer.getVectorType().getShape());
  return access;
}

/// A number that always divides the offset. Zero if the offset is zero.
static int64_t alignmentOf(Value offset) {
  if (std::optional<int64_t> constant = getConstantIntValue(offset))
    return *constant;
  auto apply = offset.getDefiningOp<affine::AffineApplyOp>();
  return apply ? apply.getMap().getResult(0).getLargestKnownDivisor() : 1;
}

Banking Banking::of(const MemoryAccess &write, const MemoryAccess &read) {
  ArrayRef<int64_t> shape = cast<MemRefType>(write.memory.getType()).getShape();
  if (shape.empty())
    return {{1}, {1}, {1}, {1}, {1}};
  Banking banking;
  for (auto [dimension, extent] : llvm::enumerate(shape)) {
    int64_t word = 0;
    for (const MemoryAccess *access : {&write, &read})
      word = std::gcd(std::gcd(word, access->tile[dimension]),
                      alignmentOf(access->offsets[dimension]));
    banking.word.push_back(word);
    banking.writeTile.push_back(write.tile[dimension] / word);
    banking.readTile.push_back(read.tile[dimension] / word);
    int64_t words = llvm::divideCeilSigned(extent, word);
    // A power of two makes bank and row plain bit fields of the offset.
    auto banks = static_cast<int64_t>(
        llvm::PowerOf2Ceil(std::max(banking.writeTile.back(), banking.readTile.back())));
    banking.banks.push_back(std::min(banks, words));
    banking.rows.push_back(llvm::divideCeilSigned(words, banking.banks.back()));
  }
  return banking;
}

SmallVector<int64_t> Banking::elementOrder(ArrayRef<int64_t> tileInWords) const {
  SmallVector<int64_t> strides = computeStrides(computeElementwiseMul(tileInWords, word));
  StridedWalk walk;
  for (auto [count, size, stride] : llvm::zip(tileInWords, word, strides))
    walk.addInnerLoop(count, size * stride);
  for (auto [size, stride] : llvm::zip(word, strides))
    walk.addInnerLoop(size, stride);
  return walk.positions();
}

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
  if (producer)
    return {{"room", false},
            {"filled", true},
            {"write", true},
            {"write_at", true, offsetBits},
            {"in", true, wordBits * computeProduct(banking.writeTile)}};
  return {{"ready", false},
          {"drained", true},
          {"read", true},
          {"read_at", true, offsetBits},
          {"out", false, wordBits * computeProduct(banking.readTile)}};
}

static llvm::Error refuse(const Twine &reason, Operation *op) {
  return makeProblem(ProblemKind::Unsupported, "SystemVerilog needs " + reason, op);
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
  channel.banking = Banking::of(accesses[1][0], accesses[0][0]);
  return llvm::Error::success();
}

static llvm::Error describePort(PortOp port, FunctionOpInterface entry, Channel &channel) {
  auto argument = dyn_cast<BlockArgument>(port.getMemory());
  if (!argument)
    return refuse("a port on one of the kernel's arguments", port);
  Value memory = port->getParentOp()->getOperand(argument.getArgNumber());
  channel.writes = llvm::any_of(port->getUsers(), llvm::IsaPred<WriteRequestOp>);
  if (auto input = memory.getDefiningOp<bufferization::ToBufferOp>(); input && !channel.writes)
    if (auto tensor = dyn_cast<BlockArgument>(input.getTensor()))
      channel.tensor = "input_" + std::to_string(tensor.getArgNumber());
  for (OpOperand &result : entry.front().getTerminator()->getOpOperands())
    if (auto output = result.get().getDefiningOp<bufferization::ToTensorOp>();
        output && output.getBuffer() == memory && channel.writes)
      channel.tensor = "output_" + std::to_string(result.getOperandNumber());
  if (channel.tensor.empty())
    return refuse("a port that reads an argument or writes a result of the entry", port);
  return llvm::Error::success();
}

static llvm::Error describeChannel(Operation *op, FunctionOpInterface entry, Channel &channel) {
  if (auto buffer = dyn_cast<BufferOp>(op))
    return describeBuffer(buffer, channel);
  if (!llvm::hasNItems(op->getUsers(), 2))
    return refuse("an op at each end of this channel", op);
  if (auto port = dyn_cast<PortOp>(op))
    return describePort(port, entry, channel);
  if (cast<StreamOp>(op).getType().getDepth() == 0)
    return refuse("a depth for this FIFO; run 'lockstep-size-fifos' first", op);
  return llvm::Error::success();
}

static bool hasFloats(Operation *op) {
  return llvm::any_of(op->getResultTypes(),
                      [](Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); });
}

llvm::Expected<std::unique_ptr<Design>> Design::of(FunctionOpInterface entry) {
  if (Operation *op = findOp(entry, hasFloats))
    return makeProblem(ProblemKind::Unsupported,
                       "the SystemVerilog has no floating-point cells yet; 'estimate' and 'check' "
                       "take this program down to its schedule",
                       op);
  auto design = std::make_unique<Design>();
  design->name = UniqueNames().take(entry.getName());
  for (Operation &op : entry.getFunctionBody().getOps()) {
    if (!design->kernel && isa<KernelOp>(op))
      design->kernel = cast<KernelOp>(op);
    else if (!isa<bufferization::ToBufferOp, bufferization::ToTensorOp, memref::AllocOp,
                  func::ReturnOp>(op))
      return refuse("one kernel, and no op on the host", &op);
  }
  if (!design->kernel || !isScheduled(design->kernel) || design->kernel.getOps<TaskOp>().empty())
    return refuse("a kernel of scheduled tasks", entry);

  UniqueNames channelNames;
  size_t outputs = 0;
  for (Operation &op : *design->kernel.getBody()) {
    if (!isa<StreamOp, BufferOp, PortOp>(op))
      continue;
    Channel &channel = design->channels[op.getResult(0)];
    channel.value = op.getResult(0);
    channel.name = channelNames.take(channelName(channel.value));
    if (llvm::Error error = describeChannel(&op, entry, channel))
      return error;
    outputs += channel.writes ? 1 : 0;
  }
  if (outputs != entry.getNumResults())
    return refuse("one port that writes each result", entry);

  UniqueNames taskNames;
  for (auto op : design->kernel.getOps<TaskOp>()) {
    Task &task = design->tasks.emplace_back(Task{taskNames.take(op.getName()), pipelineOf(op)});
    for (Operation &step : *task.pipeline.getBody())
      if (auto access = ChannelAccess::of(&step))
        task.ends.insert({&design->channel(access->channel), access->producer ? 1 : 0});
  }
  return design;
}

} // namespace lockstep::hardware
