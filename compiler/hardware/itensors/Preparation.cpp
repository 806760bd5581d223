#include "compiler/hardware/itensors/Preparation.h"

#include "compiler/hardware/itensors/Links.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

LogicalResult requireTasksOnly(KernelOp kernel) {
  constexpr StringLiteral materialize = "streamtensor-materialize-kernel";
  if (failed(requireNone<ITensorConverterOp, ITensorForkOp, ITensorChunkOp, ITensorConcatOp,
                         ITensorJoinOp>(kernel, materialize)))
    return failure();
  if (llvm::any_of(kernel.getBody()->getArgumentTypes(), llvm::IsaPred<ITensorType>) ||
      llvm::any_of(kernel.getBody()->getTerminator()->getOperandTypes(),
                   llvm::IsaPred<ITensorType>))
    return kernel.emitOpError("has DMAs at its edge; run '") << materialize << "' first";
  return requireNone<ITensorEmptyOp>(kernel, "streamtensor-convert-itensor-empty-to-instance");
}

void sinkIntoTasks(KernelOp kernel) {
  for (Operation *op : collect<Operation *>(kernel)) {
    bool isEmpty =
        op->getNumResults() == 1 && op->getNumOperands() == 0 && isEmptyTensor(op->getResult(0));
    bool isHoisted = isa<arith::ConstantOp>(op) && op->getParentOp() == kernel;
    if (!isEmpty && !isHoisted)
      continue;
    for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
      auto task = use.getOwner()->getParentOfType<TaskOp>();
      OpBuilder builder(use.getOwner());
      if (task && !isEmpty)
        builder.setInsertionPointToStart(task.getBody());
      use.set(builder.clone(*op)->getResult(0));
    }
    op->erase();
  }
}

static bool isFilledByParts(Value tensor) {
  if (auto loop = tensor.getDefiningOp<scf::ForOp>())
    return isFilledByParts(loop.getYieldedValues()[cast<OpResult>(tensor).getResultNumber()]);
  return isa_and_present<tensor::InsertSliceOp, vector::TransferWriteOp>(tensor.getDefiningOp());
}

static bool takesPart(OpOperand &use) {
  return isa<tensor::ExtractSliceOp, tensor::ExtractOp, vector::TransferReadOp>(use.getOwner());
}

static AffineMap origin(Value tensor) {
  MLIRContext *context = tensor.getContext();
  return AffineMap::get(0, 0,
                        SmallVector<AffineExpr>(cast<ShapedType>(tensor.getType()).getRank(),
                                                getAffineConstantExpr(0, context)),
                        context);
}

static void readWholeUses(Value memory) {
  for (OpOperand &use : llvm::make_early_inc_range(memory.getUses())) {
    if (takesPart(use) || !use.getOwner()->getParentOfType<TaskOp>())
      continue;
    ImplicitLocOpBuilder builder(use.getOwner()->getLoc(), use.getOwner());
    use.set(extractTile(builder, memory, cast<ShapedType>(memory.getType()).getShape(),
                        origin(memory), {}));
  }
}

static void writeWhole(OpOperand &use, Value memory) {
  ImplicitLocOpBuilder builder(use.getOwner()->getLoc(), use.getOwner());
  if (!memory)
    memory = tensor::EmptyOp::create(builder, use.get().getType(), ValueRange());
  use.set(insertTile(builder, use.get(), memory, origin(memory), {}));
}

void restoreWholeSlices(KernelOp kernel) {
  for (Value memory : kernel.getBody()->getArguments())
    if (isa<RankedTensorType>(memory.getType()))
      readWholeUses(memory);
  for (ITensorWriteOp write : collect<ITensorWriteOp>(kernel)) {
    Operation *read = readerOf(write);
    if (!read || !isa<RankedTensorType>(write.getToken().getType()))
      continue;
    bool isFilled = isFilledByParts(write.getToken());
    if (!isFilled && llvm::none_of(read->getUses(), takesPart))
      continue;
    if (!isFilled)
      writeWhole(write.getTokenMutable(), {});
    readWholeUses(read->getResult(0));
  }
  for (auto task : kernel.getOps<TaskOp>())
    for (auto [yielded, memory] : llvm::zip(task.getBody()->getTerminator()->getOpOperands(),
                                            task.getBody()->getArguments()))
      if (isa<RankedTensorType>(memory.getType()) && memory.use_empty() &&
          !isFilledByParts(yielded.get()))
        writeWhole(yielded, memory);
}

static void copyWhole(OpOperand &use, Value memory) {
  ImplicitLocOpBuilder builder(use.getOwner()->getLoc(), use.getOwner());
  auto type = cast<RankedTensorType>(use.get().getType());
  if (!memory)
    memory = tensor::EmptyOp::create(builder, type, ValueRange());
  SmallVector<Value> start(type.getRank(), indexConstant(builder, builder.getLoc(), 0));
  SmallVector<bool> inBounds(type.getRank(), true);
  Value elements = vector::TransferReadOp::create(
      builder, VectorType::get(type.getShape(), type.getElementType()), use.get(), start,
      std::nullopt, inBounds);
  use.set(vector::TransferWriteOp::create(builder, elements, memory, start, inBounds).getResult());
}

void restoreWholeTransfers(KernelOp kernel) {
  auto isMemory = [&](Value tensor) {
    return isa<RankedTensorType>(tensor.getType()) &&
           (llvm::is_contained(kernel.getBody()->getArguments(), tensor) ||
            isa_and_present<StreamReadOp, arith::ConstantOp>(tensor.getDefiningOp()));
  };
  for (StreamWriteOp write : collect<StreamWriteOp>(kernel))
    if (isMemory(write.getToken()))
      copyWhole(write.getTokenMutable(), {});
  for (auto task : kernel.getOps<TaskOp>())
    for (auto [yielded, memory] : llvm::zip(task.getBody()->getTerminator()->getOpOperands(),
                                            task.getBody()->getArguments()))
      if (isMemory(yielded.get()))
        copyWhole(yielded, memory);
}

} // namespace lockstep::hardware
