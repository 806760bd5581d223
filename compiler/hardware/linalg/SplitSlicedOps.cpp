#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Routes.h"
#include "compiler/hardware/linalg/Constants.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Nest.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_SPLITSLICEDOPS
#include "compiler/hardware/TensorPasses.h.inc"

static bool overlap(tensor::ExtractSliceOp a, tensor::ExtractSliceOp b) {
  for (auto [aBegin, aSize, bBegin, bSize] : llvm::zip(a.getStaticOffsets(), a.getStaticSizes(),
                                                       b.getStaticOffsets(), b.getStaticSizes()))
    if (aBegin + aSize <= bBegin || bBegin + bSize <= aBegin)
      return false;
  return true;
}

/// The op's users, if they are all slices that do not overlap.
static SmallVector<tensor::ExtractSliceOp> disjointSlices(Operation *op) {
  SmallVector<tensor::ExtractSliceOp> slices;
  for (Operation *user : op->getUsers()) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
    if (!isStaticBox(slice) || slice->getBlock() != op->getBlock() ||
        slice.getType().getRank() == 0 ||
        llvm::any_of(slices, [&](tensor::ExtractSliceOp other) { return overlap(slice, other); }))
      return {};
    slices.push_back(slice);
  }
  llvm::sort(slices, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return slices;
}

static bool canSplit(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  return generic && generic->getNumResults() == 1 && !generic.hasDynamicShape() &&
         isMemoryEffectFree(op) && !hasSchedule(generic) &&
         llvm::all_of(generic->getOpOperands(), [&](OpOperand &operand) {
           return isPlain(generic.getMatchingIndexingMap(&operand), generic.getShape(&operand));
         });
}

static Value computeSlice(OpBuilder &builder, linalg::GenericOp generic,
                          tensor::ExtractSliceOp slice) {
  Location location = generic.getLoc();
  SmallVector<int64_t> begins(generic.getNumLoops(), 0);
  SmallVector<int64_t> extents = generic.getStaticLoopRanges();
  for (auto [position, offset, size] : llvm::zip(generic.getIndexingMapsArray().back().getResults(),
                                                 slice.getStaticOffsets(), slice.getStaticSizes()))
    if (auto loop = dyn_cast<AffineDimExpr>(position))
      std::tie(begins[loop.getPosition()], extents[loop.getPosition()]) = std::pair(offset, size);

  SmallVector<Value> operands;
  for (auto [operand, map] : llvm::zip(generic->getOperands(), generic.getIndexingMapsArray()))
    operands.push_back(map.getNumResults() == 0
                           ? operand
                           : buildSlice(builder, location, operand, map.compose(begins),
                                        Nest::tileOf(map, extents)));
  Operation *part = clone(builder, generic, operands.back().getType(), operands);
  for (linalg::IndexOp index : collect<linalg::IndexOp>(part)) {
    OpBuilder inner(index->getBlock(), std::next(index->getIterator()));
    auto moved = arith::AddIOp::create(inner, location, index,
                                       indexConstant(inner, location, begins[index.getDim()]));
    index.getResult().replaceAllUsesExcept(moved, moved);
  }
  return part->getResult(0);
}

/// The slice of a reshape as a tile of its source, if it is a box there too.
static std::optional<Order> beforeReshape(Operation *reshape, tensor::ExtractSliceOp slice) {
  ArrayRef<int64_t> from = cast<ShapedType>(reshape->getOperand(0).getType()).getShape();
  ArrayRef<int64_t> to = slice.getSourceType().getShape();
  for (auto [offset, size, extent] :
       llvm::zip(slice.getStaticOffsets(), slice.getStaticSizes(), to))
    if (offset % size != 0 || extent % size != 0)
      return std::nullopt;
  auto box = Order::covering(to, slice.getStaticSizes()).reshaped(to, from);
  if (!box || from.empty())
    return std::nullopt;
  box->start =
      delinearize(linearize(slice.getStaticOffsets(), computeStrides(to)), computeStrides(from));
  return box;
}

static void split(Operation *op) {
  if (op->getNumResults() != 1 || !isa<RankedTensorType>(op->getResult(0).getType()) ||
      !canSplit(isReshape(op) ? View::of(op->getResult(0)).source.getDefiningOp() : op))
    return;
  SmallVector<tensor::ExtractSliceOp> slices = disjointSlices(op);
  SmallVector<Order> boxes;
  for (size_t next = 0; isReshape(op) && next < slices.size(); ++next) {
    std::optional<Order> box = beforeReshape(op, slices[next]);
    if (!box)
      return;
    boxes.push_back(*box);
  }
  OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
  for (auto [number, slice] : llvm::enumerate(slices)) {
    Value part = isReshape(op) ? buildSlice(builder, slice.getLoc(), op->getOperand(0),
                                            boxes[number].start, boxes[number].tile)
                               : computeSlice(builder, cast<linalg::GenericOp>(op), slice);
    slice.replaceAllUsesWith(buildReshape(builder, slice.getLoc(), part, slice.getType()));
  }
  for (tensor::ExtractSliceOp slice : slices)
    slice.erase();
  if (!slices.empty())
    op->erase();
}

namespace {

struct SplitSlicedOps : impl::SplitSlicedOpsBase<SplitSlicedOps> {
  using Base::Base;

  void runOnOperation() override {
    for (func::FuncOp function : collect<func::FuncOp>(getOperation())) {
      // From the last, since splitting an op slices those before it.
      SmallVector<Operation *> ops(llvm::make_pointer_range(function.getOps()));
      llvm::for_each(llvm::reverse(ops), split);
      llvm::for_each(function.getOps<tensor::ExtractSliceOp>(), foldWeightSlice);
    }
  }
};

} // namespace
} // namespace lockstep::hardware
