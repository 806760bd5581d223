#include "compiler/hardware/linalg/SplitRowSums.h"

#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Nest.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_SPLITROWSUMS
#include "compiler/hardware/TensorPasses.h.inc"

/// Enough for a few adders to have a sum for each of their stages.
static constexpr int64_t partialSums = 32;
static constexpr int64_t shortestRow = 16 * partialSums;

bool reducesRows(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() != 1 || op.hasDynamicShape() || !op.hasPureTensorSemantics())
    return false;
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  unsigned along = op.getNumLoops() - 1;
  return linalg::isReductionIterator(op.getIteratorTypesArray().back()) &&
         llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *input) {
           AffineMap map = op.getMatchingIndexingMap(input);
           return !map.isFunctionOfDim(along) ||
                  (isPlain(map, op.getShape(input)) &&
                   map.getResults().back() == getAffineDimExpr(along, op.getContext()) &&
                   computeProduct(op.getShape(input)) == computeProduct(extents));
         });
}

bool isLongRowSum(Operation *op) {
  // More rows than this can take turns at the adder, and still be a small part of the tensor.
  constexpr int64_t mostRows = 64;
  auto sum = dyn_cast<linalg::LinalgOp>(op);
  if (!sum || op->getNumResults() != 1 || !isa<func::FuncOp>(op->getParentOp()) ||
      hasSchedule(op) || !reducesRows(sum) || !isa_and_present<arith::AddFOp>(treeCombiner(sum, 0)))
    return false;
  SmallVector<int64_t> extents = sum.getStaticLoopRanges();
  return extents.back() >= shortestRow && extents.back() % partialSums == 0 &&
         computeProduct(extents) <= mostRows * extents.back();
}

static Value buildFolded(ImplicitLocOpBuilder &builder, Value rows) {
  auto type = cast<RankedTensorType>(rows.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape.back() /= partialSums;
  shape.push_back(partialSums);
  return buildReshape(builder, builder.getLoc(), rows, type.clone(shape));
}

/// The row becomes a matrix. Its columns are summed, and then those sums.
static void split(linalg::GenericOp sum) {
  ImplicitLocOpBuilder builder(sum.getLoc(), sum);
  unsigned loops = sum.getNumLoops();
  auto withColumn = [&](AffineMap map, bool hasIt) {
    SmallVector<AffineExpr> results(map.getResults());
    if (hasIt)
      results.push_back(builder.getAffineDimExpr(loops));
    return AffineMap::get(loops + 1, 0, results, builder.getContext());
  };
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (OpOperand *input : sum.getDpsInputOperands()) {
    AffineMap map = sum.getMatchingIndexingMap(input);
    bool isRow = map.isFunctionOfDim(loops - 1);
    inputs.push_back(isRow ? buildFolded(builder, input->get()) : input->get());
    maps.push_back(withColumn(map, isRow));
  }
  maps.push_back(withColumn(builder.getMultiDimIdentityMap(loops).dropResult(loops - 1), true));
  SmallVector<int64_t> shape = sum.getStaticLoopRanges();
  shape.back() = partialSums;
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(sum.getResult(0)));
  Value zeros = arith::ConstantOp::create(
      builder, DenseElementsAttr::get(type, builder.getFloatAttr(type.getElementType(), -0.0)));
  SmallVector<utils::IteratorType> kinds = sum.getIteratorTypesArray();
  kinds.push_back(utils::IteratorType::parallel);
  auto columns = linalg::GenericOp::create(builder, type, inputs, zeros, maps, kinds);
  columns.getRegion().takeBody(sum.getRegion());
  for (linalg::IndexOp row : collect<linalg::IndexOp>(columns)) {
    if (row.getDim() != loops - 1)
      continue;
    ImplicitLocOpBuilder inner(row.getLoc(), row);
    Value first = arith::MulIOp::create(inner, linalg::IndexOp::create(inner, loops - 1),
                                        indexConstant(inner, row.getLoc(), partialSums));
    row->replaceAllUsesWith(
        arith::AddIOp::create(inner, first, linalg::IndexOp::create(inner, loops)));
    row.erase();
  }
  sum->replaceAllUsesWith(linalg::GenericOp::create(
      builder, sum.getResultTypes(), columns.getResults(), sum.getOutputs(),
      ArrayRef<AffineMap>{builder.getMultiDimIdentityMap(loops), sum.getIndexingMapsArray().back()},
      sum.getIteratorTypesArray(), [](OpBuilder &inner, Location location, ValueRange elements) {
        linalg::YieldOp::create(
            inner, location,
            arith::AddFOp::create(inner, location, elements[1], elements[0]).getResult());
      }));
  sum.erase();
}

namespace {

struct SplitRowSums : impl::SplitRowSumsBase<SplitRowSums> {
  void runOnOperation() override {
    for (linalg::GenericOp generic : collect<linalg::GenericOp>(getOperation()))
      if (isLongRowSum(generic))
        split(generic);
  }
};

} // namespace
} // namespace lockstep::hardware
