#include "compiler/hardware/itensors/Converters.h"

#include "compiler/hardware/itensors/ConverterPlan.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

/// From the counters of the loops that are not shared to a tile's place in the block.
static AffineMap placeInBlock(const ConverterPlan &plan, const Order &order,
                              ArrayRef<int64_t> shift, MLIRContext *context) {
  AffineMap offsets = order.offsets(context, plan.blocks.loops.size());
  SmallVector<AffineExpr> shifted;
  for (auto [offset, amount] : llvm::zip(offsets.getResults(), shift))
    shifted.push_back(offset + amount);
  return AffineMap::get(offsets.getNumDims(), 0, shifted, context);
}

/// A task that takes a slab into its block in each step, and gives the block once it is full.
static Value buildLineTask(ImplicitLocOpBuilder &builder, StringRef name, Value tiles,
                           const ConverterPlan &plan, const ConverterPlan::Window &window) {
  auto type = cast<ITensorType>(tiles.getType());
  ITensorType blocks = plan.blocks.type(type.getScalarType());
  size_t shared = blocks.getTrips().size();
  int64_t steps = blocks.getTrips().back() + window.slabs - 1;
  AffineMap place = placeInBlock(plan, plan.from, plan.writeShift, builder.getContext());

  auto takeSlab = [&](ValueRange step, ValueRange carried) -> Values {
    auto during = [&](int64_t begin, int64_t count) {
      return buildInRange(builder, builder.getLoc(), step[0], begin, begin + count, steps);
    };
    Value block = window.slabs == 1
                      ? Value(tensor::EmptyOp::create(builder, blocks.getTokenType(), ValueRange()))
                      : TensorSlideOp::create(builder, carried[1], window.dimension, window.slab);
    block =
        buildLoops(builder, type.getTrips().drop_front(shared), type.getSteps().drop_front(shared),
                   block, [&](ValueRange indices, ValueRange filling) -> Values {
                     Value tile = ITensorReadOp::create(
                         builder, tiles, during(window.lead, type.getTrips()[shared - 1]));
                     return {insertTile(builder, tile, filling[0], place, indices)};
                   })[0];
    Values next{ITensorWriteOp::create(builder, block, carried[0],
                                       during(window.slabs - 1, blocks.getTrips().back()))};
    if (window.slabs > 1)
      next.push_back(block);
    return next;
  };
  auto sweep = [&](ValueRange, ValueRange stream) -> Values {
    Values carried(stream);
    if (window.slabs > 1)
      carried.push_back(tensor::EmptyOp::create(builder, blocks.getTokenType(), ValueRange()));
    return {buildLoops(builder, steps, 1, carried, takeSlab)[0]};
  };
  return buildTask(builder, name, blocks.getTrips().drop_back(), blocks.getSteps().drop_back(),
                   blocks, sweep)[0];
}

/// Puts the padding into the lanes of a tile that lie outside the source's tensor.
static Value padTile(ImplicitLocOpBuilder &builder, Value tile, ValueRange counters,
                     const ConverterPlan &plan, ITensorConverterOp converter) {
  Location location = builder.getLoc();
  auto type = cast<RankedTensorType>(tile.getType());
  Values offsets = getValueOrCreateConstantIndexOp(
      builder, location,
      affine::makeComposedFoldedMultiResultAffineApply(
          builder, location, plan.to.offsets(builder.getContext()), getAsOpFoldResult(counters)));
  return buildElementwise(builder, location, type, tile, [&](OpBuilder &inner, ValueRange read) {
    Values inside = buildIndices(inner, location, type.getRank());
    for (auto [index, offset, low, filled, extent] :
         llvm::zip(inside, offsets, converter.getPadLowAttr().asArrayRef(), plan.from.fullShape(),
                   plan.to.fullShape()))
      index = buildInRange(inner, location, arith::AddIOp::create(inner, location, offset, index),
                           low, low + filled, extent);
    return buildChoice(inner, location, inside, read[0],
                       arith::ConstantOp::create(inner, location, converter.getPadValueAttr()));
  });
}

void materializeConverter(ITensorConverterOp converter, StringRef fillName, StringRef drainName) {
  ImplicitLocOpBuilder builder(converter.getLoc(), converter);
  MLIRContext *context = builder.getContext();
  Type element = converter.getType().getScalarType();
  ConverterPlan plan =
      ConverterPlan::of(Order::of(converter.getSource().getType()), Order::of(converter.getType()),
                        converter.getPadLow().value_or(ArrayRef<int64_t>()));
  ITensorType blockType = plan.blocks.type(element);
  Value source = castTo(builder, converter.getSource(), plan.from.type(element));
  Value blocks = plan.window
                     ? buildLineTask(builder, fillName, source, plan, *plan.window)
                     : buildFillTask(builder, fillName, source, blockType,
                                     placeInBlock(plan, plan.from, plan.writeShift, context));

  ITensorType tiles = plan.to.type(element);
  size_t shared = plan.blocks.loops.size();
  AffineMap place = placeInBlock(plan, plan.to, plan.readShift, context);
  auto drainBlock = [&](ValueRange outer, ValueRange carried) {
    Value block = ITensorReadOp::create(builder, blocks);
    return buildLoops(
        builder, tiles.getTrips().drop_front(shared), tiles.getSteps().drop_front(shared), carried,
        [&](ValueRange inner, ValueRange stream) -> Values {
          Value tile = extractTile(builder, block, plan.to.tile, place, inner);
          if (converter.getPadValue())
            tile = padTile(builder, tile, llvm::to_vector(llvm::concat<Value>(outer, inner)), plan,
                           converter);
          return {ITensorWriteOp::create(builder, tile, stream[0])};
        });
  };
  Values drained =
      buildTask(builder, drainName, blockType.getTrips(), blockType.getSteps(), tiles, drainBlock);
  converter.replaceAllUsesWith(castTo(builder, drained[0], converter.getType()));
  converter.erase();
}

} // namespace lockstep::hardware
