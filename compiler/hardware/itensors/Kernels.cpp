#include "compiler/hardware/itensors/Kernels.h"

#include "compiler/hardware/itensors/ConverterPlan.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/streams/Addresses.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Channels.h"

#include "mlir/Analysis/TopologicalSortUtils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

static ITensorType typeOf(Value itensor) { return cast<ITensorType>(itensor.getType()); }

bool hasUntiledOps(FunctionOpInterface function) {
  bool hasTasks = false;
  for (Operation &op : function.getFunctionBody().getOps()) {
    bool isTiled = isa<KernelOp>(op) || op.hasAttr(nestAttribute);
    hasTasks = hasTasks || isTiled;
    if (!isTiled && !isView(&op) && !hostCallee(&op) &&
        !isa<arith::ConstantOp, tensor::EmptyOp, TensorInstanceOp, func::ReturnOp, memref::AllocOp,
             memref::GetGlobalOp, memref::ReinterpretCastOp, bufferization::ToBufferOp,
             bufferization::ToTensorOp>(op))
      return true;
  }
  return !hasTasks;
}

bool isFusable(KernelOp kernel) {
  auto hasTensorTiles = [](Type type) {
    auto itensor = dyn_cast<ITensorType>(type);
    return itensor && isa<RankedTensorType>(itensor.getTokenType());
  };
  return !kernel->hasAttr(fusedAttribute) && kernel.getNumResults() > 0 &&
         llvm::all_of(kernel.getBody()->getArgumentTypes(), hasTensorTiles) &&
         llvm::all_of(kernel.getBody()->getTerminator()->getOperandTypes(), hasTensorTiles) &&
         llvm::all_of(kernel.getInputs(),
                      [](Value input) { return View::of(input).sourceType.hasStaticShape(); });
}

static bool isMadeIn(Value tensor, ArrayRef<KernelOp> group) {
  return llvm::is_contained(group, tensor.getDefiningOp<KernelOp>());
}

static Order madeOrder(Value result) {
  Operation *yield = result.getDefiningOp<KernelOp>().getBody()->getTerminator();
  return Order::of(typeOf(yield->getOperand(cast<OpResult>(result).getResultNumber())));
}

int64_t iterationsOf(KernelOp kernel) {
  int64_t most = 1;
  kernel.walk([&](scf::YieldOp end) { most = std::max(most, computeProduct(tripsAround(end))); });
  return most;
}

static Route routeTo(BlockArgument argument, ArrayRef<KernelOp> group, const MemoryLimits &memory) {
  auto kernel = cast<KernelOp>(argument.getOwner()->getParentOp());
  View view = View::of(kernel.getInputs()[argument.getArgNumber()]);
  Order wanted = Order::of(typeOf(argument));
  return isMadeIn(view.source, group)
             ? Route::fromStream(view, madeOrder(view.source), wanted)
             : Route::fromMemory(view, wanted, iterationsOf(kernel), memory);
}

int64_t bitsToJoin(KernelOp kernel, ArrayRef<KernelOp> group, const MemoryLimits &memory) {
  int64_t bits = 0;
  for (BlockArgument argument : kernel.getBody()->getArguments())
    bits += routeTo(argument, group, memory).storedBits;
  kernel.walk([&](Operation *op) {
    if (auto converter = dyn_cast<ITensorConverterOp>(op))
      bits += ConverterPlan::of(Order::of(typeOf(converter.getSource())),
                                Order::of(converter.getType()))
                  .storedElements() *
              elementBits(converter.getType().getScalarType());
    // A table that is sliced or gathered from is a constant, or a block that another task fills.
    if (isa<tensor::ExtractSliceOp, tensor::ExtractOp>(op))
      bits += tokenBits(op->getOperand(0).getType());
  });
  return bits;
}

/// A tensor of up to a BRAM is read once for all its readers: a FIFO costs less than another DMA.
static constexpr int64_t largestForkedBits = 32 * 1024;

namespace {

class Fusion {
public:
  Fusion(ArrayRef<KernelOp> group, const MemoryLimits &memory)
      : group(group), memory(memory), builder(group.back()->getParentOp()->getLoc(), group.back()) {
  }

  void run() {
    for (KernelOp kernel : group)
      for (Value result : kernel.getResults())
        findExports(result);
    // A function's results come first and in its order, since their DMAs are named by position.
    llvm::sort(exports, [](const Export &a, const Export &b) { return a.rank < b.rank; });
    auto types =
        llvm::map_to_vector(exports, [](const Export &each) { return each.tensor.getType(); });
    fused = KernelOp::create(builder, types, ValueRange());
    fused->setAttr(fusedAttribute, builder.getUnitAttr());
    builder.createBlock(&fused.getRegion());
    for (KernelOp kernel : group)
      absorb(kernel);
    Values results;
    for (const Export &each : exports) {
      View view = View::of(each.tensor);
      Route route = Route::toMemory(view, madeOrder(view.source), memory, each.rank < UINT_MAX);
      results.push_back(follow(route, streams.lookup(view.source), view));
    }
    YieldOp::create(builder, results);
    for (auto [each, result] : llvm::zip(exports, fused.getResults()))
      for (OpOperand *use : each.uses)
        use->set(result);
    Block *block = fused->getBlock();
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
      if (op.use_empty() && (isView(&op) || llvm::is_contained(group, dyn_cast<KernelOp>(op))))
        op.erase();
    sortTopologically(block);
  }

private:
  /// A tensor that goes to external memory.
  struct Export {
    Value tensor;
    SmallVector<OpOperand *> uses;
    size_t rank = 0;
  };

  bool isWantedOutside(Operation *user) const {
    if (!isView(user))
      return !llvm::is_contained(group, dyn_cast<KernelOp>(user));
    return llvm::any_of(user->getUsers(), [&](Operation *next) { return isWantedOutside(next); });
  }

  void findExports(Value tensor) {
    Export shared{tensor};
    for (OpOperand &use : tensor.getUses()) {
      Operation *user = use.getOwner();
      if (!isWantedOutside(user))
        continue;
      if (isReshape(user))
        findExports(user->getResult(0));
      else if (isa<func::ReturnOp>(user))
        exports.push_back({tensor, {&use}, use.getOperandNumber()});
      else
        shared.uses.push_back(&use);
    }
    // Tokens that nothing wants must still be taken from their writer.
    if (!shared.uses.empty() || tensor.use_empty())
      exports.push_back({tensor, shared.uses, UINT_MAX + exports.size()});
  }

  /// Tasks can share a converter if it repeats nothing, so that a late one's FIFO stays short, or
  /// if neither can hold up the other: they run equally long, and wait for nothing else on chip.
  int64_t sharingKey(KernelOp kernel, const View &view, const Order &wanted) const {
    if (readsOf(wanted, view.type) == 1)
      return -1;
    auto streamed = llvm::count_if(
        kernel.getInputs(), [&](Value input) { return isMadeIn(View::of(input).source, group); });
    return streamed == 1 ? iterationsOf(kernel) : 0;
  }

  void absorb(KernelOp kernel) {
    builder.setLoc(kernel.getLoc());
    IRMapping copies;
    for (auto [tensor, argument] :
         llvm::zip(kernel.getInputs(), kernel.getBody()->getArguments())) {
      View view = View::of(tensor);
      Value source = streams.lookup(view.source);
      Order wanted = Order::of(typeOf(argument));
      int64_t key = source ? sharingKey(kernel, view, wanted) : 0;
      Value &supplied = converted[{tensor, wanted.merged().type(view.type.getElementType()), key}];
      if (Value earlier = forkable.lookup(view.source)) {
        supplied =
            follow(Route::fromStream(view, Order::of(typeOf(earlier)), wanted), earlier, view);
      } else if (!supplied || key == 0) {
        Route route = routeTo(argument, group, memory);
        supplied = follow(route, source ? source : readMemory(view, route.first), view);
      }
      copies.map(argument, castTo(builder, supplied, typeOf(argument)));
    }
    for (Operation &op : kernel.getBody()->without_terminator())
      builder.clone(op, copies);
    for (auto [tensor, itensor] :
         llvm::zip(kernel.getResults(), kernel.getBody()->getTerminator()->getOperands()))
      streams[tensor] = copies.lookup(itensor);
  }

  Value readMemory(const View &view, const Order &order) {
    fused.getInputsMutable().append(view.source);
    Value tiles =
        fused.getBody()->addArgument(order.type(view.type.getElementType()), view.source.getLoc());
    PortKind kind = memory.ports.kindFor(view.isArgument());
    if (kind == PortKind::Stream ||
        (kind == PortKind::External && tokenBits(view.sourceType) <= largestForkedBits &&
         order.tokens() * computeProduct(order.tile) == view.sourceType.getNumElements() &&
         llvm::all_of(llvm::seq<unsigned>(order.loops.size()),
                      [&](unsigned loop) { return order.cutsSlabs(loop); })))
      forkable[view.source] = tiles;
    return tiles;
  }

  Value follow(const Route &route, Value itensor, View view) {
    for (const auto &[step, order] : route.steps) {
      ITensorType type = order.type(view.type.getElementType());
      if (step == Route::Step::Reshape)
        itensor = ITensorReassociateOp::create(builder, type, itensor);
      else if (step == Route::Step::Pad)
        itensor = ITensorConverterOp::create(builder, type, itensor, constantPadding(view.pad),
                                             view.pad.getStaticLowAttr());
      else
        itensor =
            ITensorConverterOp::create(builder, type, itensor, TypedAttr(), DenseI64ArrayAttr());
    }
    return itensor;
  }

  ArrayRef<KernelOp> group;
  const MemoryLimits &memory;
  ImplicitLocOpBuilder builder;
  KernelOp fused;
  SmallVector<Export> exports;
  DenseMap<Value, Value> streams;
  DenseMap<Value, Value> forkable; ///< The DMAs that bring a stream or a small tensor, once.
  DenseMap<std::tuple<Value, Type, int64_t>, Value> converted;
};

} // namespace

void fuseKernels(ArrayRef<KernelOp> group, const MemoryLimits &memory) {
  if (!group.empty())
    Fusion(group, memory).run();
}

void closeKernels(Operation *root) {
  for (KernelOp kernel : collect<KernelOp>(root)) {
    auto suits = [](Value tensor, Type itensor) {
      Operation *source = tensor.getDefiningOp();
      return !(source && isView(source)) && llvm::none_of(tensor.getUsers(), isView) &&
             suitsMemory(Order::of(cast<ITensorType>(itensor)), cast<ShapedType>(tensor.getType()),
                         maxTokenBits);
    };
    if (!isFusable(kernel))
      continue;
    if (llvm::all_of_zip(kernel.getInputs(), kernel.getBody()->getArgumentTypes(), suits) &&
        llvm::all_of_zip(kernel.getResults(), kernel.getBody()->getTerminator()->getOperandTypes(),
                         suits) &&
        llvm::all_of(kernel.getResults(), [](Value result) { return result.hasOneUse(); }))
      kernel->setAttr(fusedAttribute, UnitAttr::get(kernel.getContext()));
    else
      fuseKernels(kernel, MemoryLimits());
  }
}

void foldConverters(KernelOp kernel) {
  for (ITensorConverterOp converter : collect<ITensorConverterOp>(kernel)) {
    Value source = converter.getSource();
    while (source.hasOneUse() && source.getDefiningOp<ITensorCastOp>())
      source = source.getDefiningOp()->getOperand(0);
    auto earlier = source.getDefiningOp<ITensorConverterOp>();
    if (earlier && source.hasOneUse() && !earlier.getPadValue() &&
        typeOf(earlier.getSource()).getFullShape() == earlier.getType().getFullShape())
      converter.getSourceMutable().set(earlier.getSource());
    ImplicitLocOpBuilder builder(converter.getLoc(), converter);
    if (!converter.getPadValue() &&
        TileOrder::of(typeOf(converter.getSource())).matches(TileOrder::of(converter.getType())))
      converter.replaceAllUsesWith(castTo(builder, converter.getSource(), converter.getType()));
  }
  eraseDeadOps(kernel);
}

} // namespace lockstep::hardware
