#include "compiler/hardware/tiles/Nest.h"

#include "semantics/ir/dataflow/TileOrder.h"

using namespace mlir;
using lockstep::dataflow::LinearForm;

namespace lockstep::hardware {

Operation *commutativeCombiner(linalg::GenericOp generic, unsigned output) {
  Block *body = generic.getBody();
  Value accumulator = body->getArgument(generic.getInputs().size() + output);
  Operation *op = body->getTerminator()->getOperand(output).getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::MaxSIOp,
                       arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp>(op))
    return nullptr;
  bool isAlone = op->hasOneUse() && accumulator.hasOneUse() && *accumulator.user_begin() == op;
  return isAlone ? op : nullptr;
}

/// Whether consecutive iterations touch a box that starts at the first one's position.
static bool movesForward(AffineExpr position, unsigned loops) {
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
      unrollable(generic.getNumLoops(), !gathers(generic)) {
  unsigned loops = generic.getNumLoops();
  for (AffineExpr position :
       generic.getMatchingIndexingMap(generic.getDpsInitOperand(0)).getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(position))
      loopOrder.push_back(loop.getPosition());
  outputLoopCount = loopOrder.size();

  bool anyOrder = llvm::all_of(llvm::seq<unsigned>(generic->getNumResults()), [&](unsigned output) {
    return commutativeCombiner(generic, output) != nullptr;
  });
  for (unsigned loop = 0; loop < loops; ++loop) {
    if (llvm::is_contained(outputLoops(), loop))
      continue;
    loopOrder.push_back(loop);
    unrollable[loop] = unrollable[loop] && anyOrder;
  }
  for (AffineMap map : generic.getIndexingMapsArray())
    for (AffineExpr position : map.getResults())
      for (unsigned loop = 0; loop < loops; ++loop)
        if (position.isFunctionOfDim(loop) && !movesForward(position, loops))
          unrollable[loop] = false;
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

FailureOr<SmallVector<int64_t>> unrollFactors(linalg::GenericOp generic) {
  if (!generic->hasAttr(unrollAttribute))
    return SmallVector<int64_t>(generic.getNumLoops(), 1);
  auto factors = generic->getAttrOfType<DenseI64ArrayAttr>(unrollAttribute);
  if (!factors || factors.size() != generic.getNumLoops())
    return generic.emitError() << "'" << unrollAttribute << "' needs an array<i64> of "
                               << generic.getNumLoops() << " factors, one for each loop";
  Nest nest(generic);
  for (auto [loop, factor, extent] : llvm::enumerate(factors.asArrayRef(), nest.extents())) {
    if (factor < 1 || extent % factor != 0)
      return generic.emitError() << "loop " << loop << " needs an unroll factor that divides "
                                 << extent << ", got " << factor;
    if (factor > 1 && !nest.canUnroll(loop))
      return generic.emitError() << "loop " << loop << " cannot be unrolled: it gathers, counts "
                                 << "down, is divided in a map, or reduces in a fixed order";
  }
  return SmallVector<int64_t>(factors.asArrayRef());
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
  return success();
}

} // namespace lockstep::hardware
