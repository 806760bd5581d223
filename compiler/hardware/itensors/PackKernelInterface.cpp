#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/itensors/Runs.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_PACKKERNELINTERFACE
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

/// A tensor stored tile by tile, with its dimensions in the order in which loops walk them.
struct Packing {
  SmallVector<int64_t> outerOrder, tiledDimensions;
  SmallVector<OpFoldResult> tileSizes;
  RankedTensorType type;
  Order order; ///< On the packed tensor.
};

} // namespace

/// Empty if packing is not possible, or would change nothing.
static std::optional<Packing> packingFor(ITensorType itensor, RankedTensorType tensor) {
  Order order = Order::of(itensor);
  if (order.irregular || ArrayRef<int64_t>(order.fullShape()) != tensor.getShape() ||
      llvm::count(order.start, 0) != tensor.getRank() ||
      readsOf(order, tensor) > MemoryLimits::maxReads)
    return std::nullopt;
  SetVector<int64_t> outer;
  for (const Order::Loop &loop : llvm::reverse(order.loops)) {
    std::optional<unsigned> dimension = loop.dimension();
    if (dimension ? loop.strides[*dimension] % order.tile[*dimension] != 0 : !loop.replays())
      return std::nullopt;
    if (dimension)
      outer.insert(*dimension);
  }
  if (llvm::is_sorted(llvm::reverse(outer)) && isRun(order.tile, tensor.getShape()))
    return std::nullopt;
  outer.insert_range(llvm::reverse(llvm::seq(tensor.getRank())));

  Packing packing{.outerOrder = llvm::to_vector(llvm::reverse(outer))};
  SmallVector<int64_t> shape;
  for (int64_t dimension : packing.outerOrder)
    shape.push_back(tensor.getDimSize(dimension) / order.tile[dimension]);
  Extents tile(shape.size(), 1);
  for (auto [dimension, size] : llvm::enumerate(order.tile))
    if (size > 1) {
      packing.tiledDimensions.push_back(static_cast<int64_t>(dimension));
      packing.tileSizes.push_back(getAsIndexOpFoldResult(tensor.getContext(), size));
      shape.push_back(size);
      tile.push_back(size);
    }
  packing.type = tensor.clone(shape);
  packing.order = Order::single(tile);
  for (const Order::Loop &loop : order.loops) {
    unsigned dimension = loop.dimension().value_or(0);
    packing.order.addLoop(loop.trips,
                          llvm::find(packing.outerOrder, dimension) - packing.outerOrder.begin(),
                          loop.strides[dimension] / order.tile[dimension]);
  }
  return suitsMemory(packing.order, packing.type, maxTokenBits) ? std::optional(packing)
                                                                : std::nullopt;
}

/// Packing in the order behind a converter makes the converter needless.
static void packInput(KernelOp kernel, BlockArgument argument) {
  OpOperand &input = kernel->getOpOperand(argument.getArgNumber());
  auto tensor = cast<RankedTensorType>(input.get().getType());
  Value tiles = argument;
  if (auto converter =
          argument.hasOneUse() ? dyn_cast<ITensorConverterOp>(*argument.user_begin()) : nullptr;
      converter && !converter.getPadValue() && packingFor(converter.getType(), tensor))
    tiles = converter;
  auto type = cast<ITensorType>(tiles.getType());
  std::optional<Packing> packing = packingFor(type, tensor);
  if (!packing)
    return;
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  Value empty = tensor::EmptyOp::create(builder, packing->type, ValueRange());
  input.set(linalg::PackOp::create(builder, input.get(), empty, packing->tiledDimensions,
                                   packing->tileSizes, std::nullopt, packing->outerOrder)
                .getResult());
  builder.setInsertionPointToStart(kernel.getBody());
  argument.setType(packing->order.type(tensor.getElementType()));
  auto unpacked = ITensorRepackOp::create(builder, type, argument);
  tiles.replaceAllUsesExcept(unpacked, unpacked);
}

static void packResult(KernelOp kernel, OpOperand &yielded) {
  Value result = kernel.getResult(yielded.getOperandNumber());
  auto tensor = cast<RankedTensorType>(result.getType());
  Value tiles = yielded.get();
  if (auto converter = tiles.getDefiningOp<ITensorConverterOp>();
      converter && !converter.getPadValue() && packingFor(converter.getSource().getType(), tensor))
    tiles = converter.getSource();
  std::optional<Packing> packing = packingFor(cast<ITensorType>(tiles.getType()), tensor);
  if (!packing)
    return;
  ImplicitLocOpBuilder builder(kernel.getLoc(), yielded.getOwner());
  yielded.set(
      ITensorRepackOp::create(builder, packing->order.type(tensor.getElementType()), tiles));
  result.setType(packing->type);
  builder.setInsertionPointAfter(kernel);
  Value empty = tensor::EmptyOp::create(builder, tensor, ValueRange());
  auto unpack = linalg::UnPackOp::create(builder, result, empty, packing->tiledDimensions,
                                         packing->tileSizes, packing->outerOrder);
  result.replaceAllUsesExcept(unpack.getResult(), unpack);
}

namespace {

struct PackKernelInterface : impl::PackKernelInterfaceBase<PackKernelInterface> {
  using Base::Base;

  void runOnOperation() override {
    closeKernels(getOperation());
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      for (BlockArgument argument : kernel.getBody()->getArguments())
        if (isa<ITensorType>(argument.getType()))
          packInput(kernel, argument);
      for (OpOperand &yielded : kernel.getBody()->getTerminator()->getOpOperands())
        if (isa<ITensorType>(yielded.get().getType()))
          packResult(kernel, yielded);
      eraseDeadOps(kernel);
    }
  }
};

} // namespace
} // namespace lockstep::hardware
