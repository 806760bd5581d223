#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Constants.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_LOWERPACKUNPACK
#include "compiler/hardware/TensorPasses.h.inc"

static LogicalResult lower(Operation *op, bool foldsConstants) {
  IRRewriter rewriter(op);
  Operation *before = op->getPrevNode();
  Operation *after = op->getNextNode();
  auto pack = dyn_cast<linalg::PackOp>(op);
  if (!cast<DestinationStyleOpInterface>(op).hasPureTensorSemantics() ||
      (pack ? failed(linalg::lowerPack(rewriter, pack, /*lowerPadLikeWithInsertSlice=*/false))
            : failed(linalg::lowerUnPack(rewriter, cast<linalg::UnPackOp>(op),
                                         /*lowerUnpadLikeWithExtractSlice=*/false))))
    return op->emitOpError("is lowered only on tensors, with tiles of constant size");
  Operation *first = before ? before->getNextNode() : &after->getBlock()->front();
  for (Operation *step = first; foldsConstants && step != after; step = step->getNextNode())
    foldConstantMove(step);
  return success();
}

namespace {

struct LowerPackUnpack : impl::LowerPackUnpackBase<LowerPackUnpack> {
  using Base::Base;

  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation()))
      if (isa<linalg::PackOp, linalg::UnPackOp>(op) && failed(lower(op, constantFolding)))
        return signalPassFailure();
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace lockstep::hardware
