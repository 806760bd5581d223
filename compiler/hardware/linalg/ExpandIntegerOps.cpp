#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_EXPANDINTEGEROPS
#include "compiler/hardware/TensorPasses.h.inc"

using Values = SmallVector<Value, 2>;
using Predicate = arith::CmpIPredicate;

static Value constantLike(ImplicitLocOpBuilder &builder, Value like, int64_t value) {
  return arith::ConstantOp::create(builder, builder.getIntegerAttr(like.getType(), value));
}

/// Moves a truncated quotient by one where the division was inexact and the signs compare so.
template <typename Divide, typename Remainder, typename Move>
static Values roundQuotient(ImplicitLocOpBuilder &builder, Operation *op,
                            std::optional<Predicate> onSigns) {
  Value left = op->getOperand(0);
  Value right = op->getOperand(1);
  Value zero = constantLike(builder, left, 0);
  Value quotient = Divide::create(builder, left, right);
  Value moves =
      arith::CmpIOp::create(builder, Predicate::ne, Remainder::create(builder, left, right), zero);
  if (onSigns) {
    Value signs = arith::XOrIOp::create(builder, left, right);
    moves = arith::AndIOp::create(builder, moves,
                                  arith::CmpIOp::create(builder, *onSigns, signs, zero));
  }
  Value moved = Move::create(builder, quotient, constantLike(builder, left, 1));
  return {arith::SelectOp::create(builder, moves, moved, quotient)};
}

template <typename Extend>
static Values expandWideProduct(ImplicitLocOpBuilder &builder, Operation *op) {
  Type type = op->getOperand(0).getType();
  if (!isa<IntegerType>(type))
    return {};
  unsigned width = type.getIntOrFloatBitWidth();
  Type wide = builder.getIntegerType(2 * width);
  Value left = Extend::create(builder, wide, op->getOperand(0));
  Value right = Extend::create(builder, wide, op->getOperand(1));
  Value product = arith::MulIOp::create(builder, left, right);
  Value high = arith::ShRUIOp::create(builder, product, constantLike(builder, product, width));
  return {arith::TruncIOp::create(builder, type, product),
          arith::TruncIOp::create(builder, type, high)};
}

/// Empty if the op stays.
static Values expand(ImplicitLocOpBuilder &builder, Operation *op) {
  return TypeSwitch<Operation *, Values>(op)
      .Case([&](arith::FloorDivSIOp) {
        return roundQuotient<arith::DivSIOp, arith::RemSIOp, arith::SubIOp>(builder, op,
                                                                            Predicate::slt);
      })
      .Case([&](arith::CeilDivSIOp) {
        return roundQuotient<arith::DivSIOp, arith::RemSIOp, arith::AddIOp>(builder, op,
                                                                            Predicate::sge);
      })
      .Case([&](arith::CeilDivUIOp) {
        return roundQuotient<arith::DivUIOp, arith::RemUIOp, arith::AddIOp>(builder, op, {});
      })
      .Case([&](arith::MulSIExtendedOp) { return expandWideProduct<arith::ExtSIOp>(builder, op); })
      .Case([&](arith::MulUIExtendedOp) { return expandWideProduct<arith::ExtUIOp>(builder, op); })
      .Case([&](arith::AddUIExtendedOp add) -> Values {
        Value sum = arith::AddIOp::create(builder, add.getLhs(), add.getRhs());
        return {sum, arith::CmpIOp::create(builder, Predicate::ult, sum, add.getLhs())};
      })
      .Case([&](math::AbsIOp absolute) -> Values {
        Value value = absolute.getOperand();
        Value negated = arith::SubIOp::create(builder, constantLike(builder, value, 0), value);
        return {arith::MaxSIOp::create(builder, value, negated)};
      })
      .Case([&](affine::AffineApplyOp apply) {
        // In the loops of a nest or a task it is an offset, which has to stay affine.
        if (isa<scf::ForOp, affine::AffineForOp, dataflow::PipelineOp>(op->getParentOp()))
          return Values();
        auto results =
            affine::expandAffineMap(builder, op->getLoc(), apply.getMap(), apply.getOperands());
        return results ? Values(ArrayRef<Value>(*results)) : Values();
      })
      .Default(Values());
}

namespace {

struct ExpandIntegerOps : impl::ExpandIntegerOpsBase<ExpandIntegerOps> {
  using ExpandIntegerOpsBase::ExpandIntegerOpsBase;

  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation())) {
      if (op->getNumResults() == 0 || !op->getResult(0).getType().isIntOrIndex())
        continue;
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      if (Values results = expand(builder, op); !results.empty()) {
        op->replaceAllUsesWith(results);
        op->erase();
      }
    }
    getOperation().walk([&](arith::ArithIntegerOverflowFlagsInterface op) {
      op->setAttr(op.getIntegerOverflowAttrName(),
                  arith::IntegerOverflowFlagsAttr::get(&getContext(), {}));
    });
  }
};

} // namespace
} // namespace lockstep::hardware
