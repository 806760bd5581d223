#include "compiler/Passes.h"
#include "compiler/Rewriting.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

namespace lockstep {

#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "compiler/Passes.h.inc"

static bool isPlain(linalg::GenericOp op) {
  return op.hasPureTensorSemantics() && !op.hasDynamicShape() && isMemoryEffectFree(op) &&
         llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
           return map.isProjectedPermutation(/*allowZeroInResults=*/true);
         });
}

/// An output that is overwritten unread would still count as a use of the op that made it.
static void detachUnreadOutputs(RewriterBase &rewriter, linalg::GenericOp op) {
  for (OpOperand &output : op.getDpsInitsMutable()) {
    auto producer = output.get().getDefiningOp<linalg::GenericOp>();
    if (!producer || !isPlain(op) || op.payloadUsesValueFromOperand(&output) ||
        !op.getMatchingIndexingMap(&output).isPermutation())
      continue;
    rewriter.setInsertionPoint(op);
    output.set(
        tensor::EmptyOp::create(rewriter, op.getLoc(), output.get().getType(), ValueRange{}));
  }
}

static bool isWorthFusing(OpOperand &use) {
  // Longer bodies run out of registers, and each fusion copies the whole body.
  constexpr size_t longestBody = 128;
  auto consumer = cast<linalg::GenericOp>(use.getOwner());
  auto producer = use.get().getDefiningOp<linalg::GenericOp>();
  if (!producer || producer.getNumResults() != 1 || !producer->hasOneUse() ||
      producer->getBlock() != consumer->getBlock() || !isPlain(producer) || !isPlain(consumer) ||
      producer.payloadUsesValueFromOperand(producer.getDpsInitOperand(0)) ||
      !linalg::areElementwiseOpsFusable(&use))
    return false;
  // The fused op would lose a schedule that was given by hand, or its intrinsic.
  for (StringRef name : {"lockstep.unroll", "lockstep.tile", "lockstep.order",
                         "lockstep.interleave", "lockstep.instruction", "lockstep.gpu_schedule"})
    if (producer->hasAttr(name) || consumer->hasAttr(name))
      return false;
  if (producer->hasAttr("lockstep.cpu_schedule"))
    return false;
  size_t producerOps = producer.getBody()->getOperations().size();
  bool onlyMoves = producerOps == 1;
  bool readOnce = consumer.getMatchingIndexingMap(&use).isPermutation();
  return onlyMoves ||
         (readOnce && producerOps + consumer.getBody()->getOperations().size() <= longestBody);
}

/// The op that replaces `consumer` and one of its producers, or null.
static linalg::GenericOp fuseOneProducer(RewriterBase &rewriter, linalg::GenericOp consumer) {
  for (OpOperand *use : consumer.getDpsInputOperands()) {
    if (!isWorthFusing(*use))
      continue;
    Operation *producer = use->get().getDefiningOp();
    rewriter.setInsertionPoint(consumer);
    auto fusion = linalg::fuseElementwiseOps(rewriter, use);
    if (failed(fusion))
      continue;
    if (Attribute wishes = consumer->getAttr("lockstep.cpu_schedule"))
      fusion->fusedOp->setAttr("lockstep.cpu_schedule", wishes);
    rewriter.replaceOp(consumer, fusion->fusedOp->getResults().take_back(consumer.getNumResults()));
    rewriter.eraseOp(producer);
    return cast<linalg::GenericOp>(fusion->fusedOp);
  }
  return nullptr;
}

namespace {

struct FuseElementwise : impl::FuseElementwiseBase<FuseElementwise> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    SmallVector<linalg::GenericOp> ops = collect<linalg::GenericOp>(getOperation());
    for (linalg::GenericOp op : ops)
      detachUnreadOutputs(rewriter, op);
    // Producers come first, so an op that is erased has been visited.
    for (linalg::GenericOp op : ops)
      while (op)
        op = fuseOneProducer(rewriter, op);
  }
};

} // namespace

} // namespace lockstep
