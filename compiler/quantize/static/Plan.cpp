#include "compiler/quantize/static/Plan.h"

#include "compiler/quantize/forms/Constants.h"
#include "compiler/quantize/static/Selection.h"

using namespace mlir;

namespace lockstep::quantize {

/// Models also write masks as -1e4 or -1e9. Those count where such a constant leads to an `exp`.
static constexpr double mildMaskLimit = -5e3;

static bool isExp(Operation *op) {
  std::optional<Elementwise> map = Elementwise::match(op);
  return map && isa<math::ExpOp, math::Exp2Op>(map->scalar);
}

/// The operand that may as well have 8 bits if the result has: its range is much the same.
static Value narrowsWithResult(Operation *op) {
  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp, tensor::PadOp>(op))
    return op->getOperand(0);
  OpOperand *source = movedOperand(op);
  if (std::optional<Reduction> pool = Reduction::match(op); pool && isSelection(op))
    source = pool->inputBehind(pool->term);
  return source ? source->get() : nullptr;
}

static SmallVector<Value> inputsOf(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic ? SmallVector<Value>(generic.getInputs()) : valuesUsedBy(op);
}

Plan::Plan(func::FuncOp function, const Scheme &scheme) {
  llvm::copy_if(function.getArguments(), std::back_inserter(values), isFloat);
  narrow.insert_range(values);
  auto bringsMask = [&](Value value) {
    return followsMask.contains(value) ||
           (isFloat(value) && isConstant(value) && constantOf(value).least() <= mildMaskLimit);
  };
  for (Operation &op : function.getOps()) {
    if (isa<arith::ConstantOp, tensor::EmptyOp>(op))
      continue;
    auto floats = llvm::filter_to_vector(op.getResults(), isFloat);
    llvm::append_range(values, floats);
    if (!isExp(&op) && !Reduction::match(&op) && llvm::any_of(inputsOf(&op), bringsMask))
      followsMask.insert_range(floats);
  }

  for (Operation &op : llvm::reverse(function.front())) {
    auto hasResultIn = [&](const DenseSet<Value> &set) {
      return llvm::any_of(op.getResults(), [&](Value result) { return set.contains(result); });
    };
    if (std::optional<Contraction> contraction = Contraction::match(&op)) {
      if (!scheme.excludes(&op))
        narrow.insert_range(std::array{contraction->left->get(), contraction->right->get()});
      continue;
    }
    // A maximum drops masks, such as the padding of a pool.
    if (isExp(&op) || (hasResultIn(reachesExp) && !Reduction::match(&op)))
      reachesExp.insert_range(inputsOf(&op));
    if (Value source = narrowsWithResult(&op); source && hasResultIn(narrow))
      narrow.insert(source);
  }
}

double Plan::maskLimit(Value value) const {
  return reachesExp.contains(value) && followsMask.contains(value) ? mildMaskLimit : plainMaskLimit;
}

bool Plan::isMasked(Value value) const {
  // The calibration data may have had nothing to mask.
  return reachesExp.contains(value) &&
         (followsMask.contains(value) || ranges.lookup(value).sawMask);
}

void Plan::calibrate(ArrayRef<Range> seen) {
  double largest = 0;
  for (auto [value, range] : llvm::zip_equal(values, seen)) {
    ranges[value] = range;
    if (range.sawMask || isMasked(value))
      largest = std::max(largest, range.magnitude());
  }
  // Far enough to vanish even after a division by the root of a head's width.
  maskDepth = 4 * headroom * largest + 1024;
}

Range Plan::rangeOf(Value value) const {
  Range range = ranges.lookup(value);
  if (isConstant(value))
    for (double number : constantOf(value).values)
      if (std::isfinite(number) && number > plainMaskLimit)
        range = {std::min(range.least, number), std::max(range.most, number)};
  if (range.least > range.most)
    range.least = range.most = 0;
  // A wide grid then ends at half the mask, so that masks saturate and compare equal.
  if (isMasked(value)) {
    range.least = mask() / (2 * headroom);
    range.clipped.reset();
  }
  return range;
}

Grid Plan::narrowGrid(Value value) const {
  Range range = rangeOf(value);
  // Eight bits have no room for a mask that may never come.
  if (Range seen = ranges.lookup(value); isMasked(value) && !seen.sawMask)
    range = seen;
  auto [least, most] = range.clipped.value_or(std::pair(range.least, range.most));
  return Grid::spanning(least, most, narrowBits);
}

Grid Plan::wideGrid(Value value, unsigned bits) const {
  constexpr unsigned maskedBits = 24;
  return Grid::symmetric(headroom * rangeOf(value).magnitude(),
                         isMasked(value) ? std::max(bits, maskedBits) : bits);
}

} // namespace lockstep::quantize
