#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/ConverterPlan.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_MATERIALIZEKERNEL
#include "compiler/hardware/TensorPasses.h.inc"

/// A kernel's argument, numbered as the function's argument that it stands for.
static std::string inputName(BlockArgument argument) {
  Operation *kernel = argument.getOwner()->getParentOp();
  auto input = dyn_cast<BlockArgument>(kernel->getOperand(argument.getArgNumber()));
  return "input_" + std::to_string((input ? input : argument).getArgNumber());
}

static void materializeRead(KernelOp kernel, BlockArgument argument, UniqueNames &names) {
  auto type = dyn_cast<ITensorType>(argument.getType());
  if (!type)
    return;
  argument.setType(kernel.getInputs()[argument.getArgNumber()].getType());
  SmallVector<OpOperand *> readers(llvm::make_pointer_range(argument.getUses()));
  if (readers.empty())
    return;
  std::string name = names.take("read_" + inputName(argument));
  auto builder = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), kernel.getBody());
  Values tiles = buildTask(builder, name, type.getTrips(), type.getSteps(), type,
                           [&](ValueRange indices, ValueRange stream) -> Values {
                             Value tile = extractTile(builder, argument, type.getTileShape(),
                                                      type.getMap(), indices);
                             return {ITensorWriteOp::create(builder, tile, stream[0])};
                           });
  for (OpOperand *reader : readers)
    reader->set(tiles[0]);
}

static void materializeWrite(KernelOp kernel, OpOperand &yielded, UniqueNames &names) {
  auto type = dyn_cast<ITensorType>(yielded.get().getType());
  if (!type)
    return;
  unsigned position = yielded.getOperandNumber();
  ImplicitLocOpBuilder builder(kernel.getLoc(), yielded.getOwner());
  yielded.set(buildTask(builder, names.take("write_output_" + Twine(position)), type.getTrips(),
                        type.getSteps(), kernel.getResult(position).getType(),
                        [&](ValueRange indices, ValueRange tensor) -> Values {
                          Value tile = ITensorReadOp::create(builder, yielded.get());
                          return {insertTile(builder, tile, tensor[0], type.getMap(), indices)};
                        })[0]);
}

static void materializeFork(ITensorForkOp fork, UniqueNames &names) {
  ImplicitLocOpBuilder builder(fork.getLoc(), fork);
  ITensorType type = fork.getSource().getType();
  fork->replaceAllUsesWith(
      buildTask(builder, names.take("fork"), type.getTrips(), type.getSteps(),
                fork.getResultTypes(), [&](ValueRange, ValueRange streams) {
                  Value tile = ITensorReadOp::create(builder, fork.getSource());
                  Values written;
                  for (Value stream : streams)
                    written.push_back(ITensorWriteOp::create(builder, tile, stream));
                  return written;
                }));
  fork.erase();
}

/// Puts the padding into the lanes of a tile that lie outside the filled part of its block.
static Value padTile(ImplicitLocOpBuilder &builder, Value tile, ValueRange counters,
                     const ConverterPlan &plan, TypedAttr padding) {
  Location location = builder.getLoc();
  auto type = cast<RankedTensorType>(tile.getType());
  Values offsets = getValueOrCreateConstantIndexOp(
      builder, location,
      affine::makeComposedFoldedMultiResultAffineApply(builder, location, plan.readOffsets,
                                                       getAsOpFoldResult(counters)));
  return buildElementwise(builder, location, type, tile, [&](OpBuilder &inner, ValueRange read) {
    Values inside = buildIndices(inner, location, type.getRank());
    for (auto [dimension, index] : llvm::enumerate(inside))
      index = buildInRange(
          inner, location, arith::AddIOp::create(inner, location, offsets[dimension], index),
          plan.filledBegin[dimension], plan.filledEnd[dimension], plan.blocks.tile[dimension]);
    return buildChoice(inner, location, inside, read[0],
                       arith::ConstantOp::create(inner, location, padding));
  });
}

/// The name of the task or the input that `stream` comes from, through forks and converters.
static std::string originOf(Value stream) {
  while (Operation *source = stream.getDefiningOp()) {
    if (auto task = dyn_cast<TaskOp>(source))
      return task.getName().str();
    if (source->getNumOperands() == 0)
      return "stream";
    stream = source->getOperand(0);
  }
  return inputName(cast<BlockArgument>(stream));
}

static void materializeConverter(ITensorConverterOp converter, StringRef origin,
                                 UniqueNames &names) {
  ImplicitLocOpBuilder builder(converter.getLoc(), converter);
  Type element = converter.getType().getScalarType();
  ConverterPlan plan = ConverterPlan::of(TileOrder::of(converter.getSource().getType()),
                                         TileOrder::of(converter.getType()),
                                         converter.getPadLow().value_or(ArrayRef<int64_t>()));
  std::string name = names.take("convert_" + origin);
  ITensorType blockType = plan.blocks.type(element);
  Value blocks = buildFillTask(builder, names.take(name + "_fill"),
                               castTo(builder, converter.getSource(), plan.from.type(element)),
                               blockType, plan.writeOffsets);

  ITensorType tiles = plan.to.type(element);
  size_t shared = plan.blocks.trips.size();
  auto drainBlock = [&](ValueRange, ValueRange outer) {
    Value block = ITensorReadOp::create(builder, blocks);
    return buildLoops(
        builder, tiles.getTrips().drop_front(shared), tiles.getSteps().drop_front(shared), outer,
        [&](ValueRange counters, ValueRange stream) -> Values {
          Value tile = extractTile(builder, block, plan.to.tile, plan.readOffsets, counters);
          if (TypedAttr padding = converter.getPadValueAttr())
            tile = padTile(builder, tile, counters, plan, padding);
          return {ITensorWriteOp::create(builder, tile, stream[0])};
        });
  };
  Values drained = buildTask(builder, names.take(name + "_drain"), blockType.getTrips(),
                             blockType.getSteps(), tiles, drainBlock);
  converter.replaceAllUsesWith(castTo(builder, drained[0], converter.getType()));
  converter.erase();
}

static bool hasTensorTiles(Type type) {
  auto itensor = dyn_cast<ITensorType>(type);
  return !itensor || isa<RankedTensorType>(itensor.getTokenType());
}

static LogicalResult materialize(KernelOp kernel) {
  bool suits = llvm::all_of(kernel.getBody()->getArgumentTypes(), hasTensorTiles);
  for (Operation &op : *kernel.getBody())
    if (isa<ITensorConverterOp, YieldOp>(op))
      suits = suits && llvm::all_of(op.getOperandTypes(), hasTensorTiles) &&
              llvm::all_of(op.getResultTypes(), hasTensorTiles);
  if (!suits)
    return kernel.emitOpError("needs tensors as the tokens of its DMAs and converters");

  DenseMap<Operation *, std::string> origins;
  for (ITensorConverterOp converter : collect<ITensorConverterOp>(kernel))
    origins[converter] = originOf(converter.getSource());
  UniqueNames names;
  for (auto task : kernel.getOps<TaskOp>())
    names.take(task.getName());
  for (BlockArgument argument : llvm::reverse(kernel.getBody()->getArguments()))
    materializeRead(kernel, argument, names);
  for (OpOperand &yielded : kernel.getBody()->getTerminator()->getOpOperands())
    materializeWrite(kernel, yielded, names);
  for (ITensorForkOp fork : collect<ITensorForkOp>(kernel))
    materializeFork(fork, names);
  for (ITensorConverterOp converter : collect<ITensorConverterOp>(kernel))
    materializeConverter(converter, origins[converter], names);
  eraseDeadOps(kernel);
  return success();
}

namespace {

struct MaterializeKernel : impl::MaterializeKernelBase<MaterializeKernel> {
  using MaterializeKernelBase::MaterializeKernelBase;

  void runOnOperation() override {
    if (failed(forEach<KernelOp>(getOperation(), materialize)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
