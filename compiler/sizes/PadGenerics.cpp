// Generics over padded tensors: the padding must reach no sum, and do nothing undefined.
#include "compiler/Rewriting.h"
#include "compiler/sizes/Padder.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::sizes {

/// Exporters read an open dimension at `extent == 1 ? 0 : index`, in case it is broadcast.
void Padder::dropIdleBroadcasts(linalg::GenericOp old, ArrayRef<Table> loops) {
  for (auto select : collect<arith::SelectOp>(old)) {
    Table condition = scalars.lookup(select.getCondition());
    auto index = select.getFalseValue().getDefiningOp<linalg::IndexOp>();
    if (condition && index && index->getParentOp() == old && isZeroInteger(select.getTrueValue()) &&
        llvm::all_of_zip(*condition, *loops[index.getDim()],
                         [](int64_t holds, int64_t extent) { return holds == 0 || extent <= 1; })) {
      select.replaceAllUsesWith(index.getResult());
      select.erase();
    }
  }
}

/// Gives the element of a new last input.
static Value addInput(linalg::GenericOp generic, Value tensor, AffineMap map) {
  unsigned position = generic.getNumDpsInputs();
  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  maps.insert(maps.begin() + position, map);
  generic.getInputsMutable().append(tensor);
  generic.setIndexingMapsAttr(Builder(generic).getAffineMapArrayAttr(maps));
  return generic.getBody()->insertArgument(position, getElementTypeOrSelf(tensor),
                                           generic.getLoc());
}

/// A gather at the loops' own indices is an operand, which can be vectorized and streamed.
static void readInPlace(linalg::GenericOp generic, tensor::ExtractOp gather) {
  Builder builder(generic);
  SmallVector<int64_t> loops = generic.getStaticLoopRanges();
  SmallVector<AffineExpr> position;
  for (auto [index, extent] :
       llvm::zip(gather.getIndices(), gather.getTensor().getType().getShape())) {
    auto loop = index.getDefiningOp<linalg::IndexOp>();
    if (loop ? loops[loop.getDim()] != extent : !isZeroInteger(index) || extent != 1)
      return;
    position.push_back(loop ? builder.getAffineDimExpr(loop.getDim())
                            : builder.getAffineConstantExpr(0));
  }
  gather.replaceAllUsesWith(
      addInput(generic, gather.getTensor(),
               AffineMap::get(loops.size(), 0, position, builder.getContext())));
  gather.erase();
}

/// The operand that is folded into an accumulator, and a value that would change nothing there.
static std::pair<OpOperand *, TypedAttr> termOf(Value accumulator, Value yielded) {
  Operation *op = yielded.getDefiningOp();
  if (!op || op->getNumOperands() != 2 || !yielded.hasOneUse() || !accumulator.hasOneUse() ||
      *accumulator.user_begin() != op)
    return {};
  OpOperand *term = &op->getOpOperand(1 - accumulator.use_begin()->getOperandNumber());
  if (isa<arith::AddFOp>(op))
    return {term, FloatAttr::get(yielded.getType(), -0.0)};
  if (!isa<arith::AddIOp, arith::MulIOp, arith::MulFOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp,
           arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp, arith::MaximumFOp,
           arith::MinimumFOp>(op) ||
      yielded.getType().isIndex())
    return {};
  return {term, arith::getNeutralElement(op).value_or(nullptr)};
}

/// The operands that can make the op undefined, and a value for them that cannot.
static std::pair<MutableArrayRef<OpOperand>, int64_t> riskOf(Operation *op) {
  if (isa<tensor::ExtractOp>(op))
    return {op->getOpOperands().drop_front(), 0};
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp,
          arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    return {op->getOpOperands().drop_front(), 1};
  if (isa<cf::AssertOp>(op))
    return {op->getOpOperands(), 1};
  return {};
}

void Padder::mask(linalg::GenericOp fresh, ArrayRef<Table> loops) {
  Block *body = fresh.getBody();
  auto inner = ImplicitLocOpBuilder::atBlockBegin(fresh.getLoc(), body);
  Value inside = buildInside(inner, loops);
  Tables reductions(loops);
  for (auto [extent, kind] : llvm::zip(reductions, fresh.getIteratorTypesArray()))
    extent = linalg::isReductionIterator(kind) ? extent : nullptr;
  Value counts = buildInside(inner, reductions);
  auto replaceOutside = [&](Value condition, OpOperand &use, Value other) {
    use.set(arith::SelectOp::create(inner, condition, use.get(), other));
  };

  for (Operation *op : collect<Operation *>(fresh))
    for (auto [uses, harmless] = riskOf(op); OpOperand &use : uses) {
      inner.setInsertionPoint(op);
      if (inside && !matchPattern(use.get(), m_Constant()))
        replaceOutside(
            inside, use,
            arith::ConstantOp::create(inner, inner.getIntegerAttr(use.get().getType(), harmless)));
    }
  if (!counts)
    return;
  for (auto [accumulator, yielded] :
       llvm::zip(fresh.getRegionOutputArgs(), body->getTerminator()->getOpOperands())) {
    // A neutral term leaves the reduction one that a tree can do.
    auto [term, neutral] = termOf(accumulator, yielded.get());
    inner.setInsertionPoint(neutral ? term->getOwner() : yielded.getOwner());
    if (neutral)
      replaceOutside(counts, *term, arith::ConstantOp::create(inner, neutral));
    else
      replaceOutside(counts, yielded, accumulator);
  }
}

LogicalResult Padder::copyGeneric(linalg::GenericOp old) {
  Tables loops(old.getNumLoops());
  for (auto [operand, map] : llvm::zip(old->getOperands(), old.getIndexingMapsArray()))
    for (auto [extent, position] : llvm::zip(shapeOf(operand), map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(position))
        if (Table known = std::exchange(loops[loop.getPosition()], extent);
            known && known != extent)
          return old.emitError() << "the operands have extents for loop " << loop.getPosition()
                                 << " that differ at some run-time sizes; give them the same size";
  if (Operation *inner = findOp(old, llvm::IsaPred<tensor::DimOp>))
    return inner->emitError("this needs a constant dimension to be compiled with run-time sizes");

  dropIdleBroadcasts(old, loops);
  // Whatever is derived from a window's whole input, such as a scale, must not see garbage.
  SmallVector<std::pair<unsigned, Value>> windows;
  for (OpOperand *input : old.getDpsInputOperands())
    if (!old.getMatchingIndexingMap(input).isProjectedPermutation(/*allowZeroInResults=*/true))
      windows.emplace_back(input->getOperandNumber(), zeroPadded(input->get()));
  auto fresh = cast<linalg::GenericOp>(builder.clone(*old, copies));
  for (auto [position, tensor] : windows)
    fresh->setOperand(position, tensor);
  for (auto [before, after, init] :
       llvm::zip(old->getResults(), fresh->getResults(), old.getOutputs())) {
    after.setType(copies.lookup(init).getType());
    define(before, after, shapeOf(init));
  }
  for (auto gather : llvm::to_vector(fresh.getBody()->getOps<tensor::ExtractOp>()))
    if (gather.getTensor().getParentBlock() != fresh.getBody())
      readInPlace(fresh, gather);
  mask(fresh, loops);
  return success();
}

void Padder::passSizesAsOperands() {
  DenseSet<Value> fromSizes;
  for (Value size : sizeValues)
    fromSizes.insert(size.getDefiningOp()->getOperand(0));
  auto isSize = [&](Value value) { return fromSizes.contains(value); };
  for (Operation &op : *builder.getBlock()) {
    if (op.getNumResults() == 1 && op.getNumRegions() == 0 && isMemoryEffectFree(&op) &&
        !isa<ShapedType>(op.getResult(0).getType()) && llvm::any_of(op.getOperands(), isSize))
      fromSizes.insert(op.getResult(0));
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (!generic)
      continue;
    for (OpOperand *input : generic.getDpsInputOperands())
      if (isSize(input->get())) {
        generic.getMatchingBlockArgument(input).replaceAllUsesWith(input->get());
        OpBuilder before(generic);
        input->set(arith::ConstantOp::create(before, op.getLoc(),
                                             before.getZeroAttr(input->get().getType())));
      }
    IRMapping inBody;
    auto inner = OpBuilder::atBlockBegin(generic.getBody());
    std::function<void(Value)> sink = [&](Value value) {
      if (!isSize(value) || inBody.contains(value))
        return;
      Operation *source = value.getDefiningOp();
      if (isa<tensor::ExtractOp>(source) && source->getNumOperands() == 1)
        return inBody.map(value,
                          addInput(generic, source->getOperand(0),
                                   AffineMap::get(generic.getNumLoops(), 0, op.getContext())));
      llvm::for_each(source->getOperands(), sink);
      inner.clone(*source, inBody);
    };
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(generic->getRegions(), captured);
    llvm::for_each(captured, sink);
    for (Value value : llvm::make_filter_range(captured, isSize))
      replaceAllUsesInRegionWith(value, inBody.lookup(value), generic.getRegion());
  }
}

} // namespace lockstep::sizes
