#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_RAISESCFTOAFFINE
#include "compiler/hardware/StreamPasses.h.inc"

namespace {

/// Builds affine expressions of index arithmetic, and gathers the values that they are of.
class Expressions {
public:
  /// Null if the value is not affine.
  AffineExpr of(Value value) {
    MLIRContext *context = value.getContext();
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return getAffineConstantExpr(*constant, context);
    Operation *op = value.getDefiningOp();
    if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) && depth < deepest) {
      llvm::SaveAndRestore scope(depth, depth + 1);
      AffineExpr left = of(op->getOperand(0));
      AffineExpr right = of(op->getOperand(1));
      if (left && right && !isa<arith::MulIOp>(op))
        return isa<arith::AddIOp>(op) ? left + right : left - right;
      if (left && right && (isa<AffineConstantExpr>(left) || isa<AffineConstantExpr>(right)))
        return left * right;
    }
    if (!affine::isValidDim(value))
      return {};
    operands.push_back(value);
    return getAffineDimExpr(operands.size() - 1, context);
  }

  /// Null if one of the values is not affine. `operands` are then the map's.
  AffineMap mapOf(ValueRange values, MLIRContext *context) {
    SmallVector<AffineExpr> results = llvm::map_to_vector(values, [&](Value v) { return of(v); });
    if (llvm::is_contained(results, AffineExpr()))
      return {};
    AffineMap map = AffineMap::get(operands.size(), 0, results, context);
    affine::fullyComposeAffineMapAndOperands(&map, &operands);
    affine::canonicalizeMapAndOperands(&map, &operands);
    return map;
  }

  SmallVector<Value> operands;

private:
  /// A value may be used twice at each level, so the work doubles with each.
  static constexpr int deepest = 12;
  int depth = 0;
};

} // namespace

static void raiseLoop(scf::ForOp loop) {
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  if (!step || *step < 1 || !loop.getInductionVar().getType().isIndex() || loop.getUnsignedCmp() ||
      llvm::any_of(loop.getResultTypes(), llvm::IsaPred<TensorType>))
    return;
  Expressions lower;
  Expressions upper;
  AffineMap from = lower.mapOf(loop.getLowerBound(), loop.getContext());
  AffineMap to = upper.mapOf(loop.getUpperBound(), loop.getContext());
  if (!from || !to)
    return;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  auto raised = affine::AffineForOp::create(builder, lower.operands, from, upper.operands, to,
                                            *step, loop.getInitArgs());
  raised->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  raised.getRegion().takeBody(loop.getRegion());
  Operation *yield = raised.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  affine::AffineYieldOp::create(builder, yield->getOperands());
  yield->erase();
  loop.replaceAllUsesWith(raised);
  loop.erase();
}

template <typename Op>
static void raiseAccess(Op op) {
  Expressions indices;
  AffineMap map = indices.mapOf(op.getIndices(), op.getContext());
  if (!map)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  if constexpr (std::is_same_v<Op, memref::LoadOp>)
    op->replaceAllUsesWith(
        affine::AffineLoadOp::create(builder, op.getMemRef(), map, indices.operands));
  else
    affine::AffineStoreOp::create(builder, op.getValueToStore(), op.getMemRef(), map,
                                  indices.operands);
  op.erase();
}

namespace {

struct RaiseScfToAffine : impl::RaiseScfToAffineBase<RaiseScfToAffine> {
  void runOnOperation() override {
    if (failed(requireMemRefs(getOperation())))
      return signalPassFailure();
    // Outer loops first, since only their raised indices are affine.
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<scf::ForOp, memref::LoadOp, memref::StoreOp>(op))
        ops.push_back(op);
      return isa<PipelineOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    for (Operation *op : ops)
      TypeSwitch<Operation *>(op)
          .Case([](scf::ForOp loop) { raiseLoop(loop); })
          .Case<memref::LoadOp, memref::StoreOp>([](auto access) { raiseAccess(access); });
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      eraseDeadOps(kernel);
  }
};

} // namespace
} // namespace lockstep::hardware
