#include "compiler/hardware/itensors/Tasks.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

Values buildLoops(ImplicitLocOpBuilder &builder, ArrayRef<int64_t> trips, ArrayRef<int64_t> steps,
                  ValueRange carried, LoopBody body) {
  Values begins;
  Values ends;
  Values strides;
  for (auto [count, step] : llvm::zip(trips, steps)) {
    begins.push_back(indexConstant(builder, builder.getLoc(), 0));
    ends.push_back(indexConstant(builder, builder.getLoc(), count * step));
    strides.push_back(indexConstant(builder, builder.getLoc(), step));
  }
  // The callback is handed `builder` itself, placed in the innermost loop.
  return scf::buildLoopNest(builder, builder.getLoc(), begins, ends, strides, carried,
                            [&](OpBuilder &, Location, ValueRange indices, ValueRange values) {
                              return body(indices, values);
                            })
      .results;
}

Values buildTask(ImplicitLocOpBuilder &builder, StringRef name, ArrayRef<int64_t> trips,
                 ArrayRef<int64_t> steps, TypeRange results, LoopBody body) {
  Values inits;
  for (Type type : results)
    inits.push_back(isa<ITensorType>(type)
                        ? Value(ITensorEmptyOp::create(builder, type))
                        : Value(tensor::EmptyOp::create(builder, type, ValueRange())));
  auto task = TaskOp::create(builder, results, name, inits);
  OpBuilder::InsertionGuard restore(builder);
  Block *block = builder.createBlock(&task.getRegion(), {}, results,
                                     SmallVector<Location>(results.size(), builder.getLoc()));
  YieldOp::create(builder, buildLoops(builder, trips, steps, block->getArguments(), body));
  return task.getResults();
}

static SmallVector<Range> rangesOf(ImplicitLocOpBuilder &builder, ArrayRef<int64_t> tile,
                                   AffineMap offsets, ValueRange indices) {
  SmallVector<Range> ranges;
  for (auto [offset, size] :
       llvm::zip(affine::makeComposedFoldedMultiResultAffineApply(
                     builder, builder.getLoc(), offsets, getAsOpFoldResult(indices)),
                 tile))
    ranges.push_back({offset, builder.getIndexAttr(size), builder.getIndexAttr(1)});
  return ranges;
}

Value extractTile(ImplicitLocOpBuilder &builder, Value tensor, ArrayRef<int64_t> tile,
                  AffineMap offsets, ValueRange indices) {
  auto [starts, sizes, strides] =
      getOffsetsSizesAndStrides(rangesOf(builder, tile, offsets, indices));
  return tensor::ExtractSliceOp::create(builder, tensor, starts, sizes, strides);
}

Value insertTile(ImplicitLocOpBuilder &builder, Value tile, Value tensor, AffineMap offsets,
                 ValueRange indices) {
  auto [starts, sizes, strides] = getOffsetsSizesAndStrides(
      rangesOf(builder, cast<ShapedType>(tile.getType()).getShape(), offsets, indices));
  return tensor::InsertSliceOp::create(builder, tile, tensor, starts, sizes, strides);
}

Value buildFillTask(ImplicitLocOpBuilder &builder, StringRef name, Value tiles, ITensorType blocks,
                    AffineMap offsets) {
  auto type = cast<ITensorType>(tiles.getType());
  size_t shared = blocks.getTrips().size();
  auto fillBlock = [&](ValueRange, ValueRange stream) -> Values {
    Value empty = tensor::EmptyOp::create(builder, blocks.getTokenType(), ValueRange());
    Values filled =
        buildLoops(builder, type.getTrips().drop_front(shared), type.getSteps().drop_front(shared),
                   empty, [&](ValueRange indices, ValueRange block) -> Values {
                     Value tile = ITensorReadOp::create(builder, tiles);
                     return {insertTile(builder, tile, block[0], offsets, indices)};
                   });
    return {ITensorWriteOp::create(builder, filled[0], stream[0])};
  };
  return buildTask(builder, name, blocks.getTrips(), blocks.getSteps(), blocks, fillBlock)[0];
}

Value castTo(ImplicitLocOpBuilder &builder, Value itensor, ITensorType type) {
  return itensor.getType() == type ? itensor : ITensorCastOp::create(builder, type, itensor);
}

SmallVector<scf::ForOp> loopsAround(Operation *op) {
  SmallVector<scf::ForOp> loops;
  for (; auto loop = dyn_cast<scf::ForOp>(op->getParentOp()); op = loop)
    loops.insert(loops.begin(), loop);
  return loops;
}

AffineExpr expressionOf(OpFoldResult offset, ArrayRef<Value> indices, MLIRContext *context) {
  if (std::optional<int64_t> constant = getConstantIntValue(offset))
    return getAffineConstantExpr(*constant, context);
  auto value = cast<Value>(offset);
  if (const auto *found = llvm::find(indices, value); found != indices.end())
    return getAffineDimExpr(found - indices.begin(), context);
  auto apply = value.getDefiningOp<affine::AffineApplyOp>();
  if (!apply)
    return nullptr;
  SmallVector<AffineExpr> operands;
  for (Value operand : apply.getOperands())
    operands.push_back(expressionOf(operand, indices, context));
  if (llvm::is_contained(operands, AffineExpr()))
    return nullptr;
  unsigned dimensions = apply.getMap().getNumDims();
  return apply.getMap().getResult(0).replaceDimsAndSymbols(
      ArrayRef(operands).take_front(dimensions), ArrayRef(operands).drop_front(dimensions));
}

FailureOr<ITensorType> itensorOfSlice(OffsetSizeAndStrideOpInterface slice, RankedTensorType tile) {
  MLIRContext *context = slice->getContext();
  SmallVector<int64_t> trips;
  SmallVector<int64_t> steps;
  Values indices;
  for (scf::ForOp loop : loopsAround(slice)) {
    std::optional<APInt> count = loop.getStaticTripCount();
    std::optional<int64_t> step = getConstantIntValue(loop.getStep());
    if (!count || !step || !isZeroInteger(loop.getLowerBound()))
      return loop.emitOpError("needs constant bounds from 0 to become hardware");
    trips.push_back(count->getSExtValue());
    steps.push_back(*step);
    indices.push_back(loop.getInductionVar());
  }
  SmallVector<AffineExpr> offsets;
  for (OpFoldResult offset : slice.getMixedOffsets())
    offsets.push_back(expressionOf(offset, indices, context));
  if (!slice.hasUnitStride() || llvm::is_contained(offsets, AffineExpr()))
    return slice->emitOpError("needs unit strides, and offsets that are affine in its loops");
  auto complain = [&] { return slice->emitOpError(); };
  ITensorType type = ITensorType::getChecked(
      function_ref<InFlightDiagnostic()>(complain), context, Type(tile), ArrayRef<int64_t>(trips),
      ArrayRef<int64_t>(steps), AffineMap::get(trips.size(), 0, offsets, context), int64_t{0});
  if (!type)
    return failure();
  return type;
}

} // namespace lockstep::hardware
