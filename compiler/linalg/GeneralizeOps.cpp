#include "compiler/Passes.h"
#include "compiler/Rewriting.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lockstep {

#define GEN_PASS_DEF_GENERALIZEOPS
#include "compiler/Passes.h.inc"

/// Upstream decomposes a softmax only on tensors.
static void moveToTensors(RewriterBase &rewriter, linalg::SoftmaxOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto type = cast<RankedTensorType>(memref::getTensorTypeFromMemRefType(op.getInput().getType()));
  Value input = bufferization::ToTensorOp::create(builder, type, op.getInput(), /*restrict=*/true);
  Value empty = tensor::EmptyOp::create(builder, tensor::getMixedSizes(builder, op.getLoc(), input),
                                        type.getElementType());
  auto softmax = linalg::SoftmaxOp::create(builder, type, input, empty, op.getDimension());
  bufferization::MaterializeInDestinationOp::create(builder, softmax->getResult(0), op.getOutput())
      .setWritable(true);
  rewriter.eraseOp(op);
}

/// Upstream's decomposition, or failure for a form that it does not cover.
static LogicalResult decompose(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  if (auto pack = dyn_cast<linalg::PackOp>(op))
    return linalg::lowerPack(rewriter, pack, /*lowerPadLikeWithInsertSlice=*/false);
  if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    return linalg::lowerUnPack(rewriter, unpack, /*lowerUnpadLikeWithExtractSlice=*/false);
  FailureOr<SmallVector<Value>> results = cast<linalg::SoftmaxOp>(op).decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

/// For a gather or a scatter: where the element at `point` of its slices lies in the `whole`
/// tensor.
static SmallVector<Value> positionIn(RankedTensorType whole, ImplicitLocOpBuilder &builder,
                                     TypedValue<RankedTensorType> indices,
                                     ArrayRef<int64_t> chosenDimensions, ValueRange point) {
  int64_t next = indices.getType().getRank() - 1;
  SmallVector<Value> entry = point.take_front(next);
  bool keepsChosen = std::ssize(point) == next + whole.getRank();
  SmallVector<Value> position;
  entry.emplace_back();
  for (int64_t dimension : llvm::seq(whole.getRank())) {
    const int64_t *chosen = llvm::find(chosenDimensions, dimension);
    if (chosen == chosenDimensions.end()) {
      position.push_back(point[next++]);
      continue;
    }
    next += keepsChosen ? 1 : 0;
    entry.back() = arith::ConstantIndexOp::create(builder, chosen - chosenDimensions.begin());
    Value index = tensor::ExtractOp::create(builder, indices, entry);
    position.push_back(
        getValueOrCreateCastToIndexLike(builder, builder.getLoc(), builder.getIndexType(), index));
  }
  return position;
}

static Value rewrite(ImplicitLocOpBuilder &builder, tensor::GatherOp op) {
  RankedTensorType type = op.getType();
  Value empty = tensor::EmptyOp::create(builder, type, ValueRange());
  auto body = [&](OpBuilder &nested, Location loc, ValueRange) {
    ImplicitLocOpBuilder inner(loc, nested);
    auto point = llvm::map_to_vector(llvm::seq(type.getRank()), [&](int64_t loop) -> Value {
      return linalg::IndexOp::create(inner, loop);
    });
    SmallVector<Value> position =
        positionIn(op.getSourceType(), inner, op.getIndices(), op.getGatherDims(), point);
    linalg::YieldOp::create(inner,
                            tensor::ExtractOp::create(inner, op.getSource(), position).getResult());
  };
  return linalg::GenericOp::create(builder, type, ValueRange(), empty,
                                   builder.getMultiDimIdentityMap(type.getRank()),
                                   SmallVector(type.getRank(), utils::IteratorType::parallel), body)
      .getResult(0);
}

static Value rewrite(ImplicitLocOpBuilder &builder, tensor::ScatterOp op) {
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  SmallVector<Value> ends = llvm::map_to_vector(op.getSourceType().getShape(), constant);
  SmallVector<Value> starts(ends.size(), constant(0));
  SmallVector<Value> steps(ends.size(), constant(1));
  auto body = [&](OpBuilder &nested, Location loc, ValueRange point,
                  ValueRange whole) -> scf::ValueVector {
    ImplicitLocOpBuilder inner(loc, nested);
    SmallVector<Value> position =
        positionIn(op.getType(), inner, op.getIndices(), op.getScatterDims(), point);
    Value element = tensor::ExtractOp::create(inner, op.getSource(), point);
    return {tensor::InsertOp::create(inner, element, whole[0], position)};
  };
  return scf::buildLoopNest(builder, op.getLoc(), starts, ends, steps, op.getDest(), body)
      .results[0];
}

/// Upstream can neither bufferize these three nor decompose them.
static void rewriteTensorOp(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value result;
  if (auto gather = dyn_cast<tensor::GatherOp>(op); gather && gather.getType().hasStaticShape())
    result = rewrite(builder, gather);
  else if (auto scatter = dyn_cast<tensor::ScatterOp>(op);
           scatter && scatter.getSourceType().hasStaticShape())
    result = rewrite(builder, scatter);
  else if (auto cast = dyn_cast<tensor::BitcastOp>(op);
           cast && cast.getType().getElementType().isSignlessIntOrFloat() &&
           cast.getSource().getType().getElementType().isSignlessIntOrFloat())
    result = arith::BitcastOp::create(builder, cast.getType(), cast.getSource());
  if (result) {
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }
}

/// A fill costs no room in the object, and fuses into an op that reads it.
static void fillSplatOperands(RewriterBase &rewriter, linalg::LinalgOp op) {
  rewriter.setInsertionPoint(op);
  for (OpOperand &operand : op->getOpOperands()) {
    SplatElementsAttr splat;
    if (!isa<RankedTensorType>(operand.get().getType()) ||
        !matchPattern(operand.get(), m_Constant(&splat)) ||
        !splat.getElementType().isSignlessIntOrIndexOrFloat())
      continue;
    Value value = arith::ConstantOp::create(rewriter, op.getLoc(),
                                            cast<TypedAttr>(splat.getSplatValue<Attribute>()));
    Value empty =
        tensor::EmptyOp::create(rewriter, op.getLoc(), operand.get().getType(), ValueRange{});
    operand.set(linalg::FillOp::create(rewriter, op.getLoc(), value, empty).getResult(0));
  }
}

/// Upstream would drop a schedule that was given by hand.
static void generalizeWithSchedule(RewriterBase &rewriter, linalg::LinalgOp op) {
  DictionaryAttr attributes = op->getDiscardableAttrDictionary();
  rewriter.setInsertionPoint(op);
  FailureOr<linalg::GenericOp> generic = linalg::generalizeNamedOp(rewriter, op);
  for (NamedAttribute attribute : attributes)
    if (succeeded(generic) && attribute.getName().strref().starts_with("lockstep."))
      (*generic)->setAttr(attribute.getName(), attribute.getValue());
}

namespace {

struct GeneralizeOps : impl::GeneralizeOpsBase<GeneralizeOps> {
  using Base::Base;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto softmax : collect<linalg::SoftmaxOp>(getOperation()))
      if (softmax.hasPureBufferSemantics())
        moveToTensors(rewriter, softmax);
    for (Operation *op : collect<Operation *>(getOperation())) {
      if (isa<linalg::PackOp, linalg::UnPackOp, linalg::SoftmaxOp>(op) &&
          (!cast<DestinationStyleOpInterface>(op).hasPureTensorSemantics() ||
           failed(decompose(rewriter, op)))) {
        emitError(op->getLoc()) << "'" << op->getName()
                                << "' is compiled only on tensors, with tiles of constant size";
        return signalPassFailure();
      }
    }

    for (Operation *op : collect<Operation *>(getOperation()))
      rewriteTensorOp(op);

    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    if (!keepConcats)
      tensor::populateDecomposeTensorConcatPatterns(patterns);
    applyWithoutFolding(getOperation(), std::move(patterns));

    for (linalg::LinalgOp op : collect<linalg::LinalgOp>(getOperation()))
      fillSplatOperands(rewriter, op);
    for (linalg::LinalgOp op : collect<linalg::LinalgOp>(getOperation()))
      generalizeWithSchedule(rewriter, op);
  }
};

} // namespace

} // namespace lockstep
