#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Lanes.h"
#include "compiler/hardware/itensors/Links.h"
#include "compiler/hardware/itensors/Preparation.h"
#include "compiler/hardware/itensors/WideTokens.h"
#include "compiler/hardware/linalg/Generics.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_VECTORIZEITENSOR
#include "compiler/hardware/TensorPasses.h.inc"

/// The values that hold the same tensor as `value`, or tokens of it, one step away.
static SmallVector<Value> linkedValues(Value value) {
  SmallVector<Value> linked;
  auto linkCarried = [&](Operation *op, unsigned fromEnd) {
    Block &body = op->getRegion(0).front();
    for (ValueRange values :
         {ValueRange(op->getOperands()), ValueRange(op->getResults()),
          ValueRange(body.getArguments()), ValueRange(body.getTerminator()->getOperands())})
      linked.push_back(values[values.size() - fromEnd]);
  };
  auto link = [&](Operation *op, unsigned fromEnd) {
    if (isa<scf::ForOp, TaskOp>(op))
      linkCarried(op, fromEnd);
    if (isa<ITensorReadOp, ITensorWriteOp, TensorSlideOp>(op) || isRetype(op)) {
      llvm::append_range(linked, op->getOperands());
      llvm::append_range(linked, op->getResults());
    }
  };
  if (auto result = dyn_cast<OpResult>(value))
    link(result.getOwner(), result.getOwner()->getNumResults() - result.getResultNumber());
  else
    link(value.getParentBlock()->getParentOp(),
         value.getParentBlock()->getNumArguments() - cast<BlockArgument>(value).getArgNumber());
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    link(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user,
         user->getNumOperands() - use.getOperandNumber());
  }
  return linked;
}

/// The tensors that live in a memory, with the itensors that carry them.
static SetVector<Value> findStorage(KernelOp kernel) {
  SetVector<Value> storage;
  storage.insert_range(kernel.getBody()->getArguments());
  kernel.walk([&](Operation *op) {
    if (isa<tensor::ExtractSliceOp, tensor::ExtractOp>(op))
      storage.insert(op->getOperand(0));
    if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
      storage.insert_range(ValueRange{insert.getDest(), insert.getResult()});
    if (isa<ITensorToStreamOp, StreamToITensorOp, StreamReadOp, StreamWriteOp,
            vector::TransferReadOp, vector::TransferWriteOp>(op)) {
      storage.insert_range(op->getOperands());
      storage.insert_range(op->getResults());
    }
  });
  for (size_t next = 0; next < storage.size(); ++next)
    if (isa<RankedTensorType, ITensorType>(storage[next].getType()))
      storage.insert_range(linkedValues(storage[next]));
  return storage;
}

static Type vectorized(Type type) {
  if (auto itensor = dyn_cast<ITensorType>(type))
    return itensor.withToken(vectorized(itensor.getTokenType()));
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? VectorType::get(tensor.getShape(), tensor.getElementType()) : type;
}

static void replaceSlice(OffsetSizeAndStrideOpInterface slice) {
  ImplicitLocOpBuilder builder(slice->getLoc(), slice);
  SmallVector<Value> offsets =
      getValueOrCreateConstantIndexOp(builder, slice->getLoc(), slice.getMixedOffsets());
  bool reads = isa<tensor::ExtractSliceOp>(*slice);
  auto type = cast<VectorType>(reads ? vectorized(slice->getResult(0).getType())
                                     : slice->getOperand(0).getType());
  SmallVector<bool> inBounds(type.getRank(), true);
  if (reads)
    slice->replaceAllUsesWith(vector::TransferReadOp::create(builder, type, slice->getOperand(0),
                                                             offsets, std::nullopt, inBounds));
  else
    slice->replaceAllUsesWith(vector::TransferWriteOp::create(
        builder, slice->getOperand(0), slice->getOperand(1), offsets, inBounds));
  slice->erase();
}

/// Whether a slice is a box in the innermost dimensions, as a vector transfer is.
static bool isTransferable(OffsetSizeAndStrideOpInterface slice, const SetVector<Value> &storage) {
  Value tile = isa<tensor::ExtractSliceOp>(*slice) ? slice->getResult(0) : slice->getOperand(0);
  ArrayRef<int64_t> shape = cast<ShapedType>(tile.getType()).getShape();
  return !storage.contains(tile) && slice.hasUnitStride() && !ShapedType::isDynamicShape(shape) &&
         slice.getStaticSizes().take_back(shape.size()) == shape;
}

static LogicalResult vectorizeOp(Operation *op, const SetVector<Value> &storage) {
  if (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op)) {
    replaceSlice(cast<OffsetSizeAndStrideOpInterface>(op));
    return success();
  }
  for (Value result : op->getResults()) {
    Type type = vectorized(result.getType());
    if (type == result.getType() || storage.contains(result))
      continue;
    OpBuilder builder(op);
    if (isEmptyTensor(result))
      result.replaceAllUsesWith(ub::PoisonOp::create(builder, op->getLoc(), type));
    else if (DenseElementsAttr constant = denseConstant(result))
      result.replaceAllUsesWith(arith::ConstantOp::create(
          builder, op->getLoc(), constant.reshape(cast<ShapedType>(type))));
    else if (isReshape(op) && isa<VectorType>(op->getOperand(0).getType()))
      result.replaceAllUsesWith(reshapeVector(builder, op->getOperand(0), cast<VectorType>(type)));
    else if (isa<scf::ForOp, arith::SelectOp>(op) || isa<DataflowDialect>(op->getDialect()))
      result.setType(type);
    else
      return op->emitOpError("cannot be done on the tiles of a task");
  }
  for (Region &region : op->getRegions())
    for (Value argument : region.getArguments())
      if (!storage.contains(argument))
        argument.setType(vectorized(argument.getType()));
  return success();
}

static LogicalResult vectorize(KernelOp kernel, int64_t maxBits) {
  if (failed(requireTasksOnly(kernel)))
    return failure();
  if (!holds<ITensorReadOp, ITensorWriteOp>(kernel))
    return success();
  sinkIntoTasks(kernel);
  if (failed(packConstants(kernel)))
    return failure();
  restoreWholeSlices(kernel);
  SetVector<Value> storage = findStorage(kernel);
  SmallVector<Operation *> ops;
  DenseMap<Operation *, Nest> nests;
  WalkResult walked = kernel.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    // Now, since a value that is built later may take the address of an erased one in `storage`.
    if (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op) &&
        !isTransferable(cast<OffsetSizeAndStrideOpInterface>(op), storage))
      return WalkResult(op->emitOpError("needs to move a static tile with unit strides"));
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (!generic)
      return WalkResult::advance();
    if (failed(requireLegalized(generic)))
      return WalkResult::interrupt();
    nests.try_emplace(op, generic);
    return WalkResult::skip();
  });
  if (walked.wasInterrupted())
    return failure();
  for (Operation *op : ops) {
    auto nest = nests.find(op);
    if (failed(nest == nests.end() ? vectorizeOp(op, storage)
                                   : spreadOverLanes(cast<linalg::GenericOp>(op), nest->second)))
      return failure();
  }
  splitWideTokens(kernel, maxBits);
  eraseDeadOps(kernel);
  return success();
}

namespace {

struct VectorizeITensor : impl::VectorizeITensorBase<VectorizeITensor> {
  using VectorizeITensorBase::VectorizeITensorBase;

  void runOnOperation() override {
    if (maxVectorizeBitwidth < 1) {
      emitError(getOperation().getLoc(), "'max-vectorize-bitwidth' needs to be positive");
      return signalPassFailure();
    }
    if (failed(forEach<KernelOp>(getOperation(), [&](KernelOp kernel) {
          return vectorize(kernel, maxVectorizeBitwidth);
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
