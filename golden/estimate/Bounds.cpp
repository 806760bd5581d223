#include "golden/estimate/Bounds.h"

#include "compiler/Rewriting.h"
#include "semantics/ir/Board.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Memories.h"
#include "semantics/ir/dataflow/Parts.h"
#include "semantics/ir/dataflow/Ports.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep {

/// The sum over all DSPs of the iterations in which they work.
static int64_t dspWork(ModuleOp lowered) {
  int64_t work = 0;
  for (KernelOp kernel : launchesOf(lowered))
    for (const Process &task : processesOf(kernel))
      work += chargedDsp(task.body->getParentOp()) * pipelineOf(*task.body).getIterationCount();
  return work;
}

/// What kernels hand each other is left out, since another design might not need it.
static bool mustMove(Value memory, KernelOp kernel) {
  Operation *end = kernel->getBlock()->getTerminator();
  return !memory.getDefiningOp<memref::AllocOp>() ||
         llvm::is_contained(llvm::map_range(end->getOperands(), rootMemory), memory);
}

/// Tensors in external memory may share all its channels, and a stream has one word to itself.
static int64_t bandwidthBound(ModuleOp lowered, const Board &board) {
  int64_t externalBytes = 0;
  int64_t streamBytes = 0;
  for (FunctionOpInterface run : runsOf(lowered)) {
    DenseSet<Value> counted;
    for (PortOp port : collect<PortOp>(run)) {
      Value memory = rootMemory(port.getMemory());
      auto kernel = dyn_cast<KernelOp>(port->getParentOp());
      if (!kernel || !mustMove(memory, kernel) || !counted.insert(memory).second)
        continue;
      PortTraits traits = PortTraits::of(port);
      int64_t bytes = port.getMemory().getType().getNumElements() /
                      port.getType().getTokenType().getNumElements() * traits.tokenBytes;
      if (traits.kind == PortKind::External)
        externalBytes += bytes;
      else if (traits.kind == PortKind::Stream)
        streamBytes = std::max(streamBytes, bytes);
    }
  }
  const Board::Memory &memory = board.memory;
  int64_t wordBytes = memory.wordBits / 8;
  // Ports can share what one of them leaves of a channel, so its own speed bounds nothing.
  return std::max({llvm::divideCeilSigned(externalBytes * board.clockMhz,
                                          memory.channels * memory.megabytesPerSecond),
                   llvm::divideCeilSigned(streamBytes, wordBytes)});
}

llvm::Expected<Estimate> estimateOnBoard(ModuleOp lowered, const CaseOptions &options,
                                         const Deadline &deadline) {
  auto board = Board::load(options.forCompiler().board);
  auto result = board ? estimate(lowered, deadline) : board.takeError();
  if (!result)
    return result;
  result->clockMhz = board->clockMhz;
  Bounds &bounds = result->bounds;
  bounds.dsp = std::max(result->dsp, std::min(options.dsp.value_or(0), board->resources.dsp));
  if (bounds.dsp > 0)
    bounds.compute = llvm::divideCeilSigned(dspWork(lowered), bounds.dsp);
  bounds.bandwidth = bandwidthBound(lowered, *board);
  return result;
}

} // namespace lockstep
