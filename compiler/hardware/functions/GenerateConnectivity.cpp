#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Memories.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_GENERATECONNECTIVITY
#include "compiler/hardware/StreamPasses.h.inc"

static int64_t bytesMoved(BlockArgument argument) {
  auto pointer = dyn_cast<PointerType>(argument.getType());
  Type element = pointer ? pointer.getElementType() : getElementTypeOrSelf(argument);
  Traffic traffic = trafficOf(argument);
  return (traffic.read + traffic.written) *
         (element.isIntOrIndexOrFloat() ? elementBytes(element) : 1);
}

static void connect(ModuleOp module, int64_t channels) {
  // A memory lies on one channel, so all the arguments that it is passed for belong together.
  llvm::EquivalenceClasses<Value> memories;
  module.walk([&](Operation *op) {
    if (func::FuncOp callee = calleeOf(op); isLaunchable(callee))
      for (auto [argument, operand] : llvm::zip(callee.getArguments(), op->getOperands()))
        memories.unionSets(argument, rootMemory(operand));
  });
  SmallVector<func::FuncOp> kernels =
      llvm::filter_to_vector(module.getOps<func::FuncOp>(), isLaunchable);
  llvm::MapVector<Value, int64_t> bytes;
  for (func::FuncOp kernel : kernels)
    for (BlockArgument argument : kernel.getArguments())
      bytes[memories.getOrInsertLeaderValue(argument)] += 1 + bytesMoved(argument);

  auto traffic = bytes.getArrayRef();
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(traffic.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(-traffic[a].second, a) < std::pair(-traffic[b].second, b);
  });
  SmallVector<int64_t> loads(std::min<int64_t>(channels, std::ssize(traffic)), 0);
  DenseMap<Value, int64_t> channelOf;
  for (size_t memory : order) {
    int64_t *lightest = llvm::min_element(loads);
    *lightest += traffic[memory].second;
    channelOf[traffic[memory].first] = lightest - loads.begin();
  }

  for (auto earlier : llvm::make_early_inc_range(module.getOps<ConnectivityOp>()))
    earlier.erase();
  OpBuilder builder(module.getContext());
  for (func::FuncOp kernel : kernels) {
    builder.setInsertionPointAfter(kernel);
    ConnectivityOp::create(builder, kernel.getLoc(), kernel.getName(),
                           llvm::map_to_vector(kernel.getArguments(), [&](Value argument) {
                             return channelOf.lookup(memories.getLeaderValue(argument));
                           }));
  }
}

namespace {

struct GenerateConnectivity : impl::GenerateConnectivityBase<GenerateConnectivity> {
  using GenerateConnectivityBase::GenerateConnectivityBase;

  void runOnOperation() override {
    if (numHbmPort < 1) {
      emitError(getOperation().getLoc())
          << "'num-hbm-port' needs to be at least 1, and is " << numHbmPort.getValue();
      return signalPassFailure();
    }
    if (failed(requireFunctions(getOperation())))
      return signalPassFailure();
    connect(getOperation(), numHbmPort);
  }
};

} // namespace
} // namespace lockstep::hardware
