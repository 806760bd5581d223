#include "compiler/cpu/Passes.h"
#include "compiler/cpu/Rewriting.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_GENERALIZEOPS
#include "compiler/cpu/Passes.h.inc"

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

namespace {

struct GeneralizeOps : impl::GeneralizeOpsBase<GeneralizeOps> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (Operation *op : collect<Operation *>(getOperation())) {
      if (isa<linalg::PackOp, linalg::UnPackOp, linalg::SoftmaxOp>(op) &&
          (!cast<DestinationStyleOpInterface>(op).hasPureTensorSemantics() ||
           failed(decompose(rewriter, op)))) {
        emitError(op->getLoc()) << "a CPU takes '" << op->getName()
                                << "' only on tensors of static shape";
        return signalPassFailure();
      }
    }

    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    linalg::populateLinalgNamedOpsGeneralizationPatterns(patterns);
    tensor::populateDecomposeTensorConcatPatterns(patterns);
    applyWithoutFolding(getOperation(), std::move(patterns));
  }
};

} // namespace

} // namespace lockstep::cpu
