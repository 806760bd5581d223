#include "compiler/cuda/emit/IndexText.h"

#include "compiler/cuda/kernels/IndexRanges.h"

using namespace mlir;
using lockstep::cxx::Expression;

namespace lockstep::cuda {

static Expression widened(const Expression &index) {
  return index.isTyped ? index : cxx::call("int64_t", index);
}

namespace {

struct IndexWriter {
  unsigned dimensions;
  SmallVector<Expression> operands;
  SmallVector<Interval> ranges;

  /// Sums are written flat, so that only products take parentheses.
  Expression addTo(const Expression &sum, AffineExpr part) const {
    if (auto constant = dyn_cast<AffineConstantExpr>(part))
      return cxx::plus(sum, constant.getValue());
    if (auto dimension = dyn_cast<AffineDimExpr>(part))
      return cxx::plus(sum, operands[dimension.getPosition()]);
    if (auto symbol = dyn_cast<AffineSymbolExpr>(part))
      return cxx::plus(sum, operands[dimensions + symbol.getPosition()]);
    auto binary = cast<AffineBinaryOpExpr>(part);
    AffineExprKind kind = part.getKind();
    if (kind == AffineExprKind::Add)
      return addTo(addTo(sum, binary.getLHS()), binary.getRHS());
    Expression left = addTo(Expression::number(0), binary.getLHS());
    int64_t right = cast<AffineConstantExpr>(binary.getRHS()).getValue();
    if (kind == AffineExprKind::Mul)
      return cxx::plusMultiple(sum, left, right);
    std::optional<Interval> range = groups::rangeOf(binary.getLHS(), ranges, dimensions);
    Expression divisor = Expression::number(right);
    if (kind != AffineExprKind::CeilDiv && range && range->low >= 0)
      return cxx::plus(sum, cxx::infix(left, kind == AffineExprKind::Mod ? "%" : "/", divisor));
    return cxx::plus(sum, cxx::call(kind == AffineExprKind::Mod       ? "floor_mod"
                                    : kind == AffineExprKind::CeilDiv ? "ceil_div"
                                                                      : "floor_div",
                                    {left, divisor}));
  }
};

} // namespace

Expression indexText(affine::AffineApplyOp op, ArrayRef<Expression> operands) {
  IndexWriter writer{op.getMap().getNumDims()};
  bool isNarrow = fitsInt(op);
  for (auto [value, text] : llvm::zip(op.getOperands(), operands)) {
    writer.operands.push_back(isNarrow ? text : widened(text));
    writer.ranges.push_back(rangeOf(value).value_or(Interval{INT64_MIN, INT64_MAX}));
  }
  Expression index = writer.addTo(Expression::number(0), op.getMap().getResult(0));
  index.isTyped = !isNarrow;
  return index;
}

Expression offsetText(MemRefType type, ArrayRef<Expression> indices) {
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  double reach = 0;
  for (auto [size, stride] : llvm::zip(type.getShape(), strides))
    reach += ShapedType::isDynamic(size) ? HUGE_VAL : std::abs(double(size) * double(stride));
  Expression offset = Expression::number(0);
  for (auto [index, stride] : llvm::zip(indices, strides))
    offset = cxx::plusMultiple(offset, reach > INT32_MAX && stride != 1 ? widened(index) : index,
                               stride);
  return offset;
}

} // namespace lockstep::cuda
