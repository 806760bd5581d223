#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/tiles/Nest.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_TILEGENERICS
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

/// Builds the nest of one generic, outermost loop first. Loops of one trip are left out.
class NestBuilder {
public:
  NestBuilder(linalg::GenericOp generic, ArrayRef<int64_t> unroll)
      : generic(generic), nest(generic), unroll(unroll), builder(generic.getLoc(), generic),
        indices(unroll.size()), tiles(generic->getNumOperands()) {}

  void replaceGeneric(StringRef name) {
    for (OpResult result : generic->getResults())
      if (!result.use_empty())
        usedResults.push_back(result);
    auto region = scf::ExecuteRegionOp::create(builder, ValueRange(usedResults).getTypes());
    region.setNoInline(true);
    region->setAttr(nestAttribute, builder.getStringAttr(name));
    builder.createBlock(&region.getRegion());
    SmallVector<Value> outputs;
    for (Value result : usedResults)
      outputs.push_back(tensor::EmptyOp::create(builder, result.getType(), ValueRange()));
    scf::YieldOp::create(builder, buildOutputLoops(nest.outputLoops(), outputs));
    for (auto [before, after] : llvm::zip(usedResults, region.getResults()))
      before.replaceAllUsesWith(after);
    generic->erase();
  }

private:
  using Values = SmallVector<Value>;

  bool isLoop(unsigned loop) const { return nest.extents()[loop] > unroll[loop]; }

  Values buildLoop(unsigned loop, ValueRange carried, function_ref<Values(ValueRange)> body) {
    if (!isLoop(loop))
      return body(carried);
    Location location = builder.getLoc();
    Value begin = indexConstant(builder, location, 0);
    Value end = indexConstant(builder, location, nest.extents()[loop]);
    Value step = indexConstant(builder, location, unroll[loop]);
    auto op = scf::ForOp::create(builder, begin, end, step, carried);
    OpBuilder::InsertionGuard restore(builder);
    builder.setInsertionPointToStart(op.getBody());
    indices[loop] = op.getInductionVar();
    scf::YieldOp::create(builder, body(op.getRegionIterArgs()));
    return op.getResults();
  }

  SmallVector<OpFoldResult> offsetsOf(AffineMap map) {
    SmallVector<OpFoldResult> operands;
    for (Value index : indices)
      operands.push_back(index ? OpFoldResult(index) : builder.getIndexAttr(0));
    return affine::makeComposedFoldedMultiResultAffineApply(builder, builder.getLoc(), map,
                                                            operands);
  }

  SmallVector<OpFoldResult> constants(ArrayRef<int64_t> values) {
    return getAsIndexOpFoldResult(builder.getContext(), values);
  }

  Value buildTile(OpOperand &operand) {
    Value whole = operand.get();
    auto type = dyn_cast<RankedTensorType>(whole.getType());
    if (!type)
      return whole;
    AffineMap map = generic.getMatchingIndexingMap(&operand);
    SmallVector<int64_t> shape = Nest::tileOf(map, unroll);
    if (whole.getDefiningOp<tensor::EmptyOp>())
      return tensor::EmptyOp::create(builder, shape, type.getElementType());
    if (DenseElementsAttr constant = denseConstant(whole); constant && constant.isSplat())
      return arith::ConstantOp::create(builder, constant.resizeSplat(type.clone(shape)));
    return tensor::ExtractSliceOp::create(builder, whole, offsetsOf(map), constants(shape),
                                          constants(SmallVector<int64_t>(shape.size(), 1)));
  }

  /// Takes each input's tile as far out as it can be, so that it is read as seldom as it can be.
  void takeInputsThatAreSettled() {
    for (OpOperand *input : generic.getDpsInputOperands()) {
      AffineMap map = generic.getMatchingIndexingMap(input);
      bool isSettled = llvm::none_of(nest.order(), [&](unsigned loop) {
        return isLoop(loop) && !indices[loop] && map.isFunctionOfDim(loop);
      });
      if (Value &tile = tiles[input->getOperandNumber()]; !tile && isSettled)
        tile = buildTile(*input);
    }
  }

  Values buildOutputLoops(ArrayRef<unsigned> loops, ValueRange outputs) {
    takeInputsThatAreSettled();
    if (!loops.empty())
      return buildLoop(loops.front(), outputs, [&](ValueRange carried) {
        return buildOutputLoops(loops.drop_front(), carried);
      });
    Values starts;
    for (OpOperand &init : generic.getDpsInitsMutable())
      starts.push_back(buildTile(init));
    Values finished = buildReductionLoops(nest.reductionLoops(), starts);
    Values updated;
    for (auto [result, output] : llvm::zip(usedResults, outputs)) {
      AffineMap map = generic.getIndexingMapMatchingResult(cast<OpResult>(result));
      SmallVector<int64_t> shape = Nest::tileOf(map, unroll);
      updated.push_back(tensor::InsertSliceOp::create(
          builder, finished[cast<OpResult>(result).getResultNumber()], output, offsetsOf(map),
          constants(shape), constants(SmallVector<int64_t>(shape.size(), 1))));
    }
    return updated;
  }

  Values buildReductionLoops(ArrayRef<unsigned> loops, ValueRange accumulators) {
    takeInputsThatAreSettled();
    if (!loops.empty())
      return buildLoop(loops.front(), accumulators, [&](ValueRange carried) {
        return buildReductionLoops(loops.drop_front(), carried);
      });
    SmallVector<AffineMap> maps;
    for (AffineMap map : generic.getIndexingMapsArray())
      maps.push_back(Nest::mapWithinTile(map, unroll));
    auto tiled = linalg::GenericOp::create(builder, accumulators.getTypes(),
                                           ArrayRef(tiles).take_front(generic.getNumDpsInputs()),
                                           accumulators, maps, generic.getIteratorTypesArray());
    tiled.getRegion().takeBody(generic.getRegion());
    for (linalg::IndexOp lane : collect<linalg::IndexOp>(tiled)) {
      if (!indices[lane.getDim()])
        continue;
      OpBuilder inner(lane->getBlock(), std::next(lane->getIterator()));
      auto index = arith::AddIOp::create(inner, lane.getLoc(), indices[lane.getDim()], lane);
      lane.getResult().replaceAllUsesExcept(index, index);
    }
    return tiled.getResults();
  }

  linalg::GenericOp generic;
  Nest nest;
  ArrayRef<int64_t> unroll;
  ImplicitLocOpBuilder builder;
  Values indices; ///< By loop. Null until that loop is built.
  Values tiles;   ///< By operand.
  Values usedResults;
};

} // namespace

static std::string nameOf(linalg::GenericOp generic) {
  if (auto named = generic.getLoc()->findInstanceOf<NameLoc>())
    return named.getName().str();
  std::string kind = generic.getNumReductionLoops() == 0 ? "map" : "reduce";
  auto place = generic.getLoc()->findInstanceOf<FileLineColLoc>();
  return place ? kind + "_line" + std::to_string(place.getLine()) : kind;
}

namespace {

struct TileGenerics : impl::TileGenericsBase<TileGenerics> {
  using TileGenericsBase::TileGenericsBase;

  void runOnOperation() override {
    UniqueNames names;
    eraseDeadOps(getOperation());
    auto tile = [&](linalg::GenericOp generic) {
      if (!isa<func::FuncOp>(generic->getParentOp()))
        return success();
      if (failed(requireLegalized(generic)))
        return failure();
      auto unroll = unrollFactors(generic);
      if (succeeded(unroll))
        NestBuilder(generic, *unroll).replaceGeneric(names.take(nameOf(generic)));
      return LogicalResult(unroll);
    };
    if (failed(forEach<linalg::GenericOp>(getOperation(), tile)))
      return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace lockstep::hardware
