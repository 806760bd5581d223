#include "compiler/hardware/tiles/Nest.h"

#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;
using lockstep::dataflow::LinearForm;

namespace lockstep::hardware {

Operation *treeCombiner(linalg::LinalgOp reduction, unsigned output) {
  Block *body = reduction.getBlock();
  Value accumulator =
      body->getArgument(body->getNumArguments() - reduction->getNumResults() + output);
  Operation *op = body->getTerminator()->getOperand(output).getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::MaxSIOp,
                       arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp, arith::MaximumFOp,
                       arith::MinimumFOp, arith::AddFOp>(op))
    return nullptr;
  bool isAlone = op->hasOneUse() && accumulator.hasOneUse() && *accumulator.user_begin() == op;
  return isAlone ? op : nullptr;
}

Operation *commutativeCombiner(linalg::LinalgOp reduction, unsigned output) {
  Operation *op = treeCombiner(reduction, output);
  return isa_and_present<arith::AddFOp>(op) ? nullptr : op;
}

bool movesForward(AffineExpr position, unsigned loops) {
  auto form = LinearForm::of(position, loops);
  return form && llvm::all_of(form->coefficients, [](int64_t factor) { return factor >= 0; });
}

static bool gathers(linalg::GenericOp generic) {
  return llvm::any_of(generic.getBody()->getOps<tensor::ExtractOp>(), [](tensor::ExtractOp op) {
    return !llvm::all_of(op.getIndices(),
                         [](Value index) { return matchPattern(index, m_Constant()); });
  });
}

Nest::Nest(linalg::GenericOp generic)
    : loopExtents(generic.getStaticLoopRanges()),
      // A memory serves one gathered element in a cycle.
      unrollable(generic.getNumLoops(), !gathers(generic)), mapped(Instruction::of(generic)) {
  unsigned loops = generic.getNumLoops();
  leastUnroll = mapped ? mapped->tile : SmallVector<int64_t>(loops, 1);
  for (AffineExpr position :
       generic.getMatchingIndexingMap(generic.getDpsInitOperand(0)).getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(position))
      loopOrder.push_back(loop.getPosition());
  outputLoopCount = loopOrder.size();

  auto allHave = [&](auto combiner) {
    return llvm::all_of(llvm::seq<unsigned>(generic->getNumResults()),
                        [&](unsigned output) { return combiner(generic, output) != nullptr; });
  };
  anyOrder = allHave(commutativeCombiner);
  bool hasTrees = mapped ? mapped->fold != nullptr : allHave(treeCombiner);
  for (unsigned loop = 0; loop < loops; ++loop) {
    if (llvm::is_contained(outputLoops(), loop))
      continue;
    loopOrder.push_back(loop);
    unrollable[loop] = unrollable[loop] && hasTrees;
  }
  for (AffineMap map : generic.getIndexingMapsArray())
    indexingMaps.push_back(withoutIdleRemainders(map, loopExtents));
  for (AffineMap map : indexingMaps)
    for (AffineExpr position : map.getResults())
      for (unsigned loop = 0; loop < loops; ++loop)
        if (position.isFunctionOfDim(loop) && !movesForward(position, loops))
          unrollable[loop] = false;
}

bool Nest::keepsOrder(ArrayRef<int64_t> unroll) const {
  // An instruction's tile has settled the order.
  if (mapped)
    return true;
  bool mustBeWhole = false;
  for (unsigned loop : reductionLoops()) {
    if (mustBeWhole && unroll[loop] != loopExtents[loop])
      return false;
    mustBeWhole = mustBeWhole || (!anyOrder && unroll[loop] > 1);
  }
  return true;
}

bool Nest::needsSumTree(ArrayRef<int64_t> unroll) const {
  return !anyOrder && llvm::any_of(reductionLoops(),
                                   [&](unsigned loop) { return unroll[loop] > leastUnroll[loop]; });
}

SmallVector<Nest::Level> Nest::levels(const Schedule &schedule) const {
  SmallVector<Level> blocks;
  SmallVector<Level> inner;
  SmallVector<Level> turns;
  for (int64_t position : schedule.order) {
    auto loop = static_cast<unsigned>(position);
    bool reduces = llvm::is_contained(reductionLoops(), loop);
    int64_t block = reduces || schedule.tile[loop] == 0 ? loopExtents[loop] : schedule.tile[loop];
    int64_t step = schedule.unroll[loop] * schedule.interleave[loop];
    blocks.push_back({loop, loopExtents[loop] / block, block, reduces});
    inner.push_back({loop, block / step, step, reduces});
    turns.push_back({loop, schedule.interleave[loop], schedule.unroll[loop], reduces});
  }
  llvm::append_range(blocks, llvm::concat<Level>(inner, turns));
  llvm::erase_if(blocks, [](const Level &level) { return level.trips == 1; });
  return blocks;
}

Order Nest::orderOf(OpOperand &operand, const Schedule &schedule) const {
  AffineMap map = indexingMaps[operand.getOperandNumber()];
  SmallVector<Level> around = levels(schedule);
  if (cast<linalg::GenericOp>(operand.getOwner()).isDpsInit(&operand))
    llvm::erase_if(around, [](const Level &level) { return level.reduces; });
  while (!around.empty() && !map.isFunctionOfDim(around.back().loop))
    around.pop_back();
  Order order = Order::single(tileOf(map, schedule.unroll));
  for (const Level &level : around)
    order.loops.push_back({level.trips, order.start});
  for (auto [dimension, position] : llvm::enumerate(map.getResults())) {
    auto form = LinearForm::of(position, loopExtents.size());
    if (!form) {
      // Only that it is irregular matters to a plan.
      Order still = Order::single(order.tile);
      still.addLoop(order.tokens(), 0, 0);
      still.irregular = map;
      still.bounds.assign(cast<ShapedType>(operand.get().getType()).getShape());
      return still;
    }
    order.start[dimension] = form->constant;
    for (auto [loop, level] : llvm::zip(order.loops, around))
      loop.strides[dimension] = form->coefficients[level.loop] * level.step;
  }
  return order;
}

SmallVector<int64_t> Nest::tileOf(AffineMap map, ArrayRef<int64_t> unroll) {
  SmallVector<int64_t> tile;
  for (AffineExpr position : map.getResults()) {
    int64_t &size = tile.emplace_back(1);
    if (auto form = LinearForm::of(position, unroll.size()))
      for (auto [factor, lanes] : llvm::zip(form->coefficients, unroll))
        size += factor * (lanes - 1);
  }
  return tile;
}

AffineMap Nest::mapWithinTile(AffineMap map, ArrayRef<int64_t> unroll) {
  MLIRContext *context = map.getContext();
  SmallVector<AffineExpr> positions;
  for (AffineExpr position : map.getResults()) {
    AffineExpr within = getAffineConstantExpr(0, context);
    if (auto form = LinearForm::of(position, unroll.size()))
      for (auto [loop, factor, lanes] : llvm::enumerate(form->coefficients, unroll))
        within = within + getAffineDimExpr(loop, context) * (lanes > 1 ? factor : 0);
    // A bare loop stays, since it is what gives that loop its extent.
    positions.push_back(isa<AffineDimExpr>(position) ? position : within);
  }
  return AffineMap::get(unroll.size(), 0, positions, context);
}

/// Leaves `values` as they are if the generic has no such attribute.
static LogicalResult readList(linalg::GenericOp generic, StringRef name,
                              SmallVector<int64_t> &values) {
  if (!generic->hasAttr(name))
    return success();
  auto list = generic->getAttrOfType<DenseI64ArrayAttr>(name);
  if (!list || list.size() != generic.getNumLoops())
    return generic.emitError() << "'" << name << "' needs an array<i64> of "
                               << generic.getNumLoops() << " numbers, one for each loop";
  values.assign(list.asArrayRef());
  return success();
}

static LogicalResult checkOrder(linalg::GenericOp generic, const Nest &nest,
                                ArrayRef<int64_t> order) {
  if (!std::ranges::is_permutation(order, nest.order(), std::equal_to<int64_t>()))
    return generic.emitError() << "the order needs each loop once, got [" << order << "]";
  ArrayRef<int64_t> last = order.take_back(nest.reductionLoops().size());
  if (!std::ranges::is_permutation(last, nest.reductionLoops(), std::equal_to<int64_t>()))
    return generic.emitError() << "the order needs the reductions [" << nest.reductionLoops()
                               << "] last, because a task keeps one tile of accumulators; unroll "
                                  "or interleave an output loop to keep more";
  if (!nest.reducesInAnyOrder() && !llvm::is_sorted(last))
    return generic.emitError("the reductions need to keep their order, or the result would change");
  return success();
}

static LogicalResult checkInterleave(linalg::GenericOp generic, const Nest &nest,
                                     const Schedule &schedule) {
  int64_t turns = 1;
  for (auto [loop, factor] : llvm::enumerate(schedule.interleave)) {
    int64_t block = schedule.tile[loop] == 0 ? nest.extents()[loop] : schedule.tile[loop];
    if (factor != 1 && llvm::is_contained(nest.reductionLoops(), loop))
      return generic.emitError() << "loop " << loop << " is a reduction, and cannot be interleaved";
    if (int64_t tiles = block / schedule.unroll[loop]; factor < 1 || tiles % factor != 0)
      return generic.emitError() << "loop " << loop << " needs an interleave factor that divides "
                                 << tiles << ", got " << factor;
    turns *= factor;
  }
  if (turns > maxTurns)
    return generic.emitError() << "at most " << maxTurns << " tiles can be interleaved, got "
                               << turns;
  return success();
}

FailureOr<Schedule> Schedule::of(linalg::GenericOp generic) {
  Nest nest(generic);
  Schedule schedule{.unroll = SmallVector<int64_t>(nest.grain()),
                    .tile = SmallVector<int64_t>(generic.getNumLoops(), 0),
                    .order = SmallVector<int64_t>(nest.order()),
                    .interleave = SmallVector<int64_t>(generic.getNumLoops(), 1)};
  if (failed(readList(generic, unrollAttribute, schedule.unroll)) ||
      failed(readList(generic, tileAttribute, schedule.tile)) ||
      failed(readList(generic, orderAttribute, schedule.order)) ||
      failed(readList(generic, interleaveAttribute, schedule.interleave)) ||
      failed(checkOrder(generic, nest, schedule.order)))
    return failure();
  for (auto [loop, factor, block, extent] :
       llvm::enumerate(schedule.unroll, schedule.tile, nest.extents())) {
    if (block < 0 || (block > 0 && extent % block != 0))
      return generic.emitError() << "loop " << loop << " needs a tile size that divides " << extent
                                 << ", got " << block;
    if (int64_t within = block == 0 ? extent : block; factor < 1 || within % factor != 0)
      return generic.emitError() << "loop " << loop << " needs an unroll factor that divides "
                                 << within << ", got " << factor;
    if (factor % nest.grain()[loop] != 0)
      return generic.emitError() << "loop " << loop
                                 << " needs an unroll factor that is a multiple of its intrinsic's "
                                 << nest.grain()[loop] << ", got " << factor;
    if (factor > nest.grain()[loop] && !nest.canUnroll(loop))
      return generic.emitError() << "loop " << loop << " cannot be unrolled: it gathers, counts "
                                 << "down, is divided in a map, or reduces in a fixed order";
  }
  if (!nest.keepsOrder(schedule.unroll))
    return generic.emitError("a loop of a floating sum can be unrolled only if the reductions "
                             "inside it are unrolled whole");
  if (failed(checkInterleave(generic, nest, schedule)))
    return failure();
  return schedule;
}

void Schedule::attachTo(linalg::GenericOp generic) const {
  Builder builder(generic.getContext());
  generic->setAttr(unrollAttribute, builder.getDenseI64ArrayAttr(unroll));
  generic->setAttr(tileAttribute, builder.getDenseI64ArrayAttr(tile));
  generic->setAttr(orderAttribute, builder.getDenseI64ArrayAttr(order));
  if (llvm::any_of(interleave, [](int64_t factor) { return factor > 1; }))
    generic->setAttr(interleaveAttribute, builder.getDenseI64ArrayAttr(interleave));
}

LogicalResult requireLegalized(linalg::GenericOp generic) {
  bool isLegal = generic.hasPureTensorSemantics() && !generic.hasDynamicShape() &&
                 generic.getNumDpsInits() > 0 &&
                 !llvm::is_contained(generic.getStaticLoopRanges(), 0);
  for (OpOperand &output : generic.getDpsInitsMutable())
    isLegal = isLegal && generic.getMatchingIndexingMap(&output).isProjectedPermutation(true);
  if (!isLegal)
    return generic.emitOpError("needs static tensors and outputs indexed by plain loops; run "
                               "'lockstep-legalize-generics' first");
  if (failed(verifyInstruction(generic)))
    return failure();
  return requireNone<affine::AffineApplyOp>(generic, "lockstep-expand-integer-ops");
}

} // namespace lockstep::hardware
