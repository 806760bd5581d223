#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Nest.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_TILEGENERICS
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

/// Builds the nest of one generic, outermost loop first. Loops of one trip are left out.
class NestBuilder {
public:
  NestBuilder(linalg::GenericOp generic, const Schedule &schedule)
      : generic(generic), nest(generic), unroll(schedule.unroll), levels(nest.levels(schedule)),
        builder(generic.getLoc(), generic), tiles(generic->getNumOperands()) {}

  scf::ExecuteRegionOp replaceGeneric(StringRef name) {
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
    scf::YieldOp::create(builder, buildOutputLoops(outputs));
    for (auto [before, after] : llvm::zip(usedResults, region.getResults()))
      before.replaceAllUsesWith(after);
    generic->erase();
    return region;
  }

private:
  using Values = SmallVector<Value>;

  ArrayRef<Nest::Level> remaining() const { return ArrayRef(levels).drop_front(indices.size()); }

  Values buildLoop(ValueRange carried, function_ref<Values(ValueRange)> body) {
    const Nest::Level &level = remaining().front();
    Location location = builder.getLoc();
    Value begin = indexConstant(builder, location, 0);
    Value end = indexConstant(builder, location, level.trips * level.step);
    Value step = indexConstant(builder, location, level.step);
    auto op = scf::ForOp::create(builder, begin, end, step, carried);
    OpBuilder::InsertionGuard restore(builder);
    builder.setInsertionPointToStart(op.getBody());
    indices.push_back(op.getInductionVar());
    scf::YieldOp::create(builder, body(op.getRegionIterArgs()));
    indices.pop_back();
    return op.getResults();
  }

  SmallVector<OpFoldResult> offsetsOf(AffineMap map) {
    SmallVector<AffineExpr> loops(unroll.size(), builder.getAffineConstantExpr(0));
    for (auto [position, level] : llvm::enumerate(ArrayRef(levels).take_front(indices.size())))
      loops[level.loop] = loops[level.loop] + builder.getAffineDimExpr(position);
    return affine::makeComposedFoldedMultiResultAffineApply(
        builder, builder.getLoc(), map.replaceDimsAndSymbols(loops, {}, indices.size(), 0),
        getAsOpFoldResult(indices));
  }

  SmallVector<OpFoldResult> constants(ArrayRef<int64_t> values) {
    return getAsIndexOpFoldResult(builder.getContext(), values);
  }

  Value buildTile(OpOperand &operand) {
    Value whole = operand.get();
    auto type = dyn_cast<RankedTensorType>(whole.getType());
    if (!type)
      return whole;
    AffineMap map = nest.maps()[operand.getOperandNumber()];
    SmallVector<int64_t> shape = Nest::tileOf(map, unroll);
    if (isEmptyTensor(whole))
      return tensor::EmptyOp::create(builder, shape, type.getElementType());
    if (DenseElementsAttr constant = denseConstant(whole); constant && constant.isSplat())
      return arith::ConstantOp::create(builder, constant.resizeSplat(type.clone(shape)));
    return tensor::ExtractSliceOp::create(builder, whole, offsetsOf(map), constants(shape),
                                          constants(SmallVector<int64_t>(shape.size(), 1)));
  }

  /// Takes each input's tile as far out as it can be, so that it is read as seldom as it can be.
  void takeInputsThatAreSettled() {
    for (OpOperand *input : generic.getDpsInputOperands()) {
      AffineMap map = nest.maps()[input->getOperandNumber()];
      bool isSettled = llvm::none_of(
          remaining(), [&](const Nest::Level &level) { return map.isFunctionOfDim(level.loop); });
      if (Value &tile = tiles[input->getOperandNumber()]; !tile && isSettled)
        tile = buildTile(*input);
    }
  }

  Values buildOutputLoops(ValueRange outputs) {
    takeInputsThatAreSettled();
    if (!remaining().empty() && !remaining().front().reduces)
      return buildLoop(outputs, [&](ValueRange carried) { return buildOutputLoops(carried); });
    int64_t turns = 1;
    for (const Nest::Level &level : remaining())
      turns *= level.reduces ? 1 : level.trips;
    if (turns == 1)
      return insertResults(buildReductionLoops(buildStarts()), outputs);
    Values carried(outputs);
    for (int64_t turn = 0; turn < turns; ++turn)
      for (OpOperand &init : generic.getDpsInitsMutable())
        carried.push_back(tensor::EmptyOp::create(
            builder, Nest::tileOf(nest.maps()[init.getOperandNumber()], unroll),
            getElementTypeOrSelf(init.get())));
    carried = buildInterleavedLoops(carried);
    carried.truncate(outputs.size());
    return carried;
  }

  /// Carries the outputs, and then a queue with each turn's accumulators. A step takes those at the
  /// front and puts them at the back. It inserts them each time, and the last time counts.
  Values buildInterleavedLoops(ValueRange carried) {
    takeInputsThatAreSettled();
    if (!remaining().empty())
      return buildLoop(carried, [&](ValueRange inner) { return buildInterleavedLoops(inner); });
    Value isFirst;
    for (auto [level, index] : llvm::zip(levels, indices)) {
      if (!level.reduces)
        continue;
      Value test = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, index,
                                         indexConstant(builder, builder.getLoc(), 0));
      isFirst = isFirst ? arith::AndIOp::create(builder, isFirst, test) : test;
    }
    ValueRange queue = carried.drop_front(usedResults.size());
    Values accumulators = buildStarts();
    for (auto [accumulator, waiting] : llvm::zip(accumulators, queue))
      accumulator = arith::SelectOp::create(builder, isFirst, accumulator, waiting);
    Values stepped = buildStep(accumulators);
    Values next = insertResults(stepped, carried.take_front(usedResults.size()));
    llvm::append_range(next, queue.drop_front(stepped.size()));
    llvm::append_range(next, stepped);
    return next;
  }

  Values buildStarts() {
    Values starts;
    for (OpOperand &init : generic.getDpsInitsMutable())
      starts.push_back(buildTile(init));
    return starts;
  }

  Values insertResults(ValueRange finished, ValueRange outputs) {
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

  Values buildReductionLoops(ValueRange accumulators) {
    takeInputsThatAreSettled();
    if (!remaining().empty())
      return buildLoop(accumulators,
                       [&](ValueRange carried) { return buildReductionLoops(carried); });
    return buildStep(accumulators);
  }

  Values buildStep(ValueRange accumulators) {
    SmallVector<AffineMap> maps;
    for (AffineMap map : nest.maps())
      maps.push_back(Nest::mapWithinTile(map, unroll));
    Values firstIndices = getValueOrCreateConstantIndexOp(
        builder, builder.getLoc(), offsetsOf(builder.getMultiDimIdentityMap(unroll.size())));
    auto tiled = linalg::GenericOp::create(builder, accumulators.getTypes(),
                                           ArrayRef(tiles).take_front(generic.getNumDpsInputs()),
                                           accumulators, maps, generic.getIteratorTypesArray());
    tiled.getRegion().takeBody(generic.getRegion());
    if (const Instruction *instruction = nest.instruction())
      instruction->attachTo(tiled);
    for (linalg::IndexOp lane : collect<linalg::IndexOp>(tiled)) {
      Value first = firstIndices[lane.getDim()];
      if (isZeroInteger(first))
        continue;
      OpBuilder inner(lane->getBlock(), std::next(lane->getIterator()));
      auto index = arith::AddIOp::create(inner, lane.getLoc(), first, lane);
      lane.getResult().replaceAllUsesExcept(index, index);
    }
    return tiled.getResults();
  }

  linalg::GenericOp generic;
  Nest nest;
  ArrayRef<int64_t> unroll;
  SmallVector<Nest::Level> levels;
  ImplicitLocOpBuilder builder;
  Values indices; ///< Of the levels around the insertion point.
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

FailureOr<scf::ExecuteRegionOp> tileGeneric(linalg::GenericOp generic, UniqueNames &names) {
  if (failed(requireLegalized(generic)))
    return failure();
  FailureOr<Schedule> schedule = Schedule::of(generic);
  if (failed(schedule))
    return failure();
  return NestBuilder(generic, *schedule).replaceGeneric(names.take(nameOf(generic)));
}

namespace {

struct TileGenerics : impl::TileGenericsBase<TileGenerics> {
  using TileGenericsBase::TileGenericsBase;

  void runOnOperation() override {
    UniqueNames names;
    eraseDeadOps(getOperation());
    auto tile = [&](linalg::GenericOp generic) {
      return success(!isa<func::FuncOp>(generic->getParentOp()) ||
                     succeeded(tileGeneric(generic, names)));
    };
    if (failed(forEach<linalg::GenericOp>(getOperation(), tile)))
      return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace lockstep::hardware
