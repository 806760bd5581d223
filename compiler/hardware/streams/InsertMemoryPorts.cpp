#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/itensors/Lanes.h"
#include "compiler/hardware/itensors/Runs.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_INSERTMEMORYPORTS
#include "compiler/hardware/StreamPasses.h.inc"

/// Leaves a task nothing but its loops and what `kept` needs.
static void keepOnly(TaskOp task, Operation *kept) {
  SmallVector<Operation *> ops = collect<Operation *>(task);
  for (Operation *op : llvm::reverse(ops))
    if (op != kept && op->use_empty() && op->getNumRegions() == 0 &&
        !op->hasTrait<OpTrait::IsTerminator>())
      op->erase();
}

static Value elementOffset(ImplicitLocOpBuilder &builder, VectorTransferOpInterface transfer) {
  AffineExpr offset = builder.getAffineConstantExpr(0);
  for (auto [dimension, stride] :
       llvm::enumerate(computeStrides(transfer.getShapedType().getShape())))
    offset = offset + builder.getAffineDimExpr(dimension) * stride;
  SmallVector<OpFoldResult> indices = getAsOpFoldResult(transfer.getIndices());
  return affine::makeComposedAffineApply(builder, builder.getLoc(),
                                         AffineMap::get(indices.size(), 0, offset), indices);
}

static LogicalResult checkAccess(VectorTransferOpInterface transfer, const Board &board) {
  ShapedType memory = transfer.getShapedType();
  VectorType token = transfer.getVectorType();
  if (transfer.getMask() || !transfer.getPermutationMap().isMinorIdentity() ||
      !isRun(token.getShape(), memory.getShape()) ||
      !llvm::is_contained(memoryRuns(memory, board), token.getNumElements()))
    return transfer->emitOpError("needs to move consecutive elements, a power of two of them, in "
                                 "one memory word of ")
           << board.memory.wordBits << " bits";
  return success();
}

static void split(VectorTransferOpInterface transfer, int64_t interval, const Board &board) {
  auto task = transfer->getParentOfType<TaskOp>();
  ImplicitLocOpBuilder builder(transfer->getLoc(), task);
  VectorType token = flatType(transfer.getVectorType());
  Value port =
      PortOp::create(builder, PortType::get(builder.getContext(), token), task.getName(),
                     transfer.getBase(), board.memory.latency, interval, board.memory.outstanding);
  auto write = dyn_cast<vector::TransferWriteOp>(*transfer);
  if (write)
    builder.setInsertionPointAfter(task);
  IRMapping copies;
  auto other = cast<TaskOp>(builder.clone(*task, copies));
  other.setName((task.getName() + (write ? "_confirm" : "_request")).str());
  auto copy = cast<VectorTransferOpInterface>(copies.lookup(transfer.getOperation()));

  builder.setInsertionPoint(copy);
  if (write)
    keepOnly(other, WriteResponseOp::create(builder, port, /*guard=*/Value()));
  else
    keepOnly(other, ReadRequestOp::create(builder, port, elementOffset(builder, copy), Value()));

  builder.setInsertionPoint(transfer);
  if (write) {
    Value flat = reshapeVector(builder, write.getValueToStore(), token);
    WriteRequestOp::create(builder, flat, port, elementOffset(builder, transfer), Value());
  } else {
    Value flat = ReadResponseOp::create(builder, port, /*guard=*/Value());
    transfer->getResult(0).replaceAllUsesWith(
        reshapeVector(builder, flat, transfer.getVectorType()));
  }
  transfer->erase();
}

static LogicalResult insertPorts(KernelOp kernel, const Board &board) {
  SmallVector<VectorTransferOpInterface> transfers;
  DenseSet<Operation *> tasks;
  for (Value memory : kernel.getBody()->getArguments()) {
    if (!isa<MemRefType>(memory.getType()))
      return kernel.emitOpError("needs memrefs; run 'streamtensor-comprehensive-bufferize' first");
    for (Operation *user : memory.getUsers()) {
      if (isa<PortOp>(user))
        continue;
      auto transfer = dyn_cast<VectorTransferOpInterface>(user);
      auto task = user->getParentOfType<TaskOp>();
      if (!transfer || !task || !tasks.insert(task).second)
        return user->emitOpError("reaches external memory, which takes a task of its own with "
                                 "one vector transfer");
      if (failed(checkAccess(transfer, board)))
        return failure();
      transfers.push_back(transfer);
    }
  }
  // Ports beyond the board's channels share them by taking turns.
  int64_t turns =
      llvm::divideCeilSigned(static_cast<int64_t>(transfers.size()), board.memory.channels);
  for (VectorTransferOpInterface transfer : transfers)
    split(transfer, board.memory.interval * turns, board);
  eraseDeadOps(kernel);
  return success();
}

namespace {

struct InsertMemoryPorts : impl::InsertMemoryPortsBase<InsertMemoryPorts> {
  using InsertMemoryPortsBase::InsertMemoryPortsBase;

  void runOnOperation() override {
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    if (failed(chosen) || failed(forEach<KernelOp>(getOperation(), [&](KernelOp kernel) {
          return insertPorts(kernel, *chosen);
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
