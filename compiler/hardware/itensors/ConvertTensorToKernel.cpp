#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CONVERTTENSORTOKERNEL
#include "compiler/hardware/TensorPasses.h.inc"

/// A gathered tensor arrives in runs of up to this many elements.
static constexpr int64_t gatherRun = 8;

static Value addInput(KernelOp kernel, Value tensor, ITensorType type) {
  kernel.getInputsMutable().append(tensor);
  return kernel.getBody()->addArgument(type, tensor.getLoc());
}

static LogicalResult streamSlice(KernelOp kernel, tensor::ExtractSliceOp slice) {
  auto type = itensorOfSlice(slice, slice.getType());
  if (failed(type))
    return failure();
  OpBuilder builder(slice);
  slice.replaceAllUsesWith(
      ITensorReadOp::create(builder, slice.getLoc(), addInput(kernel, slice.getSource(), *type))
          .getResult());
  slice.erase();
  return success();
}

static void collectForGather(KernelOp kernel, TaskOp task, tensor::ExtractOp gather,
                             UniqueNames &names) {
  RankedTensorType type = gather.getTensor().getType();
  MLIRContext *context = type.getContext();
  SmallVector<int64_t> tile;
  for (int64_t length = 1; length <= gatherRun; length *= 2)
    tile = runTile(type.getShape(), length).value_or(tile);
  TileOrder runs = TileOrder::covering(type.getShape(), tile, context);
  TileOrder whole = TileOrder::covering(type.getShape(), type.getShape(), context);

  ImplicitLocOpBuilder builder(gather.getLoc(), task);
  Value tiles = addInput(kernel, gather.getTensor(), runs.type(type.getElementType()));
  Value block = buildFillTask(builder, names.take(task.getName() + "_table"), tiles,
                              whole.type(type.getElementType()), runs.offsets);
  builder.setInsertionPointToStart(task.getBody());
  gather.getTensorMutable().set(ITensorReadOp::create(builder, block));
}

/// Follows a result back through the loops to its `insert_slice`, and makes all of it an itensor.
static LogicalResult streamResult(TaskOp task, OpOperand &yielded) {
  Values carriers;
  Value current = yielded.get();
  Value start;
  while (auto loop = current.getDefiningOp<scf::ForOp>()) {
    unsigned position = cast<OpResult>(current).getResultNumber();
    start = start ? start : loop.getInitArgs()[position];
    carriers.append({current, loop.getRegionIterArg(position)});
    current = loop.getYieldedValues()[position];
  }
  auto insert = current.getDefiningOp<tensor::InsertSliceOp>();
  if (insert && !start)
    start = insert.getDest();
  if (!insert || !start.getDefiningOp<tensor::EmptyOp>() || !start.hasOneUse() ||
      !llvm::all_of(carriers, [](Value carrier) { return carrier.hasOneUse(); }))
    return task.emitError("a nest's result needs to be an empty tensor with tiles inserted");
  auto type = itensorOfSlice(insert, insert.getSourceType());
  if (failed(type))
    return failure();

  OpBuilder builder(task);
  task.getInitsMutable().append(ITensorEmptyOp::create(builder, task.getLoc(), *type).getResult());
  start.replaceAllUsesWith(task.getBody()->addArgument(*type, task.getLoc()));
  for (Value carrier : carriers)
    carrier.setType(*type);
  task.getResult(yielded.getOperandNumber()).setType(*type);
  builder.setInsertionPoint(insert);
  insert->replaceAllUsesWith(
      ITensorWriteOp::create(builder, insert.getLoc(), insert.getSource(), insert->getOperand(1)));
  insert.erase();
  return success();
}

static LogicalResult streamInputs(KernelOp kernel, TaskOp task, UniqueNames &names) {
  SmallVector<OpOperand *> captures;
  visitUsedValuesDefinedAbove(task->getRegions(), [&](OpOperand *use) { captures.push_back(use); });
  for (OpOperand *use : captures) {
    Operation *source = use->get().getDefiningOp();
    if (isa_and_present<arith::ConstantOp, tensor::EmptyOp>(source)) {
      use->set(OpBuilder::atBlockBegin(task.getBody()).clone(*source)->getResult(0));
    } else if (!isa<RankedTensorType>(use->get().getType()) ||
               !isa<tensor::ExtractSliceOp, tensor::ExtractOp>(use->getOwner())) {
      return use->getOwner()->emitOpError("uses an outside value that is no slice or constant");
    } else if (auto gather = dyn_cast<tensor::ExtractOp>(use->getOwner())) {
      collectForGather(kernel, task, gather, names);
    } else if (failed(streamSlice(kernel, cast<tensor::ExtractSliceOp>(use->getOwner())))) {
      return failure();
    }
  }
  return success();
}

static LogicalResult convertNest(scf::ExecuteRegionOp nest, StringRef name, UniqueNames &names) {
  ImplicitLocOpBuilder builder(nest.getLoc(), nest);
  auto kernel = KernelOp::create(builder, nest.getResultTypes(), ValueRange());
  builder.createBlock(&kernel.getRegion());
  auto task = TaskOp::create(builder, nest.getResultTypes(), name, ValueRange());
  YieldOp::create(builder, task.getResults());
  task.getRegion().takeBody(nest.getRegion());
  nest->replaceAllUsesWith(kernel);
  nest.erase();

  Operation *oldYield = task.getBody()->getTerminator();
  builder.setInsertionPoint(oldYield);
  auto yield = YieldOp::create(builder, oldYield->getOperands());
  oldYield->erase();
  if (failed(streamInputs(kernel, task, names)))
    return failure();
  for (OpOperand &yielded : yield->getOpOperands())
    if (failed(streamResult(task, yielded)))
      return failure();
  eraseDeadOps(kernel);
  return success();
}

namespace {

struct ConvertTensorToKernel : impl::ConvertTensorToKernelBase<ConvertTensorToKernel> {
  using ConvertTensorToKernelBase::ConvertTensorToKernelBase;

  void runOnOperation() override {
    UniqueNames names;
    auto convert = [&](scf::ExecuteRegionOp nest) {
      auto name = nest->getAttrOfType<StringAttr>(nestAttribute);
      if (!name || !nest.getRegion().hasOneBlock())
        return success();
      return convertNest(nest, names.take(name.getValue()), names);
    };
    if (failed(forEach<scf::ExecuteRegionOp>(getOperation(), convert)))
      return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace lockstep::hardware
