#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"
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

static ITensorType withoutLoops(ITensorType type, const llvm::SmallBitVector &dropped) {
  SmallVector<int64_t> trips;
  SmallVector<int64_t> steps;
  for (auto [loop, count, step] : llvm::enumerate(type.getTrips(), type.getSteps()))
    if (!dropped[loop]) {
      trips.push_back(count);
      steps.push_back(step);
    }
  return ITensorType::get(type.getContext(), type.getTokenType(), trips, steps,
                          compressDims(type.getMap(), dropped), type.getDepth());
}

/// Marks the loops whose first iteration the condition asks for. Fails if it asks anything else.
static LogicalResult findFirstSteps(Value condition, ArrayRef<scf::ForOp> loops,
                                    llvm::SmallBitVector &found) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return success(succeeded(findFirstSteps(both.getLhs(), loops, found)) &&
                   succeeded(findFirstSteps(both.getRhs(), loops, found)));
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq || !isZeroInteger(test.getRhs()))
    return failure();
  const auto *loop = llvm::find(loops, scf::getForInductionVarOwner(test.getLhs()));
  if (loop != loops.end())
    found.set(loop - loops.begin());
  return success(loop != loops.end());
}

/// A tile that is selected only in the first iteration of some loops is read only there.
static LogicalResult streamSlice(KernelOp kernel, tensor::ExtractSliceOp slice) {
  auto type = itensorOfSlice(slice, slice.getType());
  if (failed(type))
    return failure();
  OpBuilder builder(slice);
  Value guard;
  auto select = slice->hasOneUse() ? dyn_cast<arith::SelectOp>(*slice->user_begin()) : nullptr;
  if (llvm::SmallBitVector idle(type->getTrips().size());
      select && select.getTrueValue() == slice && select->getBlock() == slice->getBlock() &&
      succeeded(findFirstSteps(select.getCondition(), loopsAround(slice), idle))) {
    builder.setInsertionPoint(select);
    guard = select.getCondition();
    type = withoutLoops(*type, idle);
  }
  slice.replaceAllUsesWith(ITensorReadOp::create(builder, slice.getLoc(),
                                                 addInput(kernel, slice.getSource(), *type), guard)
                               .getResult());
  slice.erase();
  return success();
}

/// Whether the marked loops around `op` are all in their last iteration. Null if there are none.
static Value buildLastStep(Operation *op, ITensorType type, const llvm::SmallBitVector &marked) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  SmallVector<scf::ForOp> loops = loopsAround(op);
  Value all;
  for (unsigned loop : marked.set_bits()) {
    int64_t last = (type.getTrips()[loop] - 1) * type.getSteps()[loop];
    Value test =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, loops[loop].getInductionVar(),
                              indexConstant(builder, op->getLoc(), last));
    all = all ? arith::AndIOp::create(builder, all, test) : test;
  }
  return all;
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
  OpOperand *start = nullptr;
  while (auto loop = current.getDefiningOp<scf::ForOp>()) {
    unsigned position = cast<OpResult>(current).getResultNumber();
    start = start ? start : &loop.getInitArgsMutable()[position];
    carriers.append({current, loop.getRegionIterArg(position)});
    current = loop.getYieldedValues()[position];
  }
  auto insert = current.getDefiningOp<tensor::InsertSliceOp>();
  if (insert && !start)
    start = &insert.getDestMutable();
  if (!insert || !isEmptyTensor(start->get()) ||
      !llvm::all_of(carriers, [](Value carrier) { return carrier.hasOneUse(); }))
    return task.emitError("a nest's result needs to be an empty tensor with tiles inserted");
  auto type = itensorOfSlice(insert, insert.getSourceType());
  if (failed(type))
    return failure();
  // A loop that does not move the tile overwrites it, so only its last iteration is sent.
  llvm::SmallBitVector idle = getUnusedDimsBitVector(type->getMap());
  for (auto [loop, count] : llvm::enumerate(type->getTrips()))
    if (count == 1)
      idle.reset(loop);
  Value guard = buildLastStep(insert, *type, idle);
  type = withoutLoops(*type, idle);

  OpBuilder builder(task);
  task.getInitsMutable().append(ITensorEmptyOp::create(builder, task.getLoc(), *type).getResult());
  start->set(task.getBody()->addArgument(*type, task.getLoc()));
  for (Value carrier : carriers)
    carrier.setType(*type);
  task.getResult(yielded.getOperandNumber()).setType(*type);
  builder.setInsertionPoint(insert);
  insert->replaceAllUsesWith(ITensorWriteOp::create(
      builder, insert.getLoc(), *type, insert.getSource(), insert->getOperand(1), guard));
  insert.erase();
  return success();
}

static LogicalResult streamInputs(KernelOp kernel, TaskOp task, UniqueNames &names) {
  SmallVector<OpOperand *> captures;
  visitUsedValuesDefinedAbove(task->getRegions(), [&](OpOperand *use) { captures.push_back(use); });
  for (OpOperand *use : captures) {
    Operation *source = use->get().getDefiningOp();
    if (isOnChipConstant(use->get()) || isEmptyTensor(use->get())) {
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

/// Eliminating empty tensors makes a tile start as a slice of the result, which a stream has not.
static void detachUnreadTiles(scf::ExecuteRegionOp nest) {
  for (linalg::GenericOp generic : collect<linalg::GenericOp>(nest))
    for (OpOperand &output : generic.getDpsInitsMutable()) {
      auto slice = output.get().getDefiningOp<tensor::ExtractSliceOp>();
      if (!slice || generic.payloadUsesValueFromOperand(&output))
        continue;
      OpBuilder builder(generic);
      output.set(tensor::EmptyOp::create(builder, slice.getLoc(), slice.getType(), ValueRange()));
    }
  eraseDeadOps(nest);
}

FailureOr<KernelOp> convertNest(scf::ExecuteRegionOp nest, UniqueNames &names) {
  detachUnreadTiles(nest);
  std::string name = names.take(nest->getAttrOfType<StringAttr>(nestAttribute).getValue());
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
  return kernel;
}

/// Row-major tiles, with a loop for each dimension that has several, and for `cut` in any case.
static ITensorType rowMajor(Type type, ArrayRef<int64_t> tile, uint64_t cut) {
  auto tensor = cast<RankedTensorType>(type);
  Order order = Order::single(tile);
  for (auto [dimension, extent, size] : llvm::enumerate(tensor.getShape(), tile))
    if (extent > size || dimension == cut) {
      order.loops.push_back({extent / size, order.start});
      order.loops.back().strides[dimension] = size;
    }
  return order.type(tensor.getElementType());
}

/// Replaces a chunk or a concatenation of `parts` by a kernel that deals out or gathers tokens.
static void convertParts(Operation *op, Value whole, TypeRange parts, uint64_t dimension) {
  auto isEmptyOrDynamic = [](Type type) {
    return !cast<ShapedType>(type).hasStaticShape() || cast<ShapedType>(type).getNumElements() == 0;
  };
  if (!isa<func::FuncOp>(op->getParentOp()) || isEmptyOrDynamic(whole.getType()) ||
      llvm::any_of(parts, isEmptyOrDynamic))
    return;
  auto type = cast<RankedTensorType>(whole.getType());
  SmallVector<int64_t> tile;
  for (int64_t length : memoryRuns(type, MemoryLimits().wordBits)) {
    auto run = runTile(type.getShape(), length);
    if (run && llvm::all_of(parts, [&](Type part) {
          return runTile(cast<ShapedType>(part).getShape(), length) == run;
        }))
      tile = *run;
  }
  uint64_t loop = llvm::count_if(
      llvm::seq(dimension), [&](uint64_t outer) { return type.getDimSize(outer) > tile[outer]; });
  auto streamed = [&](TypeRange tensors) {
    return llvm::map_to_vector(tensors,
                               [&](Type each) -> Type { return rowMajor(each, tile, dimension); });
  };

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto kernel = KernelOp::create(builder, op->getResultTypes(), op->getOperands());
  Block *body = builder.createBlock(&kernel.getRegion(), {}, streamed(op->getOperandTypes()),
                                    SmallVector<Location>(op->getNumOperands(), op->getLoc()));
  SmallVector<Type> results = streamed(op->getResultTypes());
  Operation *inner =
      isa<TensorChunkOp>(op)
          ? ITensorChunkOp::create(builder, results, body->getArgument(0), loop).getOperation()
          : ITensorConcatOp::create(builder, results[0], body->getArguments(), loop);
  YieldOp::create(builder, inner->getResults());
  op->replaceAllUsesWith(kernel);
  op->erase();
}

namespace {

struct ConvertTensorToKernel : impl::ConvertTensorToKernelBase<ConvertTensorToKernel> {
  using ConvertTensorToKernelBase::ConvertTensorToKernelBase;

  void runOnOperation() override {
    for (TensorChunkOp chunk : collect<TensorChunkOp>(getOperation()))
      convertParts(chunk, chunk.getSource(), chunk.getResultTypes(), chunk.getDimension());
    for (tensor::ConcatOp concat : collect<tensor::ConcatOp>(getOperation()))
      convertParts(concat, concat, concat.getOperandTypes(), concat.getDim());
    // The math functions stay, so that this pass is exact.
    OpPassManager tiling =
        parsePipeline("lockstep-raise-tiled-loops,lockstep-name-layers,lockstep-generalize-ops{"
                      "keep-concats=true},"
                      "streamtensor-convert-tensor-primitive-to-linalg,lockstep-expand-integer-ops,"
                      "lockstep-legalize-generics,lockstep-tile-generics");
    auto needsTiling = [](func::FuncOp function) {
      return !function.isExternal() && hasUntiledOps(function);
    };
    if (llvm::any_of(collect<func::FuncOp>(getOperation()), needsTiling) &&
        failed(runPipeline(tiling, getOperation())))
      return signalPassFailure();

    UniqueNames names;
    for (TaskOp task : collect<TaskOp>(getOperation()))
      names.take(task.getName());
    auto convert = [&](scf::ExecuteRegionOp nest) {
      return success(!nest->hasAttrOfType<StringAttr>(nestAttribute) ||
                     !nest.getRegion().hasOneBlock() || succeeded(convertNest(nest, names)));
    };
    if (failed(forEach<scf::ExecuteRegionOp>(getOperation(), convert)))
      return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace lockstep::hardware
