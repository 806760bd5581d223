#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_PINFLOATS
#include "compiler/cpu/Passes.h.inc"

static bool hasFastMath(Operation *op) {
  auto flagged = dyn_cast<LLVM::FastmathFlagsInterface>(op);
  return flagged && flagged.getFastmathAttr() &&
         flagged.getFastmathAttr().getValue() != LLVM::FastmathFlags::none;
}

bool leavesFloatChoice(Operation *op) {
  return hasFastMath(op) || isa<LLVM::FMulAddOp, LLVM::MaxNumOp, LLVM::MinNumOp,
                                LLVM::vector_reduce_fmax, LLVM::vector_reduce_fmin>(op);
}

/// `maximum` and `minimum` order the zeros, so they only need each NaN replaced by the other value.
static Value extremeNumber(OpBuilder &builder, Location loc, bool largest, Value a, Value b) {
  auto numberOr = [&](Value value, Value other) -> Value {
    Value isNan = LLVM::FCmpOp::create(builder, loc, LLVM::FCmpPredicate::uno, value, value);
    return LLVM::SelectOp::create(builder, loc, isNan, other, value);
  };
  Value first = numberOr(a, b);
  Value second = numberOr(b, a);
  if (largest)
    return LLVM::MaximumOp::create(builder, loc, first, second);
  return LLVM::MinimumOp::create(builder, loc, first, second);
}

static Value extremeLane(OpBuilder &builder, Location loc, bool largest, Value lanes) {
  Value extreme;
  for (int64_t lane : llvm::seq(cast<VectorType>(lanes.getType()).getNumElements())) {
    Value position = LLVM::ConstantOp::create(builder, loc, builder.getI64Type(), lane);
    Value element = LLVM::ExtractElementOp::create(builder, loc, lanes, position);
    extreme = extreme ? extremeNumber(builder, loc, largest, extreme, element) : element;
  }
  return extreme;
}

static void pin(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  bool largest = isa<LLVM::MaxNumOp, LLVM::vector_reduce_fmax>(op);
  if (isa<LLVM::FMulAddOp>(op))
    rewriter.replaceOpWithNewOp<LLVM::FMAOp>(op, op->getOperand(0), op->getOperand(1),
                                             op->getOperand(2));
  else if (isa<LLVM::MaxNumOp, LLVM::MinNumOp>(op))
    rewriter.replaceOp(
        op, extremeNumber(rewriter, op->getLoc(), largest, op->getOperand(0), op->getOperand(1)));
  else if (isa<LLVM::vector_reduce_fmax, LLVM::vector_reduce_fmin>(op))
    rewriter.replaceOp(op, extremeLane(rewriter, op->getLoc(), largest, op->getOperand(0)));
  else
    op->setAttr(cast<LLVM::FastmathFlagsInterface>(op).getFastmathAttrName(),
                LLVM::FastmathFlagsAttr::get(op->getContext(), LLVM::FastmathFlags::none));
}

namespace {

struct PinFloats : impl::PinFloatsBase<PinFloats> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (Operation *op : collect<Operation *>(getOperation()))
      if (leavesFloatChoice(op))
        pin(rewriter, op);
  }
};

} // namespace

} // namespace lockstep::cpu
