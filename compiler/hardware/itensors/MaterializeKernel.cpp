#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Converters.h"
#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_MATERIALIZEKERNEL
#include "compiler/hardware/TensorPasses.h.inc"

/// A kernel's argument, numbered as the function's argument if it stands for one.
static std::string inputName(BlockArgument argument) {
  Operation *kernel = argument.getOwner()->getParentOp();
  auto input = dyn_cast<BlockArgument>(kernel->getOperand(argument.getArgNumber()));
  if (input)
    return "input_" + std::to_string(input.getArgNumber());
  bool isConstant = kernel->getOperand(argument.getArgNumber()).getDefiningOp<arith::ConstantOp>();
  return isConstant ? "constant" : "tensor";
}

/// A kernel's result, numbered as the function's result if it becomes one.
static std::optional<std::string> outputName(Value result) {
  for (OpOperand &use : result.getUses()) {
    if (isa<func::ReturnOp>(use.getOwner()))
      return "output_" + std::to_string(use.getOperandNumber());
    if (auto name =
            isView(use.getOwner()) ? outputName(use.getOwner()->getResult(0)) : std::nullopt)
      return name;
  }
  return std::nullopt;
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
  std::string name =
      names.take("write_" + outputName(kernel.getResult(position)).value_or("tensor"));
  yielded.set(buildTask(builder, name, type.getTrips(), type.getSteps(),
                        kernel.getResult(position).getType(),
                        [&](ValueRange indices, ValueRange tensor) -> Values {
                          Value tile = ITensorReadOp::create(builder, yielded.get());
                          return {insertTile(builder, tile, tensor[0], type.getMap(), indices)};
                        })[0]);
}

/// For each part, whether it has its turn in this iteration of the whole's loops. All parts of a
/// fork always have, and each of a join has one trip.
static Values buildTurns(ImplicitLocOpBuilder &builder, Operation *op, ITensorType whole,
                         TypeRange parts, ValueRange indices) {
  if (isa<ITensorForkOp>(op))
    return Values(parts.size());
  size_t loop =
      TypeSwitch<Operation *, size_t>(op)
          .Case<ITensorChunkOp, ITensorConcatOp>([](auto parted) { return parted.getLoop(); })
          .Default(indices.size() - 1);
  int64_t step = whole.getSteps()[loop];
  Values turns;
  int64_t end = 0;
  for (Type part : parts) {
    int64_t begin = end;
    end += step * (isa<ITensorJoinOp>(op) ? 1 : cast<ITensorType>(part).getTrips()[loop]);
    turns.push_back(buildInRange(builder, builder.getLoc(), indices[loop], begin, end,
                                 step * whole.getTrips()[loop]));
  }
  return turns;
}

static void materializeSplit(Operation *op, StringRef name) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value source = op->getOperand(0);
  auto type = cast<ITensorType>(source.getType());
  op->replaceAllUsesWith(buildTask(
      builder, name, type.getTrips(), type.getSteps(), op->getResultTypes(),
      [&](ValueRange indices, ValueRange streams) {
        Value tile = ITensorReadOp::create(builder, source);
        Values written;
        for (auto [stream, turn] :
             llvm::zip(streams, buildTurns(builder, op, type, op->getResultTypes(), indices)))
          written.push_back(ITensorWriteOp::create(builder, tile, stream, turn));
        return written;
      }));
  op->erase();
}

static void materializeMerge(Operation *op, StringRef name) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto type = cast<ITensorType>(op->getResult(0).getType());
  auto takeTurn = [&](ValueRange indices, ValueRange stream) -> Values {
    Value tile;
    for (auto [part, turn] : llvm::zip(
             op->getOperands(), buildTurns(builder, op, type, op->getOperandTypes(), indices))) {
      Value read = ITensorReadOp::create(builder, part, turn);
      tile = tile ? arith::SelectOp::create(builder, turn, read, tile) : read;
    }
    return {ITensorWriteOp::create(builder, tile, stream[0])};
  };
  op->getResult(0).replaceAllUsesWith(
      op->getNumOperands() == 1
          ? Value(ITensorRepackOp::create(builder, type, op->getOperand(0)))
          : buildTask(builder, name, type.getTrips(), type.getSteps(), type, takeTurn)[0]);
  op->erase();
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
    if (std::string name = names.take(task.getName()); name != task.getName())
      task.setName(name);
  for (BlockArgument argument : llvm::reverse(kernel.getBody()->getArguments()))
    materializeRead(kernel, argument, names);
  for (OpOperand &yielded : kernel.getBody()->getTerminator()->getOpOperands())
    materializeWrite(kernel, yielded, names);
  for (Operation *op : collect<Operation *>(kernel)) {
    StringRef kind = op->getName().stripDialect().split('_').second;
    if (isa<ITensorForkOp, ITensorChunkOp>(op))
      materializeSplit(op, names.take(kind));
    else if (isa<ITensorConcatOp, ITensorJoinOp>(op))
      materializeMerge(op, names.take(kind));
  }
  for (ITensorConverterOp converter : collect<ITensorConverterOp>(kernel)) {
    std::string name = names.take("convert_" + origins[converter]);
    std::string fill = names.take(name + "_fill");
    materializeConverter(converter, fill, names.take(name + "_drain"));
  }
  eraseDeadOps(kernel);
  return success();
}

namespace {

struct MaterializeKernel : impl::MaterializeKernelBase<MaterializeKernel> {
  using MaterializeKernelBase::MaterializeKernelBase;

  void runOnOperation() override {
    closeKernels(getOperation());
    if (failed(forEach<KernelOp>(getOperation(), materialize)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
