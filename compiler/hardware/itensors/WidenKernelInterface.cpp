#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/itensors/Runs.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_WIDENKERNELINTERFACE
#include "compiler/hardware/TensorPasses.h.inc"

/// The type that moves `edge`'s tensor in the longest words that a converter can take. Null if that
/// is `edge`'s own length.
static ITensorType widened(Type edge, Type outside, int64_t maxBits) {
  auto type = dyn_cast<ITensorType>(edge);
  if (!type || !isa<RankedTensorType>(type.getTokenType()))
    return nullptr;
  auto tensor = cast<RankedTensorType>(outside);
  Order order = Order::of(type);
  int64_t word = 1;
  for (int64_t length : memoryRuns(tensor, maxBits))
    if (auto run = runTile(tensor.getShape(), length);
        run && countBanks(*run, order.tile) <= maxBanks)
      word = length;
  if (word == computeProduct(order.tile))
    return nullptr;
  return memoryOrder(tensor, word, order, MemoryLimits::maxReads, /*crops=*/true)
      .type(tensor.getElementType());
}

static void widen(KernelOp kernel, int64_t maxBits) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), kernel.getBody());
  for (auto [argument, input] : llvm::zip(kernel.getBody()->getArguments(), kernel.getInputs()))
    if (ITensorType words = widened(argument.getType(), input.getType(), maxBits)) {
      auto tiles = ITensorConverterOp::create(builder, argument.getType(), argument, TypedAttr(),
                                              DenseI64ArrayAttr());
      argument.replaceAllUsesExcept(tiles, tiles);
      argument.setType(words);
    }
  Operation *yield = kernel.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  for (auto [yielded, result] : llvm::zip(yield->getOpOperands(), kernel.getResults()))
    if (ITensorType words = widened(yielded.get().getType(), result.getType(), maxBits))
      yielded.set(ITensorConverterOp::create(builder, words, yielded.get(), TypedAttr(),
                                             DenseI64ArrayAttr()));
  foldConverters(kernel);
}

namespace {

struct WidenKernelInterface : impl::WidenKernelInterfaceBase<WidenKernelInterface> {
  using Base::Base;

  void runOnOperation() override {
    if (maxWidenBitwidth < 1) {
      emitError(getOperation().getLoc(), "'max-widen-bitwidth' needs to be positive");
      return signalPassFailure();
    }
    closeKernels(getOperation());
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      widen(kernel, std::min<int64_t>(maxWidenBitwidth, INT32_MAX));
  }
};

} // namespace
} // namespace lockstep::hardware
