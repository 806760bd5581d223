#include "compiler/hardware/resources/Usage.h"

#include "compiler/hardware/Banking.h"
#include "compiler/hardware/FloatOperators.h"
#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/resources/Storage.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Ports.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

TaskOp taskAtEnd(Value channel, bool producer) {
  for (const ChannelUse &use : usesOf(channel))
    if (use.access && use.access->producer == producer)
      return dyn_cast_if_present<TaskOp>(use.task);
  return nullptr;
}

/// Registers that hold a value for some cycles. Longer chains are shift registers in LUTs.
static Resources delayLine(int64_t bits, int64_t cycles) {
  if (cycles <= 2)
    return {.ff = bits * std::max<int64_t>(cycles, 0)};
  return {.lut = bits * llvm::divideCeilSigned(cycles - 1, 32), .ff = bits};
}

static Resources counter(int64_t values) {
  int64_t bits = llvm::Log2_64_Ceil(values);
  return {.lut = bits, .ff = bits};
}

/// A LUT chooses among four bits.
static Resources multiplexer(int64_t bits, int64_t choices) {
  return {.lut = bits * llvm::divideCeilSigned(choices - 1, 3)};
}

static int64_t lastUseCycle(Value value, PipelineOp pipeline) {
  int64_t last = 0;
  for (OpOperand &use : value.getUses()) {
    last = std::max(last, cycleOf(use.getOwner()));
    if (!isa<YieldOp>(use.getOwner()))
      continue;
    if (Value carried = pipeline.getCarried()[use.getOperandNumber()]; !carried.use_empty())
      last = std::max<int64_t>(last, lastUseCycle(carried, pipeline) +
                                         pipeline.getInterval().value_or(1));
  }
  return last;
}

static Resources logicOf(PipelineOp pipeline, const Board &board) {
  ValueRanges ranges;
  Resources all{.ff = lastCycle(pipeline) + 1};
  for (auto [index, trips] : llvm::zip(pipeline.getIndices(), pipeline.getTrips())) {
    all += counter(trips);
    all += delayLine(llvm::Log2_64_Ceil(trips), lastUseCycle(index, pipeline));
  }
  for (Operation &op : *pipeline.getBody()) {
    if (!needsCycle(&op) || op.getNumResults() != 1)
      continue;
    Value result = op.getResult(0);
    int64_t lanes = laneCount(result.getType());
    all += costPerLane(&op, board, ranges) * lanes;
    // A floating core's cost includes its own stages.
    int64_t born = isFloatOperator(&op) ? readyCycle(result) : cycleOf(&op);
    all += delayLine(lanes * ranges.bits(result), lastUseCycle(result, pipeline) - born);
  }
  all.dsp = chargedDsp(pipeline);
  return all;
}

/// A port's cell. An AXI4 master also has a base address: its register, its adder, and its share of
/// the control block's read multiplexer.
static Resources logicOf(PortOp port, int64_t rows) {
  PortTraits traits = PortTraits::of(port);
  Resources all = counter(static_cast<int64_t>(port.getOutstanding()) + 1) * 2;
  if (traits.kind == PortKind::OnChip)
    return all;
  all += counter(rows + 1) * 3;
  all += counter(traits.run) * (traits.writes ? 3 : 1);
  if (traits.kind == PortKind::External)
    all += {.lut = 64 + 64, .ff = 64};
  return all;
}

/// The logic around a memory's bits.
static Resources logicOf(const OnChipMemory &memory) {
  if (auto port = dyn_cast<PortOp>(memory.op))
    return logicOf(port, memory.rows);
  if (isa<StreamOp>(memory.op))
    return counter(memory.rows + 1) * 3;
  auto buffer = dyn_cast<BufferOp>(memory.op);
  std::optional<Banking> banking = buffer ? Banking::of(buffer) : std::nullopt;
  if (!banking)
    return {};
  Resources all = counter(memory.rows) * 2;
  all += multiplexer(memory.banks * memory.width, banking->writeChoices);
  all += multiplexer(computeProduct(banking->readTile) * memory.width, banking->readChoices);
  return all;
}

Usage Usage::of(KernelOp kernel, const Board &board) {
  llvm::MapVector<TaskOp, std::pair<Resources, StorageUnits>> parts;
  for (auto task : kernel.getOps<TaskOp>())
    parts[task].first = logicOf(pipelineOf(task), board);
  for (const OnChipMemory &memory : onChipMemories(kernel)) {
    TaskOp owner = isa<StreamOp, BufferOp, PortOp>(memory.op)
                       ? taskAtEnd(memory.op->getResult(0), /*producer=*/false)
                       : nullptr;
    for (Operation *user : memory.op->getUsers())
      owner = owner ? owner : user->getParentOfType<TaskOp>();
    if (!owner)
      continue;
    auto kind = static_cast<size_t>(storageOf(memory.op).value_or(memory.bestKind()));
    parts[owner].first += logicOf(memory);
    parts[owner].second[kind] += memory.units()[kind];
  }

  Usage usage;
  StorageUnits storage{};
  for (const auto &[task, part] : parts) {
    usage.total += part.first;
    usage.tasks.emplace_back(task, part.first).second += OnChipMemory::inResources(part.second);
    for (auto [all, own] : llvm::zip(storage, part.second))
      all += own;
  }
  usage.total += OnChipMemory::inResources(storage);
  return usage;
}

} // namespace lockstep::hardware
