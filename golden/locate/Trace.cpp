#include "golden/locate/Trace.h"

#include "golden/HostCalls.h"
#include "semantics/ir/Weights.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep {

static constexpr size_t mostBytes = size_t(1) << 30;

static bool isObservable(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (auto vector = dyn_cast<VectorType>(type); vector && vector.isScalable())
    return false;
  if (auto buffer = dyn_cast<MemRefType>(type); buffer && !buffer.isStrided())
    return false;
  return isa<RankedTensorType, MemRefType, VectorType>(type) ? element.isIntOrIndexOrFloat()
                                                             : type.isIntOrFloat();
}

/// They are most of a network's bytes, and a wrong one shows in the op that reads it.
static bool holdsWeights(Operation *op) {
  auto resource = op->getAttrOfType<DenseResourceElementsAttr>("value");
  return resource && (isWeight(resource) || dataOf(resource).size() > 1 << 16);
}

/// The buffer that `view` looks into.
static Value rootOf(Value view) {
  while (auto op = view.getDefiningOp<ViewLikeOpInterface>()) {
    if (!isa<MemRefType>(op.getViewSource().getType()) || isa<memref::ViewOp>(op))
      break;
    view = op.getViewSource();
  }
  return view;
}

/// What `op` makes or changes, each with the op that does it.
static llvm::MapVector<Value, Operation *> productsOf(Operation *op) {
  llvm::MapVector<Value, Operation *> products;
  op->walk([&](MemoryEffectOpInterface inner) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    inner.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      Value buffer = effect.getValue();
      if (!isa<MemoryEffects::Write>(effect.getEffect()) || !buffer ||
          !isa<MemRefType>(buffer.getType()))
        continue;
      buffer = rootOf(buffer);
      if (!op->isAncestor(buffer.getParentBlock()->getParentOp()) && buffer.getDefiningOp() != op)
        products[buffer] = inner;
    }
  });
  if (!isa<tensor::EmptyOp, bufferization::AllocTensorOp>(op))
    for (Value result : op->getResults())
      if (!isa<BaseMemRefType>(result.getType()))
        products[result] = op;
  return products;
}

static SmallVector<Location> placesOf(Location location) {
  SmallVector<Location> places;
  location->walk([&](Location inner) {
    if (isa<FileLineColRange>(inner))
      places.push_back(inner);
    return WalkResult::advance();
  });
  return places;
}

std::vector<Observation> trace(const Form &form, ArrayRef<Tensor> inputs,
                               InterpreterOptions options) {
  OwningOpRef<ModuleOp> copy = ModuleOp(form.module).clone();
  // A function of several blocks may loop, and each trip would be a call.
  std::vector<Operation *> ops;
  for (auto function : copy->getOps<func::FuncOp>())
    if (function.getBody().hasOneBlock())
      for (Operation &op : function.getBody().front().without_terminator())
        ops.push_back(&op);

  std::vector<Observation> observations;
  size_t bytes = 0;
  for (Operation *op : ops) {
    ImplicitLocOpBuilder builder(op->getLoc(), op->getNextNode());
    for (auto [value, maker] : productsOf(op)) {
      if (!isObservable(value.getType()) || holdsWeights(maker))
        continue;
      // Of a function that is called often, the first call is kept.
      auto observe = [&, name = maker->getName(), location = maker->getLoc(), seen = false](
                         ArrayRef<Tensor> values) mutable -> llvm::Expected<std::vector<Tensor>> {
        if (!std::exchange(seen, true) && bytes + values[0].bytes().size() <= mostBytes) {
          bytes += values[0].bytes().size();
          observations.push_back({name, location, placesOf(location), values[0]});
        }
        return std::vector<Tensor>();
      };
      callHost(builder, value, {}, observe, options);
    }
  }
  llvm::consumeError(form.run(*copy, inputs, options).takeError());
  return observations;
}

} // namespace lockstep
