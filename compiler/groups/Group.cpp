#include "compiler/groups/Group.h"

#include "compiler/Rewriting.h"
#include "compiler/cpu/buffers/Buffers.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "compiler/tosa/TosaStep.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::groups {

static bool isScalar(Type type) { return type.isIntOrIndexOrFloat(); }

bool isLaneWise(linalg::GenericOp op) {
  return llvm::all_of(op.getBody()->without_terminator(), [](Operation &inner) {
    return llvm::all_of(inner.getResultTypes(), isScalar) &&
           (isa<arith::ConstantOp, linalg::IndexOp>(inner) ||
            (isa<arith::ArithDialect, math::MathDialect>(inner.getDialect()) &&
             !isa<arith::RemFOp>(inner) && OpTrait::hasElementwiseMappableTraits(&inner)));
  });
}

bool isHarmless(linalg::GenericOp op) {
  return isLaneWise(op) && llvm::all_of(op.getBody()->without_terminator(), [](Operation &inner) {
           return isSpeculatable(&inner) && (!isa<arith::RemSIOp, arith::RemUIOp>(inner) ||
                                             getConstantIntValue(inner.getOperand(1)) > 0);
         });
}

/// A linked function or an intrinsic is taken to compute its result and do nothing else.
static bool suitsThread(Operation *op) {
  if (isa<tensor::ExtractOp>(op))
    return cast<ShapedType>(op->getOperand(0).getType()).hasStaticShape();
  if (isa<memref::LoadOp, cf::AssertOp>(op))
    return true;
  if (!llvm::all_of(op->getOperandTypes(), isScalar) ||
      !llvm::all_of(op->getResultTypes(), isScalar))
    return false;
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr());
    return callee.isExternal() || intrinsics::isInStandIn(callee);
  }
  return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() || isMemoryEffectFree(op);
}

static bool hasPlainLoops(linalg::GenericOp op) {
  return !op.hasDynamicShape() && !llvm::is_contained(op.getStaticLoopRanges(), 0) &&
         (op.hasPureTensorSemantics() || op.hasPureBufferSemantics()) && op.getNumDpsInits() > 0 &&
         llvm::all_of(op.getBody()->getArgumentTypes(), isScalar) &&
         llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
           return map.getNumSymbols() == 0 &&
                  llvm::all_of(map.getResults(), std::mem_fn(&AffineExpr::isPureAffine));
         });
}

/// The loops that index the output, unless two points with other values of them share an element,
/// or a tensor's element has no point.
static std::optional<SmallVector<unsigned>> loopsOf(linalg::GenericOp op, OpOperand &output,
                                                    const Ranges &loops) {
  SmallVector<unsigned> found;
  for (auto [index, size] :
       llvm::zip(op.getMatchingIndexingMap(&output).getResults(), op.getShape(&output))) {
    Terms terms = loops.termsOf(index);
    auto loop =
        terms.multiples.size() == 1 ? dyn_cast<AffineDimExpr>(terms.multiples[0].first) : nullptr;
    if (!terms.multiples.empty() && (!loop || llvm::is_contained(found, loop.getPosition())))
      return std::nullopt;
    if (op.hasPureTensorSemantics() && size != (loop ? loops.extents[loop.getPosition()] : 1))
      return std::nullopt;
    if (loop)
      found.push_back(loop.getPosition());
  }
  return found;
}

static std::optional<Access> readOf(linalg::GenericOp op, OpOperand &operand,
                                    ArrayRef<AffineExpr> point, const Ranges &loops) {
  if (op.payloadUsesValueFromOperand(&operand))
    return Access::of(operand.get(), indicesOf(op, operand, point), loops);
  return Access{nullptr, getElementTypeOrSelf(operand.get()),
                getAffineConstantExpr(0, loops.context)};
}

/// The elementwise op that alone uses the result of the group's last op, at `indices`.
static std::optional<Group::Stage> nextStage(const Group &group, Value result, Indices indices) {
  while (result.hasOneUse() && isReshape(*result.user_begin())) {
    AffineExpr offset =
        offsetIn(cast<ShapedType>(result.getType()).getShape(), indices, result.getContext());
    result = result.user_begin()->getResult(0);
    indices = digitsOf(offset, cast<ShapedType>(result.getType()).getShape());
  }
  auto op = result.use_empty() ? nullptr : dyn_cast<linalg::GenericOp>(*result.user_begin());
  if (!op || op->getBlock() != group.root->getBlock() || !hasPlainLoops(op) || !isHarmless(op) ||
      onlyMoves(op) || op.getNumResults() != 1)
    return std::nullopt;
  AffineMap map = op.getMatchingIndexingMap(&*result.use_begin());
  std::optional<Indices> loops = loopsAt(op, *result.use_begin(), indices);
  OpOperand &output = *op.getDpsInitOperand(0);
  if (!loops || !loopsAt(op, output, indicesOf(op, output, *loops)) ||
      !llvm::all_of(result.getUses(), [&](OpOperand &use) {
        return use.getOwner() == op && op.getMatchingIndexingMap(&use) == map;
      }))
    return std::nullopt;
  Group::Stage stage{op, *loops};
  for (OpOperand &operand : op->getOpOperands())
    stage.operands.push_back(operand.get() == result ? std::nullopt
                                                     : readOf(op, operand, *loops, group.loops));
  return stage;
}

static bool findOutputs(Group &group, Indices point, function_ref<bool(Operation *)> mayFollow) {
  linalg::GenericOp last = group.root;
  while (last.getNumResults() == 1) {
    std::optional<Group::Stage> stage =
        nextStage(group, last.getResult(0), indicesOf(last, *last.getDpsInitOperand(0), point));
    if (!stage || (mayFollow && !mayFollow(stage->op)))
      break;
    last = stage->op;
    point = stage->loops;
    group.epilogue.push_back(std::move(*stage));
  }
  for (OpOperand &output : last.getDpsInitsMutable()) {
    Indices indices = indicesOf(last, output, point);
    std::optional<Access> access =
        last.hasPureBufferSemantics()
            ? Access::of(output.get(), indices, group.loops)
            : Access{nullptr, getElementTypeOrSelf(output.get()),
                     group.loops.simplify(
                         offsetIn(last.getShape(&output), indices, last.getContext()))};
    // A memref's strides may lead two points to one element.
    if (!access || !llvm::all_of(group.parallel, [&](unsigned loop) {
          return access->offset.isFunctionOfDim(loop);
        }))
      return false;
    group.outputs.push_back(*access);
  }
  return true;
}

std::optional<Group> Group::of(linalg::GenericOp root, function_ref<bool(Operation *)> mayFollow) {
  if (!hasPlainLoops(root) || cpu::readsWhatItWrites(root) ||
      findOp(root, [&](Operation *op) { return op != root && !suitsThread(op); }))
    return std::nullopt;
  Group group{root, {root.getContext(), root.getStaticLoopRanges()}};
  for (auto [position, output] : llvm::enumerate(root.getDpsInitsMutable())) {
    auto own = loopsOf(root, output, group.loops);
    if (!own || (position > 0 && !std::ranges::is_permutation(*own, group.parallel)))
      return std::nullopt;
    if (position == 0)
      group.parallel = *own;
  }
  Indices point;
  for (unsigned loop : llvm::seq(root.getNumLoops())) {
    point.push_back(getAffineDimExpr(loop, root.getContext()));
    if (group.loops.extents[loop] > 1 && !llvm::is_contained(group.parallel, loop))
      group.reduced.push_back(loop);
  }
  for (OpOperand &operand : root->getOpOperands()) {
    std::optional<Access> access = readOf(root, operand, point, group.loops);
    if (!access)
      return std::nullopt;
    (root.isDpsInput(&operand) ? group.inputs : group.starts).push_back(*access);
  }
  return findOutputs(group, point, mayFollow) ? std::optional(group) : std::nullopt;
}

SmallVector<Operation *> Group::epilogueOps() const {
  return llvm::map_to_vector(epilogue, [](const Stage &stage) -> Operation * { return stage.op; });
}

void Group::replaceWith(ValueRange buffers) const {
  linalg::GenericOp end = last();
  OpBuilder builder(end);
  for (auto [result, buffer] : llvm::zip(end.getResults(), buffers))
    result.replaceAllUsesWith(bufferization::ToTensorOp::create(
        builder, root->getLoc(), result.getType(), buffer, /*restrict=*/true, /*writable=*/true));
  // Reshapes may lie between the stages.
  SmallVector<Operation *> chain{root};
  while (chain.back() != end)
    chain.push_back(*chain.back()->user_begin());
  for (Operation *op : llvm::reverse(chain))
    op->erase();
}

SmallVector<int64_t> Group::extentsOf(ArrayRef<unsigned> some) const {
  return llvm::map_to_vector(some, [&](unsigned loop) { return loops.extents[loop]; });
}

int64_t Group::countOf(ArrayRef<unsigned> some) const { return llvm::product_of(extentsOf(some)); }

void Group::setLoops(Indices &point, ArrayRef<unsigned> some, AffineExpr index) const {
  for (auto [loop, digit] : llvm::zip(some, digitsOf(index, extentsOf(some))))
    point[loop] = digit;
}

Indices Group::origin() const {
  return Indices(loops.extents.size(), getAffineConstantExpr(0, loops.context));
}

std::pair<Indices, Ranges> Group::flatten(ArrayRef<ArrayRef<unsigned>> lists) const {
  Indices point = origin();
  Ranges flat{loops.context};
  for (ArrayRef<unsigned> some : lists) {
    setLoops(point, some, getAffineDimExpr(flat.extents.size(), loops.context));
    flat.extents.push_back(countOf(some));
  }
  return {point, flat};
}

Operation *combinerOf(linalg::GenericOp op, unsigned position) {
  Value accumulator = op.getRegionOutputArgs()[position];
  Value yielded = op.getBody()->getTerminator()->getOperand(position);
  Operation *combiner = yielded.getDefiningOp();
  if (!combiner || !yielded.hasOneUse() || !accumulator.hasOneUse() ||
      *accumulator.user_begin() != combiner)
    return nullptr;
  if (auto fused = dyn_cast<math::FmaOp>(combiner))
    return fused.getC() == accumulator ? combiner : nullptr;
  using namespace arith;
  return isa<AddFOp, MulFOp, MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp, AddIOp, MulIOp, AndIOp,
             OrIOp, XOrIOp, MaxSIOp, MinSIOp, MaxUIOp, MinUIOp>(combiner)
             ? combiner
             : nullptr;
}

bool reducesFloats(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  auto isReal = [](Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); };
  return (structured && structured.getNumReductionLoops() > 0 &&
          llvm::any_of(op->getOperandTypes(), isReal)) ||
         isa<linalg::SoftmaxOp>(op) || isTosaOnFloats(op);
}

SmallVector<linalg::GenericOp> outermostGenerics(ModuleOp module) {
  SmallVector<linalg::GenericOp> found;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && function.getBody().hasOneBlock())
      llvm::append_range(found, function.getOps<linalg::GenericOp>());
  return found;
}

/// The ops that were read through, and that nothing else uses.
static void eraseUnused(Block &block, DenseSet<Operation *> &pending) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (!isOpTriviallyDead(&op))
      continue;
    pending.erase(&op);
    op.erase();
  }
}

LogicalResult buildInTurn(ArrayRef<linalg::GenericOp> ops,
                          function_ref<TakenOps(linalg::GenericOp)> build) {
  if (ops.empty())
    return success();
  SmallVector<linalg::GenericOp> movers;
  SmallVector<linalg::GenericOp> others;
  DenseSet<Operation *> pending;
  for (linalg::GenericOp op : ops) {
    (onlyMoves(op) ? movers : others).push_back(op);
    pending.insert(op);
  }
  Block &block = *ops.front()->getBlock();
  for (linalg::GenericOp op : llvm::concat<linalg::GenericOp>(others, llvm::reverse(movers))) {
    if (pending.contains(op) && onlyMoves(op))
      eraseUnused(block, pending);
    if (!pending.erase(op))
      continue;
    TakenOps taken = build(op);
    if (failed(taken))
      return failure();
    for (Operation *stage : *taken)
      pending.erase(stage);
  }
  eraseUnused(block, pending);
  return success();
}

} // namespace lockstep::groups
