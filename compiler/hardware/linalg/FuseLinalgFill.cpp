#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Constants.h"
#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_FUSELINALGFILL
#include "compiler/hardware/TensorPasses.h.inc"

/// With an empty loop there would be no first step to set the value.
static bool canFuse(linalg::LinalgOp op, OpOperand &output) {
  return op.hasPureTensorSemantics() && !op.hasDynamicShape() &&
         !op->hasAttr(instructionAttribute) && op.getNumReductionLoops() > 0 &&
         !llvm::is_contained(op.getStaticLoopRanges(), 0) &&
         op.payloadUsesValueFromOperand(&output) && fillValue(output.get()) &&
         isPlain(op.getMatchingIndexingMap(&output), op.getShape(&output));
}

static void fuse(linalg::GenericOp generic, OpOperand &output) {
  Location location = generic.getLoc();
  auto builder = OpBuilder::atBlockBegin(generic.getBody());
  SmallVector<Value> isFirst;
  for (unsigned loop : llvm::seq(generic.getNumLoops())) {
    if (generic.getMatchingIndexingMap(&output).isFunctionOfDim(loop))
      continue;
    Value index = linalg::IndexOp::create(builder, location, loop);
    isFirst.push_back(arith::CmpIOp::create(builder, location, arith::CmpIPredicate::eq, index,
                                            indexConstant(builder, location, 0)));
  }
  Value accumulator = generic.getMatchingBlockArgument(&output);
  Value start = arith::ConstantOp::create(builder, location, fillValue(output.get()));
  Value chosen = buildChoice(builder, location, isFirst, start, accumulator);
  accumulator.replaceAllUsesExcept(chosen, chosen.getDefiningOp());
  builder.setInsertionPoint(generic);
  output.set(tensor::EmptyOp::create(builder, location, output.get().getType(), ValueRange()));
}

namespace {

struct FuseLinalgFill : impl::FuseLinalgFillBase<FuseLinalgFill> {
  using Base::Base;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (linalg::LinalgOp op : collect<linalg::LinalgOp>(getOperation())) {
      auto isFusable = [&](OpOperand &output) { return canFuse(op, output); };
      if (!isa<func::FuncOp>(op->getParentOp()) ||
          llvm::none_of(op.getDpsInitsMutable(), isFusable))
        continue;
      FailureOr<linalg::GenericOp> generic = generalize(rewriter, op);
      if (failed(generic))
        continue;
      for (OpOperand &output : generic->getDpsInitsMutable())
        if (canFuse(*generic, output))
          fuse(*generic, output);
    }
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace lockstep::hardware
