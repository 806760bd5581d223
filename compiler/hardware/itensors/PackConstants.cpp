#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Preparation.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Constants.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_PACKCONSTANTS
#include "compiler/hardware/TensorPasses.h.inc"

static LogicalResult pack(tensor::ExtractSliceOp slice) {
  DenseElementsAttr constant = denseConstant(slice.getSource());
  RankedTensorType tile = slice.getType();
  // A slice that drops a dimension reads a row already.
  if (!constant || !slice->getParentOfType<TaskOp>() ||
      tile.getRank() != constant.getType().getRank())
    return success();
  FailureOr<ITensorType> visited = itensorOfSlice(slice, tile);
  if (failed(visited))
    return failure();

  // Loops that do not move the tile would only repeat rows.
  SmallVector<int64_t> trips(visited->getTrips());
  for (auto [loop, count] : llvm::enumerate(trips))
    count = visited->getMap().isFunctionOfDim(loop) ? count : 1;
  SmallVector<int64_t> rowStrides = computeStrides(trips);
  SmallVector<int64_t> strides = computeStrides(constant.getType().getShape());
  StridedWalk withinTile;
  for (auto [size, stride] : llvm::zip(tile.getShape(), strides))
    withinTile.addInnerLoop(size, stride);
  SmallVector<int64_t> lanes = withinTile.positions();

  int64_t rows = computeProduct(trips);
  // Composing the map for each of a million rows would be slow.
  TileOrder corners = TileOrder::of(
      ITensorType::get(slice.getContext(), tile, trips, visited->getSteps(), visited->getMap(), 0));
  llvm::fill(corners.tile, 1);
  SmallVector<int64_t> starts;
  if (std::optional<StridedWalk> walk = corners.elementWalk(constant.getType().getShape()))
    starts = walk->positions();
  for (int64_t row = std::ssize(starts); row < rows; ++row)
    starts.push_back(linearize(visited->getMap().compose(computeElementwiseMul(
                                   delinearize(row, rowStrides), visited->getSteps())),
                               strides));
  SmallVector<int64_t> packed;
  for (int64_t start : starts) {
    for (int64_t lane : lanes) {
      if (start + lane >= constant.getNumElements())
        return slice.emitOpError("reads outside its constant");
      packed.push_back(start + lane);
    }
  }

  ImplicitLocOpBuilder builder(slice.getLoc(), slice.getSource().getDefiningOp());
  SmallVector<int64_t> sizes{rows};
  llvm::append_range(sizes, tile.getShape());
  Value table =
      arith::ConstantOp::create(builder, gatherElements(constant, packed, tile.clone(sizes)));

  builder.setInsertionPoint(slice);
  AffineExpr row = builder.getAffineConstantExpr(0);
  SmallVector<OpFoldResult> indices;
  for (auto [position, loop] : llvm::enumerate(loopsAround(slice))) {
    indices.push_back(loop.getInductionVar());
    if (trips[position] > 1)
      row = row + builder.getAffineDimExpr(position).floorDiv(visited->getSteps()[position]) *
                      rowStrides[position];
  }
  SmallVector<OpFoldResult> offsets(sizes.size(), builder.getIndexAttr(0));
  offsets[0] = affine::makeComposedFoldedAffineApply(
      builder, slice.getLoc(), AffineMap::get(indices.size(), 0, row), indices);
  sizes[0] = 1;
  slice->replaceAllUsesWith(tensor::ExtractSliceOp::create(
      builder, tile, table, offsets, getAsIndexOpFoldResult(builder.getContext(), sizes),
      SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1))));
  slice.erase();
  return success();
}

LogicalResult packConstants(Operation *root) {
  if (failed(forEach<tensor::ExtractSliceOp>(root, pack)))
    return failure();
  eraseDeadOps(root);
  return success();
}

namespace {

struct PackConstants : impl::PackConstantsBase<PackConstants> {
  using PackConstantsBase::PackConstantsBase;

  void runOnOperation() override {
    if (failed(packConstants(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
