#include "compiler/cuda/kernels/IndexRanges.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace lockstep::cuda {

static std::optional<SmallVector<Interval>> rangesOf(ValueRange indices) {
  SmallVector<Interval> ranges;
  for (Value index : indices) {
    std::optional<Interval> range = rangeOf(index);
    if (!range)
      return std::nullopt;
    ranges.push_back(*range);
  }
  return ranges;
}

std::optional<Interval> rangeOf(Value index) {
  if (std::optional<int64_t> known = getConstantIntValue(index))
    return Interval{*known, *known};
  if (scf::ForOp loop = scf::getForInductionVarOwner(index)) {
    auto bounds = rangesOf({loop.getLowerBound(), loop.getUpperBound()});
    if (!bounds || loop.getUnsignedCmp())
      return std::nullopt;
    return Interval{(*bounds)[0].low, std::max((*bounds)[0].low + 1, (*bounds)[1].high) - 1};
  }
  Operation *op = index.getDefiningOp();
  if (isa_and_present<gpu::ThreadIdOp, gpu::BlockIdOp>(op)) {
    auto bound = op->getAttrOfType<IntegerAttr>("upper_bound");
    return Interval{0, (bound ? bound.getInt() : INT32_MAX) - 1};
  }
  auto apply = dyn_cast_if_present<affine::AffineApplyOp>(op);
  auto operands = apply ? rangesOf(apply.getOperands()) : std::nullopt;
  if (!operands)
    return std::nullopt;
  return groups::rangeOf(apply.getMap().getResult(0), *operands, apply.getMap().getNumDims());
}

bool fitsInt(Operation *apply) {
  AffineMap map = cast<affine::AffineApplyOp>(apply).getMap();
  auto operands = rangesOf(apply->getOperands());
  bool fits = operands.has_value();
  map.getResult(0).walk([&](AffineExpr part) {
    auto range = fits ? groups::rangeOf(part, *operands, map.getNumDims()) : std::nullopt;
    fits = range && Interval{-INT32_MAX, INT32_MAX}.holds(*range);
  });
  return fits;
}

} // namespace lockstep::cuda
