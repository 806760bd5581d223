#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_LOWERAFFINELOOPS
#include "compiler/hardware/StreamPasses.h.inc"

static SmallVector<Value> applyMap(ImplicitLocOpBuilder &builder, AffineMap map,
                                   ValueRange operands) {
  return getValueOrCreateConstantIndexOp(
      builder, builder.getLoc(),
      affine::makeComposedFoldedMultiResultAffineApply(builder, builder.getLoc(), map,
                                                       getAsOpFoldResult(operands)));
}

static LogicalResult lowerLoop(affine::AffineForOp loop) {
  if (!loop.hasConstantBounds())
    return loop.emitOpError("needs constant bounds to be part of a task");
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  auto constant = [&](int64_t value) { return indexConstant(builder, loop.getLoc(), value); };
  Value lower = constant(loop.getConstantLowerBound());
  Value upper = constant(loop.getConstantUpperBound());
  Value step = constant(loop.getStepAsInt());
  auto lowered = scf::ForOp::create(builder, lower, upper, step, loop.getInits());
  lowered->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  lowered.getRegion().takeBody(loop.getRegion());
  Operation *yield = lowered.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  scf::YieldOp::create(builder, yield->getOperands());
  yield->erase();
  loop.replaceAllUsesWith(lowered);
  loop.erase();
  return success();
}

static LogicalResult lower(TaskOp task) {
  for (auto load : collect<affine::AffineLoadOp>(task)) {
    ImplicitLocOpBuilder builder(load.getLoc(), load);
    load->replaceAllUsesWith(memref::LoadOp::create(
        builder, load.getMemRef(), applyMap(builder, load.getMap(), load.getMapOperands())));
    load.erase();
  }
  for (auto store : collect<affine::AffineStoreOp>(task)) {
    ImplicitLocOpBuilder builder(store.getLoc(), store);
    memref::StoreOp::create(builder, store.getValueToStore(), store.getMemRef(),
                            applyMap(builder, store.getMap(), store.getMapOperands()));
    store.erase();
  }
  return forEach<affine::AffineForOp>(task, lowerLoop);
}

namespace {

struct LowerAffineLoops : impl::LowerAffineLoopsBase<LowerAffineLoops> {
  void runOnOperation() override {
    if (failed(forEach<TaskOp>(getOperation(), lower)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
