// Reductions that change what the entry takes and gives.
#include "golden/reduce/Reductions.h"

using namespace mlir;

namespace lockstep::reduce {

static bool isBuffer(Value value) { return isa<BaseMemRefType>(value.getType()); }

static bool isAllocation(Operation *op) {
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(op);
}

static bool isSource(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() || isa<tensor::EmptyOp>(op);
}

static bool canCut(Operation &op, Cut cut) {
  if (!llvm::all_of(op.getResults(), [](Value result) {
        return result.use_empty() || inputTypeOf(result.getType());
      }))
    return false;
  if (isSource(&op)) {
    Type type = op.getResult(0).getType();
    return isa<ShapedType>(type) ? cut == Cut::Arrays : cut == Cut::Scalars && !type.isIndex();
  }
  // A copy cannot stand for a view or an allocation. They go when their last user does.
  if (isAllocation(&op) || (isMemoryEffectFree(&op) && llvm::any_of(op.getResults(), isBuffer)))
    return false;
  return cut == Cut::Work || cut == Cut::WorkOnBuffer;
}

static std::vector<Operation *> cuttableOps(const Candidate &candidate, Cut cut) {
  std::vector<Operation *> ops;
  if (Block *body = candidate.straightBody())
    for (Operation &op : body->without_terminator())
      if (canCut(op, cut))
        ops.push_back(&op);
  return ops;
}

/// Runs the entry up to and including `last`. Gives `values`, then each buffer argument as it is
/// at that point.
static std::optional<std::vector<Tensor>> probe(const Candidate &candidate, Operation *last,
                                                ValueRange values,
                                                const InterpreterOptions &limits) {
  if (!candidate.hasEveryInput())
    return std::nullopt;
  IRMapping copies;
  Candidate copy{cast<ModuleOp>(candidate.module.get()->clone(copies)), candidate.entryName,
                 candidate.inputs};
  copy.setResults(llvm::map_to_vector(values, [&](Value value) { return copies.lookup(value); }));
  Block &body = *copy.straightBody();
  while (body.back().getPrevNode() != copies.lookup(last))
    body.back().getPrevNode()->erase();
  // A tensor that is filled only in part would be an undefined result.
  for (tensor::EmptyOp empty : llvm::make_early_inc_range(body.getOps<tensor::EmptyOp>())) {
    OpBuilder builder(empty);
    if (empty.getType().hasStaticShape() && inputTypeOf(empty.getType()))
      empty.replaceAllUsesWith(
          arith::ConstantOp::create(builder, empty.getLoc(), builder.getZeroAttr(empty.getType()))
              .getResult());
  }
  return llvm::expectedToOptional(interpret(*copy.module, copy.inputs, limits));
}

/// Whether an op before `point` may touch the buffer, directly or through a view.
static bool isTouchedBefore(Value buffer, Operation *point) {
  return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    if (isMemoryEffectFree(user) && !user->hasTrait<OpTrait::IsTerminator>())
      return llvm::any_of(user->getResults(), [&](Value view) {
        return isBuffer(view) && isTouchedBefore(view, point);
      });
    return point->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(point);
  });
}

static Tensor madeUpInput(Type type, size_t position) {
  RankedTensorType input = inputTypeOf(type);
  return input.hasStaticShape() ? countingTensor(input, 1 + (11 * position)) : Tensor();
}

static void cutOut(Candidate &candidate, ArrayRef<Operation *> ops, Cut cut,
                   const InterpreterOptions &limits) {
  Block &body = *candidate.straightBody();
  llvm::DenseSet<Operation *> gone(ops.begin(), ops.end());
  auto isGone = [&](Operation *op) { return gone.contains(body.findAncestorOpInBlock(*op)); };

  SmallVector<Value> needed;
  llvm::SetVector<Value> results(body.back().operand_begin(), body.back().operand_end());
  for (Operation *op : ops) {
    for (Value result : op->getResults()) {
      results.remove(result);
      if (llvm::any_of(result.getUsers(),
                       [&](Operation *user) { return user != &body.back() && !isGone(user); }))
        needed.push_back(result);
    }
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands()) {
        Operation *maker = operand.getDefiningOp();
        if (!maker || isGone(maker) || isSource(maker) || !inputTypeOf(operand.getType()))
          continue;
        if (isBuffer(operand) ? cut == Cut::WorkOnBuffer && isa<memref::AllocOp>(maker)
                              : llvm::all_of(operand.getUsers(), isGone))
          results.insert(operand);
      }
    });
  }

  bool hasBuffers = llvm::any_of(body.getArguments(), isBuffer);
  std::optional<std::vector<Tensor>> real =
      needed.empty() && !hasBuffers ? std::nullopt : probe(candidate, ops.back(), needed, limits);
  // A buffer that these ops were the first to touch starts as they left it.
  size_t next = needed.size();
  for (BlockArgument buffer : llvm::make_filter_range(body.getArguments(), isBuffer)) {
    if (real && next < real->size() && !isTouchedBefore(buffer, ops.front()))
      candidate.inputs[buffer.getArgNumber()] = std::move((*real)[next]);
    ++next;
  }
  candidate.setResults(results.getArrayRef());
  for (auto [position, value] : llvm::enumerate(needed))
    value.replaceAllUsesWith(candidate.addArgument(
        value.getType(), real ? std::move((*real)[position])
                              : madeUpInput(value.getType(), candidate.inputs.size())));
  for (Operation *op : llvm::reverse(ops))
    op->erase();
}

Reduction cutOps(Cut cut, std::function<InterpreterOptions()> limits) {
  return {"cutting ops out", Reduction::Independent,
          [cut](const Candidate &candidate) { return cuttableOps(candidate, cut).size(); },
          [cut, limits = std::move(limits)](Candidate &candidate, Span span) {
            std::vector<Operation *> ops = cuttableOps(candidate, cut);
            cutOut(candidate, span.of(ops), cut, limits());
          }};
}

Reduction passBuffersIn() {
  auto list = [](const Candidate &candidate) {
    std::vector<Operation *> ops;
    if (Block *body = candidate.straightBody())
      for (Operation &op : *body)
        if (isAllocation(&op) && op.getNumOperands() == 0 && inputTypeOf(op.getResult(0).getType()))
          ops.push_back(&op);
    return ops;
  };
  auto edit = [](Candidate &candidate, Operation *op) {
    Value buffer = op->getResult(0);
    for (Operation *user : llvm::make_early_inc_range(buffer.getUsers()))
      if (isa<memref::DeallocOp>(user))
        user->erase();
    buffer.replaceAllUsesWith(candidate.addArgument(
        buffer.getType(), madeUpInput(buffer.getType(), candidate.inputs.size())));
    op->erase();
  };
  return overSites("turning buffers into arguments", Reduction::Independent, list, edit);
}

Reduction dropResults() {
  return {"dropping results", Reduction::Independent,
          [](const Candidate &candidate) -> size_t {
            return candidate.straightBody() ? candidate.entry().getNumResults() : 0;
          },
          [](Candidate &candidate, Span span) {
            SmallVector<Value> results(candidate.straightBody()->back().getOperands());
            results.erase(results.begin() + span.begin, results.begin() + span.end);
            candidate.setResults(results);
          }};
}

Reduction dropArguments() {
  auto list = [](const Candidate &candidate) {
    std::vector<unsigned> unused;
    if (func::FuncOp entry = candidate.entry())
      for (BlockArgument argument : entry.getArguments())
        if (argument.use_empty())
          unused.push_back(argument.getArgNumber());
    return unused;
  };
  return overSites(
      "dropping arguments", Reduction::Independent, list,
      [](Candidate &candidate, unsigned position) { candidate.eraseArgument(position); });
}

Reduction dropSymbols() {
  auto list = [](const Candidate &candidate) {
    std::vector<Operation *> ops;
    candidate.module.get().walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto name = op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
      if (isa_and_present<ModuleOp>(op->getParentOp()) && op->getNumResults() == 0 &&
          (!name || name != candidate.entryName))
        ops.push_back(op);
    });
    return ops;
  };
  return overSites("dropping functions", Reduction::Independent, list,
                   [](Candidate &, Operation *op) { op->erase(); });
}

Reduction changeEntry() {
  auto list = [](const Candidate &candidate) {
    auto isStatic = [](Type type) {
      return inputTypeOf(type) && inputTypeOf(type).hasStaticShape();
    };
    std::vector<func::FuncOp> others;
    for (func::FuncOp function : candidate.module.get().getOps<func::FuncOp>())
      if (candidate.entry() && function != candidate.entry() && !function.isExternal() &&
          llvm::all_of(function.getArgumentTypes(), isStatic))
        others.push_back(function);
    return others;
  };
  // It takes the entry's name, which the case's options hold.
  auto edit = [](Candidate &candidate, func::FuncOp function) {
    candidate.entry().erase();
    function.setName(candidate.entryName);
    function.setPublic();
    candidate.inputs.clear();
    for (Type type : function.getArgumentTypes())
      candidate.inputs.push_back(madeUpInput(type, candidate.inputs.size()));
  };
  return overSites("starting from another function", Reduction::Alternatives, list, edit);
}

} // namespace lockstep::reduce
