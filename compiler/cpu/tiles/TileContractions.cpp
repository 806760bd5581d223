#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/buffers/Buffers.h"
#include "compiler/cpu/tiles/LoopNest.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_TILECONTRACTIONS
#include "compiler/cpu/Passes.h.inc"

/// The terms summed between a load and a store of the accumulators. The rows that supply them stay
/// in the first cache while every panel of a block goes by.
static constexpr int64_t blockDepth = 256;
/// A block of panels stays in the second cache while every row goes by.
static constexpr int64_t blockBytes = int64_t{256} * 1024;

/// Whether a tile of the loops touches a box of each operand that starts at the tile's first point.
static bool hasBoxTiles(linalg::GenericOp op) {
  for (AffineMap map : op.getIndexingMapsArray())
    for (AffineExpr index : map.getResults())
      for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
        if (stepAlong(index, loop).value_or(-1) < 0)
          return false;
  return llvm::all_of(op->getOperandTypes(), [](Type type) {
    return !isa<MemRefType>(type) || cast<MemRefType>(type).isStrided();
  });
}

/// The one input that varies along the lanes, if enough rows share it to repay a copy.
static OpOperand *operandToPack(linalg::GenericOp op, const LoopNest &nest) {
  if (!nest.rowLoop || nest.extents[*nest.rowLoop] < 2 * nest.rows || op.hasIndexSemantics() ||
      llvm::is_contained(nest.extents, 0) || !hasBoxTiles(op))
    return nullptr;
  auto varying = llvm::filter_to_vector(op.getDpsInputOperands(), [&](OpOperand *input) {
    return op.getMatchingIndexingMap(input).isFunctionOfDim(*nest.laneLoop);
  });
  if (varying.size() != 1)
    return nullptr;
  AffineMap map = op.getMatchingIndexingMap(varying.front());
  auto indexes = [&](unsigned loop) {
    return map.isFunctionOfDim(loop) || nest.extents[loop] == 1;
  };
  return llvm::all_of(nest.reducedLoops, indexes) ? varying.front() : nullptr;
}

/// The size that cuts `extent` into the fewest parts of at most `limit`, as evenly as it can.
static int64_t evenSize(int64_t extent, int64_t limit) {
  return llvm::divideCeilSigned(extent,
                                llvm::divideCeilSigned(extent, std::max<int64_t>(limit, 1)));
}

namespace {

class Tiler {
public:
  Tiler(linalg::GenericOp op, const LoopNest &nest, OpOperand *packed)
      : builder(op), loc(op.getLoc()), op(op), nest(nest), packed(packed),
        packedMap(op.getMatchingIndexingMap(packed)), laneLoop(nest.laneLoop.value_or(0)) {
    Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
    for (int64_t extent : nest.extents)
      spans.push_back({zero, extent});
    for (unsigned loop : nest.outputLoops)
      if (loop != laneLoop)
        (packedMap.isFunctionOfDim(loop) ? batchLoops : sharingLoops).push_back(loop);
    panelLoops = nest.reducedLoops;
    panelLoops.push_back(laneLoop);
  }

  void emit() {
    // Only the outermost reduction can be cut without changing the order of a sum.
    unsigned cutLoop = nest.reducedLoops.front();
    int64_t innerDepth = 1;
    for (unsigned loop : llvm::drop_begin(nest.reducedLoops))
      innerDepth *= nest.extents[loop];
    int64_t cutSize = evenSize(nest.extents[cutLoop], blockDepth / innerDepth);

    Type element = getElementTypeOrSelf(packed->get());
    int64_t panelBytes = cutSize * innerDepth * nest.lanes * elementBytes(element);
    int64_t panelCount = evenSize(llvm::divideCeilSigned(nest.extents[laneLoop], nest.lanes),
                                  blockBytes / panelBytes);
    SmallVector<int64_t> shape = {panelCount, cutSize};
    for (unsigned loop : llvm::drop_begin(nest.reducedLoops))
      shape.push_back(nest.extents[loop]);
    shape.push_back(nest.lanes);
    panels = memref::AllocOp::create(builder, loc, MemRefType::get(shape, element));

    forEachBlock(builder, loc, nest, batchLoops, spans, [&] {
      forEachSpan(builder, loc, nest.extents[laneLoop], panelCount * nest.lanes, [&](Span columns) {
        forEachSpan(builder, loc, nest.extents[cutLoop], cutSize, [&](Span depth) {
          spans[cutLoop] = depth;
          forEachPanel(columns, [&](Value panel) { emitPacking(panel); });
          forEachBlock(builder, loc, nest, sharingLoops, spans, [&] {
            forEachPanel(columns, [&](Value panel) { emitRegisterTile(panel); });
          });
        });
      });
    });
  }

private:
  void forEachPanel(Span columns, function_ref<void(Value)> use) {
    forEachSpan(builder, loc, columns.size, nest.lanes, [&](Span lanes) {
      spans[laneLoop] = {builder.createOrFold<arith::AddIOp>(loc, columns.start, lanes.start),
                         lanes.size};
      SmallVector<OpFoldResult> offsets(panelLoops.size() + 1, builder.getIndexAttr(0));
      offsets[0] = affine::makeComposedFoldedAffineApply(
          builder, loc, builder.getAffineDimExpr(0).floorDiv(nest.lanes), {lanes.start});
      SmallVector<int64_t> sizes = {1};
      for (unsigned loop : panelLoops)
        sizes.push_back(spans[loop].size);
      use(subview(panels, offsets, sizes));
    });
  }

  Value subview(Value buffer, ArrayRef<OpFoldResult> offsets, ArrayRef<int64_t> sizes) {
    SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
    return memref::SubViewOp::create(builder, loc, buffer, offsets,
                                     getAsIndexOpFoldResult(op.getContext(), sizes), strides);
  }

  /// The box of `operand` that the current spans touch. Its map indexes the box as it did the
  /// whole.
  Value tileOf(OpOperand *operand) {
    AffineMap map = op.getMatchingIndexingMap(operand);
    if (map.getNumResults() == 0)
      return operand->get();
    SmallVector<int64_t> last = llvm::map_to_vector(spans, [](Span span) { return span.size - 1; });
    SmallVector<int64_t> origin = map.compose(SmallVector<int64_t>(spans.size(), 0));
    SmallVector<int64_t> sizes = map.compose(last);
    // Spans of loops that do not index the operand may lie in loops that have ended.
    SmallVector<OpFoldResult> starts;
    for (auto [loop, span] : llvm::enumerate(spans))
      starts.push_back(map.isFunctionOfDim(loop) ? getAsOpFoldResult(span.start)
                                                 : builder.getIndexAttr(0));
    SmallVector<OpFoldResult> offsets;
    for (auto [dimension, index] : llvm::enumerate(map.getResults())) {
      offsets.push_back(affine::makeComposedFoldedAffineApply(
          builder, loc, AffineMap::get(map.getNumDims(), 0, index - origin[dimension]), starts));
      ++sizes[dimension];
    }
    return subview(operand->get(), offsets, sizes);
  }

  AffineMap panelMap() {
    SmallVector<AffineExpr> indices = {builder.getAffineConstantExpr(0)};
    for (unsigned loop : panelLoops)
      indices.push_back(builder.getAffineDimExpr(loop));
    return AffineMap::get(op.getNumLoops(), 0, indices, op.getContext());
  }

  void emitPacking(Value panel) {
    SmallVector<AffineExpr> renamed(op.getNumLoops(), builder.getAffineConstantExpr(0));
    for (auto [position, loop] : llvm::enumerate(panelLoops))
      renamed[loop] = builder.getAffineDimExpr(position);
    auto overPanel = [&](AffineMap map) {
      return map.replaceDimsAndSymbols(renamed, {}, panelLoops.size(), 0);
    };
    createCopy(builder, loc, tileOf(packed), overPanel(packedMap), panel, overPanel(panelMap()));
  }

  void emitRegisterTile(Value panel) {
    SmallVector<Value> operands;
    for (OpOperand &operand : op->getOpOperands())
      operands.push_back(&operand == packed ? panel : tileOf(&operand));
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps[packed->getOperandNumber()] = panelMap();
    auto tile = cast<linalg::GenericOp>(builder.clone(*op));
    tile->setOperands(operands);
    tile.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
  }

  OpBuilder builder;
  Location loc;
  linalg::GenericOp op;
  const LoopNest &nest;
  OpOperand *packed;
  AffineMap packedMap;
  unsigned laneLoop;
  SmallVector<unsigned> batchLoops;   ///< Output loops that need their own panels.
  SmallVector<unsigned> sharingLoops; ///< Output loops that reuse the panels.
  SmallVector<unsigned> panelLoops;   ///< The loops that index a panel.
  SmallVector<Span> spans;
  Value panels;
};

struct TileContractions : impl::TileContractionsBase<TileContractions> {
  using Base::Base;

  void runOnOperation() override {
    for (linalg::GenericOp op : collect<linalg::GenericOp>(getOperation())) {
      std::optional<LoopNest> nest = LoopNest::of(op, {vectorBits, registers});
      if (OpOperand *packed = nest ? operandToPack(op, *nest) : nullptr) {
        Tiler(op, *nest, packed).emit();
        op.erase();
      }
    }
    removeRedundantOps(getOperation());
  }
};

} // namespace

} // namespace lockstep::cpu
