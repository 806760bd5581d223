#include "compiler/Passes.h"
#include "compiler/Rewriting.h"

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

    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    if (!keepConcats)
      tensor::populateDecomposeTensorConcatPatterns(patterns);
    applyWithoutFolding(getOperation(), std::move(patterns));

    for (linalg::LinalgOp op : collect<linalg::LinalgOp>(getOperation()))
      fillSplatOperands(rewriter, op);
    RewritePatternSet named(&getContext());
    linalg::populateLinalgNamedOpsGeneralizationPatterns(named);
    applyWithoutFolding(getOperation(), std::move(named));
  }
};

} // namespace

} // namespace lockstep
