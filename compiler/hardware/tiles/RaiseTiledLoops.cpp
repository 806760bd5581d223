#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Nest.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_RAISETILEDLOOPS
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

/// Where a tile lies in a tensor from outside the loops.
struct Place {
  Value whole;
  SmallVector<AffineExpr> offsets;
  bool operator==(const Place &) const = default;
};

/// A nest as `transform.structured.tile_using_for` leaves it, around one op on whole tiles.
class TiledNest {
public:
  TiledNest(scf::ForOp outer, linalg::LinalgOp op) : outer(outer), op(op), loops(loopsAround(op)) {
    for (scf::ForOp loop : loops)
      indices.push_back(loop.getInductionVar());
  }

  /// Whether the loops do nothing but cover a larger op of the same kind, each tile once.
  bool match() {
    if (loops.empty() || loops.front() != outer ||
        loops.size() != collect<scf::ForOp>(outer).size())
      return false;
    for (Value operand : op->getOperands()) {
      std::optional<Place> place = placeOf(operand);
      if (!place)
        return false;
      places.push_back(*place);
    }
    return findSteps() && outer.getNumResults() == op->getNumResults() &&
           llvm::all_of(op->getOpOperands(),
                        [&](OpOperand &operand) { return followsLoops(operand); }) &&
           llvm::all_of(outer.getResults(), [&](OpResult result) { return putsBack(result); });
  }

  void raise() {
    IRRewriter rewriter(outer);
    auto operands = llvm::map_to_vector(places, [](const Place &place) { return place.whole; });
    auto whole = cast<linalg::LinalgOp>(clone(rewriter, op, outer.getResultTypes(), operands));
    outer->replaceAllUsesWith(whole);
    if (auto generic = generalize(rewriter, whole); succeeded(generic))
      noteSchedule(*generic);
    outer.erase();
  }

private:
  bool addOffsets(Place &place, OffsetSizeAndStrideOpInterface slice, ShapedType tile) const {
    if (!slice.hasUnitStride() || tile.getShape() != slice.getStaticSizes())
      return false;
    for (auto [sum, offset] : llvm::zip(place.offsets, slice.getMixedOffsets())) {
      AffineExpr added = expressionOf(offset, indices, slice->getContext());
      if (!added)
        return false;
      sum = simplifyAffineExpr(sum + added, indices.size(), 0);
    }
    return true;
  }

  std::optional<Place> placeOf(Value value) {
    if (!outer.getRegion().isAncestor(value.getParentRegion())) {
      auto type = dyn_cast<ShapedType>(value.getType());
      return Place{value, SmallVector<AffineExpr>(type ? type.getRank() : 0,
                                                  getAffineConstantExpr(0, value.getContext()))};
    }
    if (auto carried = dyn_cast<BlockArgument>(value)) {
      OpOperand *init =
          cast<scf::ForOp>(carried.getOwner()->getParentOp()).getTiedLoopInit(carried);
      return init ? placeOf(init->get()) : std::nullopt;
    }
    auto slice = value.getDefiningOp<tensor::ExtractSliceOp>();
    std::optional<Place> place = slice ? placeOf(slice.getSource()) : std::nullopt;
    return place && addOffsets(*place, slice, slice.getType()) ? place : std::nullopt;
  }

  /// Whether the op's result is inserted where its start was taken from.
  bool putsBack(OpResult result) {
    std::optional<Place> place = placeOf(outer.getInitArgs()[result.getResultNumber()]);
    Value value = result;
    while (place && value.getDefiningOp() != op) {
      if (auto loop = value.getDefiningOp<scf::ForOp>()) {
        value = loop.getYieldedValues()[cast<OpResult>(value).getResultNumber()];
        continue;
      }
      auto insert = value.getDefiningOp<tensor::InsertSliceOp>();
      if (!insert || !isa<BlockArgument>(insert.getDest()) || placeOf(insert.getDest()) != place ||
          !addOffsets(*place, insert, insert.getSourceType()))
        return false;
      value = insert.getSource();
    }
    return value == op->getResult(result.getResultNumber()) &&
           place == places[op.getNumDpsInputs() + result.getResultNumber()];
  }

  /// Gives each `scf.for` to the op's loop whose start it moves.
  bool findSteps() {
    extents = op.getStaticLoopRanges();
    steps.resize(extents.size());
    for (unsigned dimension : llvm::seq(op.getNumLoops())) {
      AffineExpr loop = getAffineDimExpr(dimension, op.getContext());
      AffineExpr &start = starts.emplace_back();
      for (auto [map, place] : llvm::zip(op.getIndexingMapsArray(), places))
        if (std::optional<unsigned> position = map.getResultPosition(loop))
          start = place.offsets[*position];
    }
    SmallVector<AffineExpr> sums(starts.size(), getAffineConstantExpr(0, op.getContext()));
    for (size_t number = loops.size(); number-- > 0;) {
      auto *start =
          llvm::find_if(starts, [&](AffineExpr each) { return each.isFunctionOfDim(number); });
      if (start == starts.end())
        return false;
      int64_t dimension = start - starts.begin();
      std::optional<int64_t> end = getConstantIntValue(loops[number].getUpperBound());
      if (!isZeroInteger(loops[number].getLowerBound()) || !end || *end < 1 ||
          *end % extents[dimension] != 0 ||
          !isConstantIntValue(loops[number].getStep(), extents[dimension]))
        return false;
      steps[dimension].push_back(std::exchange(extents[dimension], *end));
      sums[dimension] = sums[dimension] + getAffineDimExpr(number, op.getContext());
      order.insert(order.begin(), dimension);
    }
    return llvm::all_of_zip(starts, sums,
                            [&](AffineExpr a, AffineExpr b) { return areEqual(a, b); }) &&
           keepsSums();
  }

  /// Tiling a reduction that is not the outermost one changes the order of its terms.
  bool keepsSums() {
    SmallVector<unsigned> reductions;
    op.getReductionDims(reductions);
    bool keepsOrder =
        reductions.size() < 2 ||
        llvm::all_of(
            llvm::drop_begin(reductions), [&](unsigned loop) { return steps[loop].empty(); });
    return keepsOrder || llvm::all_of(llvm::seq(op->getNumResults()), [&](unsigned output) {
             return commutativeCombiner(op, output) != nullptr;
           });
  }

  bool areEqual(AffineExpr a, AffineExpr b) const {
    return simplifyAffineExpr(a - b, indices.size(), 0) == 0;
  }

  bool followsLoops(OpOperand &operand) {
    const Place &place = places[operand.getOperandNumber()];
    for (auto [dimension, position, offset] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults(), place.offsets)) {
      auto form = dataflow::LinearForm::of(position, starts.size());
      auto loop = dyn_cast<AffineDimExpr>(position);
      if (!movesForward(position, starts.size()) || !form ||
          !areEqual(position.replaceDims(starts) - form->constant, offset) ||
          (loop && extents[loop.getPosition()] !=
                       cast<ShapedType>(place.whole.getType()).getDimSize(dimension)))
        return false;
    }
    return true;
  }

  /// The first tiling gives the blocks and their order, and a second one the unroll factors.
  void noteSchedule(linalg::GenericOp generic) {
    Nest nest(generic);
    SetVector<int64_t> outputsFirst;
    for (int64_t loop : order)
      if (llvm::is_contained(nest.outputLoops(), loop))
        outputsFirst.insert(loop);
    outputsFirst.insert_range(nest.order());
    Schedule schedule{.order = llvm::to_vector(outputsFirst)};
    for (auto [loop, sizes] : llvm::enumerate(steps)) {
      schedule.tile.push_back(sizes.empty() ? 0 : sizes.back());
      schedule.unroll.push_back(sizes.size() > 1 && nest.canUnroll(loop) ? sizes.front() : 1);
    }
    if (!nest.keepsOrder(schedule.unroll))
      for (unsigned loop : nest.reductionLoops())
        schedule.unroll[loop] = 1;
    schedule.attachTo(generic);
    if (computeProduct(schedule.unroll) == 1)
      generic->removeAttr(unrollAttribute);
  }

  scf::ForOp outer;
  linalg::LinalgOp op;
  SmallVector<scf::ForOp> loops;
  Values indices;
  SmallVector<Place> places;      ///< By operand.
  SmallVector<AffineExpr> starts; ///< By loop of the op, like the next two.
  SmallVector<int64_t> extents;
  SmallVector<SmallVector<int64_t>> steps; ///< Innermost first.
  SmallVector<int64_t> order;              ///< The op's loop for each `scf.for`.
};

} // namespace

static void raise(scf::ForOp outer) {
  SmallVector<linalg::LinalgOp> ops = collect<linalg::LinalgOp>(outer);
  if (ops.size() != 1 || !isMemoryEffectFree(outer) || ops[0].hasDynamicShape() ||
      !ops[0].hasPureTensorSemantics() || ops[0].hasIndexSemantics() ||
      llvm::is_contained(ops[0].getStaticLoopRanges(), 0) ||
      !ops[0].getIndexingMapsArray().back().isProjectedPermutation(true))
    return;
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(ops[0]->getRegions(), captured);
  if (llvm::any_of(captured, [&](Value value) {
        return outer.getRegion().isAncestor(value.getParentRegion());
      }))
    return;
  if (TiledNest nest(outer, ops[0]); nest.match())
    nest.raise();
}

namespace {

struct RaiseTiledLoops : impl::RaiseTiledLoopsBase<RaiseTiledLoops> {
  using Base::Base;

  void runOnOperation() override {
    for (func::FuncOp function : collect<func::FuncOp>(getOperation()))
      llvm::for_each(llvm::to_vector(function.getOps<scf::ForOp>()), raise);
  }
};

} // namespace
} // namespace lockstep::hardware
