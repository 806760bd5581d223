#include "compiler/cpu/kernels/ByteProduct.h"

#include "compiler/groups/Convolution.h"

using namespace mlir;

namespace lockstep::cpu {

/// With fewer, most of a register would be spare.
static constexpr int64_t fewestColumns = 4;

static bool isNarrow(const Access &factor, bool isSigned) {
  return factor.element.isInteger(8) || (factor.element.isInteger(16) && isSigned);
}

/// Whether the loop moves one index of the operand, by one element a step.
static bool stepsByOne(AffineMap map, unsigned loop, const Ranges &loops) {
  auto moved = llvm::filter_to_vector(
      map.getResults(), [&](AffineExpr index) { return index.isFunctionOfDim(loop); });
  return moved.size() == 1 && loops.strideOf(moved.front(), loop) == 1;
}

std::optional<ByteProduct> ByteProduct::of(const Group &group) {
  linalg::GenericOp op = group.root;
  // Two extensions, the product, the sum and the yield.
  constexpr size_t bodyOps = 5;
  if (!op.hasPureTensorSemantics() || !addsProduct(op) || !group.starts[0].element.isInteger(32) ||
      op.getBody()->getOperations().size() != bodyOps ||
      !llvm::all_of(op.getRegionInputArgs(), [](Value factor) {
        return factor.hasOneUse() && isa<arith::ExtSIOp, arith::ExtUIOp>(*factor.user_begin());
      }))
    return std::nullopt;
  ByteProduct found;
  if (!ConstantTable::of(group.inputs[found.weights], group.loops))
    std::swap(found.values, found.weights);
  const Access &values = group.inputs[found.values];
  const Access &weights = group.inputs[found.weights];
  auto isSigned = [&](unsigned input) {
    return isa<arith::ExtSIOp>(*op.getBody()->getArgument(input).user_begin());
  };
  found.hasSignedValues = isSigned(found.values);
  found.hasSignedWeights = isSigned(found.weights);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto columns = llvm::filter_to_vector(group.parallel,
                                        [&](unsigned loop) { return !values.dependsOn(loop); });
  if (!ConstantTable::of(weights, group.loops) || !isNarrow(weights, found.hasSignedWeights) ||
      !values.isInMemory() || !isNarrow(values, found.hasSignedValues) ||
      !maps[found.weights].isProjectedPermutation() || group.countOf(columns) < fewestColumns ||
      !llvm::all_of(llvm::concat<const unsigned>(columns, group.reduced),
                    [&](unsigned loop) { return weights.dependsOn(loop); }))
    return std::nullopt;

  auto loops = llvm::filter_to_vector(group.reduced, [&](unsigned loop) {
    return stepsByOne(maps[found.values], loop, group.loops);
  });
  if (loops.empty())
    return std::nullopt;
  found.termLoop = *llvm::min_element(loops, [&](unsigned a, unsigned b) {
    auto distance = [&](unsigned loop) {
      return std::abs(groups::stepAlong(values.offset, loop, group.loops.extents.size()));
    };
    return distance(a) < distance(b);
  });
  return found;
}

bool ByteProduct::covers(linalg::GenericOp op) {
  auto function = dyn_cast<func::FuncOp>(op->getParentOp());
  if (!function || !function.isPublic() || !function.getBody().hasOneBlock())
    return false;
  std::optional<Group> group = Group::of(op);
  return group && of(*group);
}

} // namespace lockstep::cpu
