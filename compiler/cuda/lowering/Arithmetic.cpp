#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cuda/kernels/IndexRanges.h"
#include "compiler/cuda/lowering/Lowerings.h"

using namespace mlir;

namespace lockstep::cuda {

namespace {

/// A GPU has no 64-bit adder, and dividing is cheap only where nothing is negative.
class NarrowIndex {
public:
  explicit NarrowIndex(affine::AffineApplyOp op) : op(op), builder(op.getLoc(), op) {
    for (Value operand : op.getOperands())
      ranges.push_back(*rangeOf(operand));
  }

  Value build() {
    return arith::IndexCastOp::create(builder, op.getType(), build(op.getMap().getResult(0)));
  }

private:
  Value number(int64_t value) { return arith::ConstantIntOp::create(builder, value, 32); }

  Value build(AffineExpr part) {
    unsigned dimensions = op.getMap().getNumDims();
    if (auto constant = dyn_cast<AffineConstantExpr>(part))
      return number(constant.getValue());
    auto binary = dyn_cast<AffineBinaryOpExpr>(part);
    if (!binary) {
      auto symbol = dyn_cast<AffineSymbolExpr>(part);
      return arith::IndexCastOp::create(
          builder, builder.getI32Type(),
          op.getOperand(symbol ? dimensions + symbol.getPosition()
                               : cast<AffineDimExpr>(part).getPosition()));
    }
    Value left = build(binary.getLHS());
    Value right = build(binary.getRHS());
    if (part.getKind() == AffineExprKind::Add)
      return arith::AddIOp::create(builder, left, right, arith::IntegerOverflowFlags::nsw);
    if (part.getKind() == AffineExprKind::Mul)
      return arith::MulIOp::create(builder, left, right, arith::IntegerOverflowFlags::nsw);
    if (part.getKind() == AffineExprKind::CeilDiv)
      return arith::CeilDivSIOp::create(builder, left, right);
    bool isRemainder = part.getKind() == AffineExprKind::Mod;
    if (groups::rangeOf(binary.getLHS(), ranges, dimensions)->low >= 0)
      return isRemainder ? Value(arith::RemUIOp::create(builder, left, right))
                         : Value(arith::DivUIOp::create(builder, left, right));
    Value quotient = arith::FloorDivSIOp::create(builder, left, right);
    if (!isRemainder)
      return quotient;
    return arith::SubIOp::create(builder, left, arith::MulIOp::create(builder, quotient, right));
  }

  affine::AffineApplyOp op;
  ImplicitLocOpBuilder builder;
  SmallVector<Interval> ranges;
};

} // namespace

/// PTX has no remainder, and LLVM's stand-in rounds. Long division in f64 does not.
static Value expandRemainder(arith::RemFOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Type wide = builder.getF64Type();
  auto number = [&](double value) -> Value {
    return arith::ConstantOp::create(builder, builder.getF64FloatAttr(value));
  };
  auto widened = [&](Value value) -> Value {
    return value.getType() == wide ? value : arith::ExtFOp::create(builder, wide, value);
  };
  auto isBelow = [&](Value a, Value b, bool orEqual = false) -> Value {
    return arith::CmpFOp::create(
        builder, orEqual ? arith::CmpFPredicate::OLE : arith::CmpFPredicate::OLT, a, b);
  };
  auto repeat = [&](ValueRange starts, function_ref<Value(ValueRange)> goesOn,
                    function_ref<SmallVector<Value>(ValueRange)> step) {
    OpBuilder::InsertionGuard guard(builder);
    auto loop = scf::WhileOp::create(builder, starts.getTypes(), starts, nullptr, nullptr);
    builder.setInsertionPointToStart(loop.getBeforeBody());
    scf::ConditionOp::create(builder, goesOn(loop.getBeforeArguments()), loop.getBeforeArguments());
    builder.setInsertionPointToStart(loop.getAfterBody());
    scf::YieldOp::create(builder, step(loop.getAfterArguments()));
    return loop.getResult(0);
  };
  Value dividend = widened(op.getLhs());
  Value size = math::AbsFOp::create(builder, dividend);
  Value divisor = math::AbsFOp::create(builder, widened(op.getRhs()));
  Value isFinite = isBelow(size, number(HUGE_VAL));
  Value isDefined = arith::AndIOp::create(builder, isFinite, isBelow(number(0), divisor));
  size = arith::SelectOp::create(builder, isDefined, size, number(NAN));
  auto doubled = [&](Value value) -> Value { return arith::AddFOp::create(builder, value, value); };
  Value multiple = repeat(
      divisor, [&](ValueRange in) { return isBelow(doubled(in[0]), size, true); },
      [&](ValueRange in) { return SmallVector{doubled(in[0])}; });
  Value rest = repeat(
      {size, multiple}, [&](ValueRange in) { return isBelow(divisor, in[0], true); },
      [&](ValueRange in) -> SmallVector<Value> {
        Value less = arith::SubFOp::create(builder, in[0], in[1]);
        return {arith::SelectOp::create(builder, isBelow(in[1], in[0], true), less, in[0]),
                arith::MulFOp::create(builder, in[1], number(0.5))};
      });
  rest = math::CopySignOp::create(builder, rest, dividend);
  return op.getType() == wide ? rest : arith::TruncFOp::create(builder, op.getType(), rest);
}

void prepareArithmetic(gpu::GPUModuleOp kernels) {
  // Later ones first, since a range is read from the ops before.
  auto applies = collect<affine::AffineApplyOp>(kernels);
  for (auto apply : llvm::reverse(applies))
    if (fitsInt(apply))
      replace(apply, NarrowIndex(apply).build());
  for (auto remainder : collect<arith::RemFOp>(kernels))
    replace(remainder, expandRemainder(remainder));
  for (Operation *op : collect<Operation *>(kernels))
    if (Value expanded = cpu::expandExactMath(op))
      replace(op, expanded);
}

} // namespace lockstep::cuda
