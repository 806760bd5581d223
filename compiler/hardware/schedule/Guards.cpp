#include "compiler/hardware/schedule/Guards.h"

#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/dataflow/TileOrder.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

/// The index as an expression of the pipeline's counters, or null.
static AffineExpr onCounters(Value index, PipelineOp pipeline) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant == static_cast<int32_t>(*constant)
               ? getAffineConstantExpr(*constant, index.getContext())
               : AffineExpr();
  if (llvm::is_contained(pipeline.getIndices(), index))
    return getAffineDimExpr(cast<BlockArgument>(index).getArgNumber(), index.getContext());
  auto apply = index.getDefiningOp<affine::AffineApplyOp>();
  if (!apply)
    return {};
  SmallVector<AffineExpr> operands = llvm::map_to_vector(
      apply.getOperands(), [&](Value operand) { return onCounters(operand, pipeline); });
  if (llvm::is_contained(operands, AffineExpr()))
    return {};
  unsigned dimensions = apply.getMap().getNumDims();
  return apply.getMap().getResult(0).replaceDimsAndSymbols(
      ArrayRef(operands).take_front(dimensions), ArrayRef(operands).drop_front(dimensions));
}

static Value makeGuard(ImplicitLocOpBuilder &builder, PipelineOp pipeline,
                       ArrayRef<AffineExpr> sides, ArrayRef<bool> areEqualities) {
  auto set = IntegerSet::get(pipeline.getTrips().size(), 0, sides, areEqualities);
  return GuardOp::create(builder, builder.getI1Type(), IntegerSetAttr::get(set),
                         pipeline.getIndices());
}

/// An expression that is not negative, or for `eq` zero, just where the comparison holds; or null.
static AffineExpr marginOf(arith::CmpIPredicate predicate, AffineExpr left, AffineExpr right,
                           ArrayRef<int64_t> trips) {
  using Predicate = arith::CmpIPredicate;
  if (predicate >= Predicate::ult &&
      std::min(valueRange(left, trips).first, valueRange(right, trips).first) < 0)
    return {};
  auto [least, most] = valueRange(left - right, trips);
  switch (predicate) {
  case Predicate::eq:
  case Predicate::sge:
  case Predicate::uge:
    return left - right;
  case Predicate::sgt:
  case Predicate::ugt:
    return left - right - 1;
  case Predicate::sle:
  case Predicate::ule:
    return right - left;
  case Predicate::slt:
  case Predicate::ult:
    return right - left - 1;
  case Predicate::ne:
    break;
  }
  // Differing is convex only where one side never passes the other.
  if (least >= 0)
    return left - right - 1;
  return most <= 0 ? right - left - 1 : AffineExpr();
}

Value guardFor(ImplicitLocOpBuilder &builder, Operation *op, const IRMapping &copies,
               PipelineOp pipeline) {
  if (!isa<arith::AndIOp, arith::CmpIOp>(op) || !op->getResult(0).getType().isInteger(1))
    return {};
  Value first = copies.lookupOrDefault(op->getOperand(0));
  Value second = copies.lookupOrDefault(op->getOperand(1));
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return bothGuards(builder, first, second, pipeline);
  if (!first.getType().isIndex())
    return {};
  std::array sides{onCounters(first, pipeline), onCounters(second, pipeline)};
  if (!llvm::all_of(sides, [&](AffineExpr side) {
        return side && LinearForm::of(side, pipeline.getTrips().size());
      }))
    return {};
  AffineExpr margin = marginOf(compare.getPredicate(), sides[0], sides[1], pipeline.getTrips());
  return margin ? makeGuard(builder, pipeline, margin,
                            compare.getPredicate() == arith::CmpIPredicate::eq)
                : Value();
}

Value bothGuards(ImplicitLocOpBuilder &builder, Value first, Value second, PipelineOp pipeline) {
  SmallVector<AffineExpr> sides;
  SmallVector<bool> areEqualities;
  for (Value condition : {first, second}) {
    if (!condition)
      continue;
    if (auto guard = condition.getDefiningOp<GuardOp>()) {
      llvm::append_range(sides, guard.getSet().getValue().getConstraints());
      llvm::append_range(areEqualities, guard.getSet().getValue().getEqFlags());
    } else if (std::optional<int64_t> constant = getConstantIntValue(condition)) {
      sides.push_back(builder.getAffineConstantExpr(*constant == 0 ? -1 : 0));
      areEqualities.push_back(false);
    } else {
      return {};
    }
  }
  return makeGuard(builder, pipeline, sides, areEqualities);
}

} // namespace lockstep::hardware
