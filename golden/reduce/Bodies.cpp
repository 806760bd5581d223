// Reductions that work on ops at any depth, and leave the entry's signature alone.
#include "golden/reduce/Reductions.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace lockstep::reduce {

/// The ops within functions and scripts, each before those that it holds.
static std::vector<Operation *> innerOps(const Candidate &candidate) {
  std::vector<Operation *> ops;
  candidate.module.get().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getParentOp() && !isa<ModuleOp>(op->getParentOp()))
      ops.push_back(op);
  });
  return ops;
}

/// An op of an unregistered dialect may be a terminator without saying so.
static bool endsBlock(Operation *op) {
  return op->mightHaveTrait<OpTrait::IsTerminator>() && !op->getNextNode();
}

static Value nearestValue(Operation *op, Type type) {
  for (; op->getBlock() && !op->hasTrait<OpTrait::IsIsolatedFromAbove>(); op = op->getParentOp()) {
    for (Operation *earlier = op->getPrevNode(); earlier; earlier = earlier->getPrevNode())
      for (Value result : earlier->getResults())
        if (result.getType() == type)
          return result;
    for (Value argument : op->getBlock()->getArguments())
      if (argument.getType() == type)
        return argument;
  }
  return nullptr;
}

static TypedAttr splatOf(Type type, int64_t number) {
  RankedTensorType shape = inputTypeOf(type);
  if (!shape || !shape.hasStaticShape() || isa<MemRefType>(type))
    return {};
  Type element = shape.getElementType();
  TypedAttr scalar = isa<FloatType>(element)
                         ? TypedAttr(FloatAttr::get(element, static_cast<double>(number)))
                         : IntegerAttr::get(element, APInt(elementBits(element), number));
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? TypedAttr(DenseElementsAttr::get(shaped, scalar)) : scalar;
}

/// A value or a constant, or null if there is none.
static OpFoldResult findStandIn(Operation *op, Type type, StandIn standIn) {
  if (standIn == StandIn::NearestValue)
    return nearestValue(op, type);
  if (standIn == StandIn::One || standIn == StandIn::Zero)
    return splatOf(type, standIn == StandIn::One ? 1 : 0);
  auto alike = llvm::filter_to_vector(op->getOperands(),
                                      [&](Value operand) { return operand.getType() == type; });
  if (alike.empty())
    return {};
  if (standIn == StandIn::LastOperand)
    return alike.back();
  // A constant would cut the flow of values that shows the finding.
  auto *varying =
      llvm::find_if(alike, [](Value operand) { return !matchPattern(operand, m_Constant()); });
  return varying == alike.end() ? alike.front() : *varying;
}

Reduction bypassOps(StandIn standIn) {
  auto list = [standIn](const Candidate &candidate) {
    std::vector<Operation *> ops = innerOps(candidate);
    llvm::erase_if(ops, [&](Operation *op) {
      // An op with no use needs no stand-in, so one kind of them is enough to try it.
      return endsBlock(op) || (op->use_empty() && standIn != StandIn::FirstOperand) ||
             llvm::any_of(op->getResults(), [&](Value result) {
               return !result.use_empty() && !findStandIn(op, result.getType(), standIn);
             });
    });
    return ops;
  };
  auto edit = [standIn](Candidate &, Operation *op) {
    OpBuilder builder(op);
    for (Value result : op->getResults()) {
      OpFoldResult found = findStandIn(op, result.getType(), standIn);
      if (result.use_empty() || !found)
        continue;
      Value value = dyn_cast<Value>(found);
      if (!value)
        value = arith::ConstantOp::create(builder, op->getLoc(),
                                          cast<TypedAttr>(cast<Attribute>(found)));
      result.replaceAllUsesWith(value);
    }
    if (op->use_empty())
      op->erase();
  };
  return overSites("bypassing ops", Reduction::Independent, list, edit);
}

/// Puts a copy of `block` in the place of `op`, whose results become the last values that the
/// block yields.
static void replaceByBlock(Operation *op, Block &block, ValueRange arguments) {
  if (block.empty() || block.getArgumentTypes() != arguments.getTypes())
    return;
  Operation &exit = block.back();
  if (exit.getNumOperands() < op->getNumResults())
    return;
  IRMapping copies;
  copies.map(block.getArguments(), arguments);
  OpBuilder builder(op);
  for (Operation &inner : llvm::drop_end(block, endsBlock(&exit) ? 1 : 0))
    builder.clone(inner, copies);
  for (auto [result, value] :
       llvm::zip(op->getResults(), exit.getOperands().take_back(op->getNumResults())))
    result.replaceAllUsesWith(copies.lookupOrDefault(value));
  op->erase();
}

static func::FuncOp calleeOf(Operation *call) {
  return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, cast<func::CallOp>(call).getCalleeAttr());
}

Reduction inlineCalls() {
  auto list = [](const Candidate &candidate) {
    std::vector<Operation *> ops = innerOps(candidate);
    llvm::erase_if(ops, [](Operation *op) {
      func::FuncOp callee = isa<func::CallOp>(op) ? calleeOf(op) : nullptr;
      return !callee || !callee.getBody().hasOneBlock() || callee->isAncestor(op);
    });
    return ops;
  };
  return overSites("inlining calls", Reduction::Independent, list,
                   [](Candidate &, Operation *call) {
                     if (func::FuncOp callee = calleeOf(call); !callee->isAncestor(call))
                       replaceByBlock(call, callee.front(), call->getOperands());
                   });
}

/// What the block of a loop is given first.
static SmallVector<Value> firstArguments(LoopLikeOpInterface loop) {
  SmallVector<Value> arguments;
  OpBuilder builder(loop);
  std::optional<SmallVector<OpFoldResult>> starts = loop.getLoopLowerBounds();
  size_t counters = loop->getRegion(0).getNumArguments() - loop.getInits().size();
  for (size_t position = 0; position < counters; ++position)
    arguments.push_back(getValueOrCreateConstantIndexOp(
        builder, loop.getLoc(),
        starts && position < starts->size() ? (*starts)[position] : builder.getIndexAttr(0)));
  llvm::append_range(arguments, loop.getInits());
  return arguments;
}

static void unwrap(Operation *op, unsigned side) {
  if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    OpBuilder builder(op);
    SmallVector<Value> operands(branch.getSuccessorOperands(side).getForwardedOperands());
    if (isa<LLVM::LLVMDialect>(op->getDialect()))
      LLVM::BrOp::create(builder, op->getLoc(), operands, op->getSuccessor(side));
    else
      cf::BranchOp::create(builder, op->getLoc(), op->getSuccessor(side), operands);
    op->erase();
    return;
  }
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  replaceByBlock(op, op->getRegion(side).front(),
                 loop ? firstArguments(loop) : SmallVector<Value>());
}

Reduction unwrapControl() {
  using Side = std::pair<Operation *, unsigned>;
  auto list = [](const Candidate &candidate) {
    std::vector<Side> sides;
    for (Operation *op : innerOps(candidate)) {
      if (isa<BranchOpInterface>(op) && op->getNumSuccessors() > 1)
        for (unsigned side = 0; side < op->getNumSuccessors(); ++side)
          sides.emplace_back(op, side);
      for (Region &region : op->getRegions())
        if (region.hasOneBlock() && (isa<LoopLikeOpInterface>(op) ? region.getRegionNumber() == 0
                                                                  : region.getNumArguments() == 0))
          sides.emplace_back(op, region.getRegionNumber());
    }
    return sides;
  };
  return overSites("unwrapping loops and branches", Reduction::Alternatives, list,
                   [](Candidate &, Side side) { unwrap(side.first, side.second); });
}

static void dropInput(linalg::GenericOp op, unsigned position) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.erase(maps.begin() + position);
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  op.getInputsMutable().erase(position);
  op.getBody()->eraseArgument(position);
}

/// Wherever the loop used the value, it gets the initial one.
template <typename Loop>
static void dropCarried(Loop loop, unsigned position, MutableOperandRange inits) {
  Value initial = inits[position].get();
  BlockArgument carried = loop.getRegionIterArgs()[position];
  carried.replaceAllUsesWith(initial);
  loop.getResult(position).replaceAllUsesWith(initial);
  loop.getBody()->back().eraseOperand(position);
  loop.getBody()->eraseArgument(carried.getArgNumber());
  inits.erase(position);
  IRRewriter rewriter(loop.getContext());
  llvm::BitVector dropped(loop.getNumResults());
  rewriter.eraseOpResults(loop, dropped.set(position));
}

Reduction dropUnusedOperands() {
  using Operand = std::pair<Operation *, unsigned>;
  auto list = [](const Candidate &candidate) {
    std::vector<Operand> operands;
    for (Operation *op : innerOps(candidate)) {
      if (auto generic = dyn_cast<linalg::GenericOp>(op))
        for (unsigned position = 0; position < generic.getInputs().size(); ++position)
          if (generic.getBody()->getArgument(position).use_empty())
            operands.emplace_back(op, position);
      if (isa<scf::ForOp, affine::AffineForOp>(op))
        for (unsigned position = 0; position < op->getNumResults(); ++position)
          operands.emplace_back(op, position);
    }
    return operands;
  };
  auto edit = [](Candidate &, Operand operand) {
    unsigned position = operand.second;
    llvm::TypeSwitch<Operation *>(operand.first)
        .Case([&](linalg::GenericOp op) { dropInput(op, position); })
        .Case([&](scf::ForOp loop) { dropCarried(loop, position, loop.getInitArgsMutable()); })
        .Case([&](affine::AffineForOp loop) {
          // Its accessor gives no range that would keep the operand segments up to date.
          auto &segments = loop.getProperties().operandSegmentSizes;
          MutableOperandRange inits(loop, loop.getNumControlOperands(), segments.back()--);
          dropCarried(loop, position, inits);
        });
  };
  return overSites("dropping operands", Reduction::Alternatives, list, edit);
}

} // namespace lockstep::reduce
