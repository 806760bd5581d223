#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/intrinsics/calls/StandIn.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_FUSEMULTIPLYADDS
#include "compiler/cpu/Passes.h.inc"

static void fuseAccumulation(RewriterBase &rewriter, Value yielded, Value accumulator) {
  auto sum = yielded.getDefiningOp<arith::AddFOp>();
  if (!sum || !isa<Float32Type, Float64Type>(sum.getType()) ||
      !llvm::is_contained(sum->getOperands(), accumulator))
    return;
  Value term = sum.getLhs() == accumulator ? sum.getRhs() : sum.getLhs();
  auto product = term.getDefiningOp<arith::MulFOp>();
  if (!product || !product->hasOneUse() || product->getBlock() != sum->getBlock())
    return;
  rewriter.setInsertionPoint(sum);
  rewriter.replaceOpWithNewOp<math::FmaOp>(sum, product.getLhs(), product.getRhs(), accumulator);
  rewriter.eraseOp(product);
}

namespace {

struct FuseMultiplyAdds : impl::FuseMultiplyAddsBase<FuseMultiplyAdds> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (linalg::GenericOp op : collect<linalg::GenericOp>(getOperation())) {
      // An intrinsic rounds where its meaning says.
      if (op.getNumReductionLoops() == 0 || intrinsics::isInStandIn(op))
        continue;
      for (auto [position, accumulator] : llvm::enumerate(op.getRegionOutputArgs()))
        fuseAccumulation(rewriter, op.getBody()->getTerminator()->getOperand(position),
                         accumulator);
    }
  }
};

} // namespace

} // namespace lockstep::cpu
