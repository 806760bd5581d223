#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/host/DataDependence.h"
#include "compiler/hardware/linalg/Generics.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_OUTLINEHOSTWORK
#include "compiler/hardware/TensorPasses.h.inc"

static bool isNumber(Type type) {
  return type.isSignlessIntOrIndex() ||
         isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

/// Whether host and hardware can hand each other such a value in memory.
static bool liesInMemory(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor && tensor.hasStaticShape() && tensor.getNumElements() > 0 &&
         isNumber(tensor.getElementType());
}

/// The op's operands, and what its regions take from outside.
static SetVector<Value> valuesUsedBy(Operation *op) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

namespace {

/// The ops of a function's block that go to the host with one loop.
class HostPart {
public:
  explicit HostPart(Operation *seed) : block(seed->getBlock()) {
    moved.insert(seed);
    for (size_t known = 0; known != moved.size() + copied.size();) {
      known = moved.size() + copied.size();
      addUsers();
      addSources();
      addOpsInBetween();
    }
  }

  /// Gives a function that is in no module yet, and leaves a call of it.
  func::FuncOp outline(StringRef name, Operation *loop) {
    SmallVector<Operation *> ops = llvm::filter_to_vector(llvm::make_pointer_range(*block),
                                                          [&](Operation *op) { return has(op); });
    SetVector<Value> inputs;
    for (Operation *op : ops)
      inputs.insert_range(llvm::make_filter_range(
          valuesUsedBy(op), [&](Value value) { return !has(value.getDefiningOp()); }));

    ImplicitLocOpBuilder builder(loop->getLoc(), loop->getContext());
    auto function = func::FuncOp::create(
        builder, name, builder.getFunctionType(ValueRange(inputs.getArrayRef()).getTypes(), {}));
    function.setPrivate();
    function->setAttr(hostWorkAttribute, loop->getName().getIdentifier());
    builder.setInsertionPointToStart(function.addEntryBlock());
    IRMapping copies;
    copies.map(inputs, function.getArguments());
    for (Operation *op : ops)
      builder.clone(*op, copies);

    std::vector<SmallVector<OpOperand *>> exports = findExports(ops);
    SmallVector<Value> results;
    for (ArrayRef<OpOperand *> uses : exports) {
      Value result = copies.lookup(uses.front()->get());
      if (!liesInMemory(result))
        result = tensor::FromElementsOp::create(
            builder, RankedTensorType::get({}, result.getType()), result);
      results.push_back(result);
    }
    func::ReturnOp::create(builder, results);
    function.setType(
        builder.getFunctionType(function.getArgumentTypes(), ValueRange(results).getTypes()));

    builder.setInsertionPointAfter(ops.back());
    auto call = func::CallOp::create(builder, function, inputs.getArrayRef());
    for (auto [uses, tensor] : llvm::zip(exports, call.getResults())) {
      Value result = tensor;
      if (!liesInMemory(uses.front()->get()))
        result = tensor::ExtractOp::create(builder, tensor, ValueRange());
      for (OpOperand *use : uses)
        use->set(result);
    }
    for (Operation *op : llvm::reverse(ops))
      if (op->use_empty())
        op->erase();
    sortTopologically(block);
    return function;
  }

private:
  bool has(Operation *op) const { return moved.contains(op) || copied.contains(op); }
  Operation *userOf(OpOperand &use) const { return block->findAncestorOpInBlock(*use.getOwner()); }

  /// A linalg op can take a scalar from memory. Other users of what does not lie there come along.
  void addUsers() {
    for (size_t next = 0; next < moved.size(); ++next)
      for (OpOperand &use : moved[next]->getUses())
        if (Operation *user = userOf(use);
            !liesInMemory(use.get()) && !isa<func::ReturnOp>(user) &&
            !(isNumber(use.get().getType()) && isa<linalg::LinalgOp>(user)))
          moved.insert(user);
  }

  /// The host makes its own scalars, and whatever costs less to make than to fetch.
  void addSources() {
    SmallVector<Operation *> open(moved.getArrayRef());
    llvm::append_range(open, copied);
    while (!open.empty())
      for (Value value : valuesUsedBy(open.pop_back_val())) {
        Operation *source = value.getDefiningOp();
        if (!source || has(source) ||
            (liesInMemory(value) && !isView(source) &&
             !isa<arith::ConstantOp, tensor::EmptyOp, tensor::SplatOp, tensor::FromElementsOp,
                  linalg::FillOp>(source)))
          continue;
        bool isCheap = isMemoryEffectFree(source) && !findOp(source, isDataDependentLoop);
        (isCheap ? copied : moved).insert(source);
        open.push_back(source);
      }
  }

  /// An op that both waits for the host and is waited for cannot run before or after it.
  void addOpsInBetween() {
    DenseSet<Operation *> later;
    for (Operation &op : *block)
      if (moved.contains(&op) || llvm::any_of(valuesUsedBy(&op), [&](Value value) {
            return later.contains(value.getDefiningOp());
          }))
        later.insert(&op);
    for (Operation &op : llvm::reverse(*block))
      if (has(&op))
        for (Value value : valuesUsedBy(&op))
          if (later.contains(value.getDefiningOp()))
            moved.insert(value.getDefiningOp());
  }

  /// The uses of each result that the function needs. Each of the entry's results has its own.
  std::vector<SmallVector<OpOperand *>> findExports(ArrayRef<Operation *> ops) const {
    std::vector<SmallVector<OpOperand *>> exports;
    for (Operation *op : ops)
      for (Value result : moved.contains(op) ? op->getResults() : ValueRange()) {
        SmallVector<OpOperand *> shared;
        for (OpOperand &use : result.getUses())
          if (isa<func::ReturnOp>(use.getOwner()))
            exports.push_back({&use});
          else if (!moved.contains(userOf(use)))
            shared.push_back(&use);
        if (!shared.empty())
          exports.push_back(shared);
      }
    return exports;
  }

  Block *block;
  SetVector<Operation *> moved;
  SetVector<Operation *> copied; ///< Hardware may need these too.
};

} // namespace

static bool isHardwareWork(Operation &op) {
  return op.getNumOperands() > 0 && !hostCallee(&op) &&
         llvm::any_of(op.getResultTypes(), llvm::IsaPred<TensorType>);
}

static LogicalResult outlineLoops(func::FuncOp function) {
  if (!findOp(function, isDataDependentLoop))
    return success();
  if (!function.getFunctionBody().hasOneBlock())
    return function.emitError("hardware needs a function of one block; use a CPU path");
  eraseDeadOps(function);
  Operation *module = function->getParentOp();
  std::optional<Location> first;
  for (int number = 0; Operation *loop = findOp(function, isDataDependentLoop);) {
    first = first.value_or(loop->getLoc());
    std::string name;
    do
      name = "host_" + std::to_string(number++);
    while (SymbolTable::lookupSymbolIn(module, name));
    HostPart part(function.front().findAncestorOpInBlock(*loop));
    OpBuilder(function).insert(part.outline(name, loop));
  }
  if (first && llvm::none_of(function.getOps(), isHardwareWork))
    return emitError(*first, "hardware cannot run a loop whose trip count depends on data, and the "
                             "program has no other work; use a CPU path");
  return success();
}

namespace {

struct OutlineHostWork : impl::OutlineHostWorkBase<OutlineHostWork> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEach<func::FuncOp>(getOperation(), outlineLoops)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
