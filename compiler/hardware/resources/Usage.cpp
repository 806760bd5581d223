#include "compiler/hardware/resources/Usage.h"

#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/resources/ChannelCosts.h"
#include "compiler/hardware/resources/TaskCosts.h"
#include "semantics/ir/dataflow/Channels.h"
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

Usage Usage::of(KernelOp kernel, const Board &board, Rates rates) {
  llvm::MapVector<TaskOp, std::pair<Resources, StorageUnits>> parts;
  for (auto task : kernel.getOps<TaskOp>())
    parts[task].first = pipelineCost(pipelineOf(task), board, rates);
  if (!parts.empty())
    parts.front().second.first += controlCost;
  for (const OnChipMemory &memory : onChipMemories(kernel)) {
    TaskOp owner = isa<StreamOp, BufferOp, PortOp>(memory.op)
                       ? taskAtEnd(memory.op->getResult(0), /*producer=*/false)
                       : nullptr;
    for (Operation *user : memory.op->getUsers())
      owner = owner ? owner : user->getParentOfType<TaskOp>();
    if (!owner)
      continue;
    auto kind = static_cast<size_t>(storageOf(memory.op).value_or(memory.bestKind()));
    parts[owner].first += logicAround(memory, Storage(kind));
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
