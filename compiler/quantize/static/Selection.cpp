#include "compiler/quantize/static/Selection.h"

#include "compiler/Rewriting.h"
#include "compiler/quantize/forms/Constants.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::quantize {

bool isSelection(Operation *op) {
  if (!isa<linalg::GenericOp, tensor::CastOp, tensor::CollapseShapeOp, tensor::ConcatOp,
           tensor::ExpandShapeOp, tensor::ExtractSliceOp, tensor::InsertSliceOp, tensor::PadOp,
           tensor::ReshapeOp>(op))
    return false;
  return !findOp(op, [&](Operation *inner) {
    return inner != op && touchesFloats(inner) &&
           !isa<arith::CmpFOp, arith::ConstantOp, arith::ExtFOp, arith::MaximumFOp,
                arith::MaxNumFOp, arith::MinimumFOp, arith::MinNumFOp, arith::SelectOp,
                arith::TruncFOp, linalg::YieldOp, tensor::ExtractOp, tensor::YieldOp>(inner);
  });
}

SmallVector<Value> sourcesOf(Operation *op) {
  SmallVector<Value> sources = valuesUsedBy(op);
  op->walk([&](arith::ConstantOp constant) { sources.push_back(constant); });
  llvm::erase_if(sources, [](Value value) {
    return !isFloat(value) || value.getDefiningOp<tensor::EmptyOp>();
  });
  return sources;
}

static Value buildComparison(ImplicitLocOpBuilder &builder, arith::CmpFOp op) {
  using Float = arith::CmpFPredicate;
  using Integer = arith::CmpIPredicate;
  static constexpr std::array<std::tuple<Float, Float, Integer>, 6> predicates = {
      {{Float::OEQ, Float::UEQ, Integer::eq},
       {Float::ONE, Float::UNE, Integer::ne},
       {Float::OLT, Float::ULT, Integer::slt},
       {Float::OLE, Float::ULE, Integer::sle},
       {Float::OGT, Float::UGT, Integer::sgt},
       {Float::OGE, Float::UGE, Integer::sge}}};
  Float asked = op.getPredicate();
  for (auto [ordered, unordered, predicate] : predicates)
    if (asked == ordered || asked == unordered)
      return arith::CmpIOp::create(builder, predicate, op->getOperand(0), op->getOperand(1));
  return arith::ConstantOp::create(
      builder, builder.getBoolAttr(asked == Float::ORD || asked == Float::AlwaysTrue));
}

static Value buildScaledRead(ImplicitLocOpBuilder &builder, tensor::ExtractOp op, Value rowScales) {
  auto read = [&](Value table, ValueRange indices) {
    return convertScalarToDtype(builder, builder.getLoc(),
                                tensor::ExtractOp::create(builder, table, indices), op.getType(),
                                /*isUnsignedCast=*/false);
  };
  Value code = read(op.getTensor(), op.getIndices());
  return arith::MulIOp::create(builder, code, read(rowScales, op.getIndices().drop_back()));
}

/// The integer op for a scalar one whose types have been changed; null if it can stay.
static Value buildCounterpart(Operation *op, const Grid &grid, const IRMapping &rowScales) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return op->getOperand(0);
  if (isa<arith::MaximumFOp, arith::MaxNumFOp>(op))
    return arith::MaxSIOp::create(builder, op->getOperand(0), op->getOperand(1));
  if (isa<arith::MinimumFOp, arith::MinNumFOp>(op))
    return arith::MinSIOp::create(builder, op->getOperand(0), op->getOperand(1));
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return buildComparison(builder, compare);
  if (auto read = dyn_cast<tensor::ExtractOp>(op); read && rowScales.contains(read.getTensor()))
    return buildScaledRead(builder, read, rowScales.lookup(Value(read.getTensor())));
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isa<FloatAttr>(constant.getValue()))
    return arith::ConstantIntOp::create(builder, constant.getType(),
                                        grid.codeOf(*uniformOf(constant)));
  return nullptr;
}

Operation *buildSelection(ImplicitLocOpBuilder &builder, Operation *op, IRMapping &integers,
                          const Grid &grid, Type element, const IRMapping &rowScales) {
  auto retyped = [&](Value value) -> Type {
    auto tensor = dyn_cast<RankedTensorType>(value.getType());
    return tensor ? tensor.clone(element) : element;
  };
  for (Value operand : op->getOperands())
    if (isFloat(operand) && operand.getDefiningOp<tensor::EmptyOp>())
      integers.map(operand,
                   tensor::EmptyOp::create(builder, retyped(operand), ValueRange()).getResult());

  Operation *copy = builder.clone(*op, integers);
  SmallVector<Value> values;
  copy->walk([&](Operation *inner) { llvm::append_range(values, inner->getResults()); });
  copy->walk([&](Block *block) { llvm::append_range(values, block->getArguments()); });
  for (Value value : llvm::make_filter_range(values, isFloat))
    value.setType(retyped(value));
  for (Operation *inner : collect<Operation *>(copy)) {
    if (Value counterpart = buildCounterpart(inner, grid, rowScales)) {
      inner->getResult(0).replaceAllUsesWith(counterpart);
      inner->erase();
    }
  }
  return copy;
}

} // namespace lockstep::quantize
