#include "compiler/groups/Access.h"

#include "compiler/intrinsics/calls/Place.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::groups {

static ArrayRef<int64_t> shapeOf(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

static bool isStatic(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasStaticShape() && type.getNumElements() > 0;
}

AffineExpr offsetIn(ArrayRef<int64_t> shape, ArrayRef<AffineExpr> indices, MLIRContext *context) {
  AffineExpr offset = getAffineConstantExpr(0, context);
  for (auto [index, stride] : llvm::zip(indices, computeStrides(shape)))
    offset = offset + index * stride;
  return offset;
}

std::optional<Indices> loopsAt(linalg::GenericOp op, OpOperand &operand,
                               ArrayRef<AffineExpr> indices) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  if (op.hasDynamicShape() || !map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return std::nullopt;
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  if (computeProduct(extents) != computeProduct(op.getShape(&operand)))
    return std::nullopt;
  Indices loops(extents.size(), getAffineConstantExpr(0, op.getContext()));
  for (auto [result, index, size] : llvm::zip(map.getResults(), indices, op.getShape(&operand))) {
    if (auto loop = dyn_cast<AffineDimExpr>(result))
      loops[loop.getPosition()] = index;
    else if (size != 1)
      return std::nullopt;
  }
  return loops;
}

Indices indicesOf(linalg::GenericOp op, OpOperand &operand, ArrayRef<AffineExpr> loops) {
  return llvm::map_to_vector(op.getMatchingIndexingMap(&operand).getResults(),
                             [&](AffineExpr index) { return index.replaceDims(loops); });
}

bool isReshape(Operation *op) {
  return isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ReshapeOp, tensor::CastOp>(
             op) &&
         isStatic(op->getOperand(0)) && isStatic(op->getResult(0));
}

bool onlyMoves(linalg::GenericOp op) {
  if (!op.hasPureTensorSemantics() || op.getNumResults() != 1 ||
      !llvm::all_of(op.getBody()->without_terminator(), llvm::IsaPred<arith::ConstantOp>) ||
      !llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
        return map.getNumSymbols() == 0 &&
               llvm::all_of(map.getResults(), std::mem_fn(&AffineExpr::isPureAffine));
      }))
    return false;
  OpOperand &output = *op.getDpsInitOperand(0);
  Indices origin(op.getRank(&output), getAffineConstantExpr(0, op.getContext()));
  return loopsAt(op, output, origin).has_value();
}

static bool stepThroughPad(tensor::PadOp pad, Access &access, Indices &indices) {
  TypedAttr filler;
  Value padding = pad.getConstantPaddingValue();
  if (!padding || !matchPattern(padding, m_Constant(&filler)) || !isStatic(pad.getSource()) ||
      !pad.getLow().empty() || (access.filler && access.filler != filler))
    return false;
  access.filler = filler;
  access.source = pad.getSource();
  for (auto [index, low, size] : llvm::zip(indices, pad.getStaticLow(), shapeOf(access.source))) {
    index = index - low;
    access.guards.append({index, -index + (size - 1)});
  }
  return true;
}

static bool stepThroughSlice(tensor::ExtractSliceOp slice, Access &access, Indices &indices) {
  if (slice->getNumOperands() > 1 || !isStatic(slice.getSource()))
    return false;
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  const AffineExpr *own = indices.begin();
  Indices outer;
  for (auto [dimension, offset, stride] :
       llvm::enumerate(slice.getStaticOffsets(), slice.getStaticStrides()))
    outer.push_back(dropped[dimension] ? getAffineConstantExpr(offset, slice.getContext())
                                       : *own++ * stride + offset);
  indices = outer;
  access.source = slice.getSource();
  return true;
}

/// Moves the access to what its source was made from, if that was only moved.
static bool stepBack(Access &access, Indices &indices) {
  Operation *maker = access.source.getDefiningOp();
  if (!maker || !isa<TensorType>(access.source.getType()))
    return false;
  if (auto pad = dyn_cast<tensor::PadOp>(maker))
    return stepThroughPad(pad, access, indices);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(maker))
    return stepThroughSlice(slice, access, indices);
  if (isReshape(maker)) {
    AffineExpr offset = offsetIn(shapeOf(access.source), indices, maker->getContext());
    access.source = maker->getOperand(0);
    indices = digitsOf(offset, shapeOf(access.source));
    return true;
  }
  auto mover = dyn_cast<linalg::GenericOp>(maker);
  if (!mover || !onlyMoves(mover))
    return false;
  access.source = mover.getBody()->getTerminator()->getOperand(0);
  if (auto element = dyn_cast<BlockArgument>(access.source);
      element && element.getOwner() == mover.getBody()) {
    OpOperand &operand = *mover.getMatchingOpOperand(element);
    indices = indicesOf(mover, operand, *loopsAt(mover, *mover.getDpsInitOperand(0), indices));
    access.source = operand.get();
  }
  return true;
}

static bool locateInBuffer(Access &access, ArrayRef<AffineExpr> indices) {
  while (auto cast = access.source.getDefiningOp<memref::CastOp>())
    access.source = cast.getSource();
  auto type = dyn_cast<MemRefType>(access.source.getType());
  SmallVector<int64_t> strides;
  int64_t start = 0;
  if (!type || failed(type.getStridesAndOffset(strides, start)) || ShapedType::isDynamic(start) ||
      llvm::any_of(strides, ShapedType::isDynamic))
    return false;
  access.offset = getAffineConstantExpr(start, type.getContext());
  for (auto [index, stride] : llvm::zip(indices, strides))
    access.offset = access.offset + index * stride;
  while (isa_and_present<memref::SubViewOp, memref::ExpandShapeOp, memref::CollapseShapeOp,
                         memref::CastOp, memref::TransposeOp, memref::ReinterpretCastOp>(
      access.source.getDefiningOp()))
    access.source = access.source.getDefiningOp()->getOperand(0);
  if (auto view = access.source.getDefiningOp<memref::ViewOp>())
    if (getConstantIntValue(view.getByteShift()).value_or(1) % widestAccess != 0)
      return false;
  type = dyn_cast<MemRefType>(access.source.getType());
  return type && isStatic(access.source) && type.getLayout().isIdentity() && !type.getMemorySpace();
}

std::optional<Access> Access::of(Value operand, Indices indices, const Ranges &loops) {
  Access access{operand, getElementTypeOrSelf(operand), getAffineConstantExpr(0, loops.context)};
  while (stepBack(access, indices))
    for (AffineExpr &index : indices)
      index = loops.simplify(index);
  if (isa<TensorType>(access.source.getType()))
    access.offset = offsetIn(shapeOf(access.source), indices, loops.context);
  else if (access.isInMemory() && !locateInBuffer(access, indices))
    return std::nullopt;
  access.offset = loops.simplify(access.offset);
  for (AffineExpr &guard : access.guards)
    guard = loops.simplify(guard);
  llvm::erase_if(access.guards, [&](AffineExpr guard) { return loops.of(guard).low >= 0; });
  return access;
}

bool Access::dependsOn(unsigned loop) const {
  auto has = [&](AffineExpr expression) { return expression.isFunctionOfDim(loop); };
  return source && (has(offset) || llvm::any_of(guards, has));
}

Access Access::at(ArrayRef<AffineExpr> loops) const {
  Access moved = *this;
  moved.offset = offset.replaceDims(loops);
  for (AffineExpr &guard : moved.guards)
    guard = guard.replaceDims(loops);
  return moved;
}

int64_t Access::lanesAlong(unsigned dimension, const Ranges &ranges, int64_t most) const {
  if (!isInMemory() || !intrinsics::isWholeBytes(element))
    return 1;
  AffineExpr own = getAffineDimExpr(dimension, ranges.context);
  AffineExpr lane = getAffineDimExpr(ranges.extents.size(), ranges.context);
  for (int64_t lanes = std::min(most, widestAccess / elementBytes(element)); lanes > 1;
       lanes /= 2) {
    if (ranges.extents[dimension] % lanes != 0)
      continue;
    Ranges split = ranges;
    split.extents[dimension] /= lanes;
    split.extents.push_back(lanes);
    auto isSameInAllLanes = [&](AffineExpr expression) {
      return !split.simplify(expression).isFunctionOfDim(ranges.extents.size());
    };
    AffineExpr first = offset.replace(own, own * lanes + lane) - lane;
    if (isSameInAllLanes(first) && split.simplify(first % lanes) == 0 &&
        llvm::all_of(guards, [&](AffineExpr guard) {
          // Its sign is what counts, and dividing keeps that.
          return isSameInAllLanes(guard.replace(own, own * lanes + lane).floorDiv(lanes));
        }))
      return lanes;
  }
  return 1;
}

} // namespace lockstep::groups
