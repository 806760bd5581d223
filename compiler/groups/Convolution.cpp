#include "compiler/groups/Convolution.h"

using namespace mlir;

namespace lockstep::groups {

bool addsProduct(linalg::GenericOp op) {
  Operation *sum =
      op.getNumDpsInputs() == 2 && op.getNumDpsInits() == 1 ? combinerOf(op, 0) : nullptr;
  Operation *product = sum;
  if (isa_and_present<arith::AddFOp, arith::AddIOp>(sum))
    product = sum->getOperand(sum->getOperand(0) == op.getRegionOutputArgs()[0]).getDefiningOp();
  if (!isa_and_present<math::FmaOp>(sum) &&
      (product == sum || !isa_and_present<arith::MulFOp, arith::MulIOp>(product)))
    return false;
  auto factors = llvm::map_to_vector(product->getOperands().take_front(2), [](Value factor) {
    Operation *cast = factor.getDefiningOp();
    return isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(cast)
               ? cast->getOperand(0)
               : factor;
  });
  return std::ranges::is_permutation(factors, SmallVector<Value>(op.getRegionInputArgs()));
}

std::optional<Convolution> Convolution::of(linalg::GenericOp op) {
  if (op.hasDynamicShape() || !addsProduct(op))
    return std::nullopt;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Convolution found;
  if (maps[0].isProjectedPermutation())
    std::swap(found.image, found.weights);
  AffineMap image = maps[found.image];
  AffineMap weights = maps[found.weights];
  unsigned rank = image.getNumResults();
  if (!weights.isProjectedPermutation() || !maps[2].isProjectedPermutation() ||
      weights.getNumResults() != 4 || maps[2].getNumResults() != rank ||
      op.getNumLoops() != rank + 3)
    return std::nullopt;

  // A loop's role shows in the operands that it indexes.
  std::array<SmallVector<unsigned>, 8> roles;
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    roles[4 * image.isFunctionOfDim(loop) + 2 * weights.isFunctionOfDim(loop) +
          maps[2].isFunctionOfDim(loop)]
        .push_back(loop);
  SmallVector<unsigned> &positions = roles[0b101];
  SmallVector<unsigned> &terms = roles[0b110];
  size_t windows = 0;
  SmallVector<intrinsics::Linear> loops;
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    loops.push_back(intrinsics::Linear::variable(loop));
  for (AffineExpr index : image.getResults()) {
    if (isa<AffineDimExpr>(index))
      continue;
    auto sum = intrinsics::Linear::of(index, loops, loops.size());
    if (!sum || sum->constant != 0 || sum->factors.size() != 2 || windows == 2)
      return std::nullopt;
    auto [first, second] = std::pair(*sum->factors.begin(), *sum->factors.rbegin());
    bool isOutputFirst = llvm::is_contained(positions, first.first);
    auto [output, stride] = isOutputFirst ? first : second;
    auto [filter, dilation] = isOutputFirst ? second : first;
    if (!llvm::is_contained(positions, output) || !llvm::is_contained(terms, filter) ||
        stride < 1 || dilation < 1)
      return std::nullopt;
    found.windows[windows++] = {output, filter, stride, dilation};
    llvm::erase(positions, output);
    llvm::erase(terms, filter);
  }
  if (windows != 2 || terms.size() != 1 || roles[0b011].size() != 1 ||
      positions.size() != rank - 3 || positions.size() > 1)
    return std::nullopt;
  found.channels = terms.front();
  found.filters = roles[0b011].front();
  if (!positions.empty())
    found.batch = positions.front();
  return found;
}

} // namespace lockstep::groups
