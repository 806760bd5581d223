#include "compiler/hardware/Pipelining.h"

#include "compiler/hardware/PassSupport.h"

using namespace mlir;

namespace lockstep::hardware {

std::optional<unsigned> trivialFactor(Operation *op, ValueRanges &ranges) {
  for (OpOperand &factor : op->getOpOperands()) {
    llvm::ConstantRange range = ranges.of(factor.get());
    const APInt *constant = range.getSingleElement();
    if (range.getActiveBits() <= 1 || (constant && constant->isPowerOf2()))
      return factor.getOperandNumber();
  }
  return std::nullopt;
}

/// An unsigned part leaves a bit of the block's input for the sign.
static SmallVector<FactorPart> cutFactor(unsigned bits, int64_t inputBits) {
  auto unsignedBits = static_cast<unsigned>(inputBits - 1);
  SmallVector<FactorPart> parts;
  unsigned first = 0;
  for (; bits - first > inputBits; first += unsignedBits)
    parts.push_back({first, unsignedBits, false});
  parts.push_back({first, bits - first, true});
  return parts;
}

SmallVector<PartialProduct> partialProducts(Operation *op, std::array<int64_t, 2> dspInputBits,
                                            ValueRanges &ranges) {
  if (trivialFactor(op, ranges))
    return {};
  auto cut = [&](int64_t leftInput, int64_t rightInput) {
    SmallVector<PartialProduct> products;
    for (FactorPart left : cutFactor(ranges.bits(op->getOperand(0)), leftInput))
      for (FactorPart right : cutFactor(ranges.bits(op->getOperand(1)), rightInput))
        if (left.first + right.first < ranges.bits(op->getResult(0)))
          products.push_back({left, right});
    return products;
  };
  SmallVector<PartialProduct> straight = cut(dspInputBits[0], dspInputBits[1]);
  SmallVector<PartialProduct> crossed = cut(dspInputBits[1], dspInputBits[0]);
  return crossed.size() < straight.size() ? crossed : straight;
}

SmallVector<int64_t> movedLanes(Operation *op) {
  int64_t sourceLanes = laneCount(op->getOperand(0).getType());
  if (auto shuffle = dyn_cast<vector::ShuffleOp>(op))
    return llvm::map_to_vector(shuffle.getMask(), [&](int64_t lane) {
      return shuffle.getV1() == shuffle.getV2() ? lane % sourceLanes : lane;
    });
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return {linearize(extract.getStaticPosition(),
                      computeStrides(extract.getSourceVectorType().getShape()))};
  if (isa<vector::ShapeCastOp>(op))
    return llvm::to_vector(llvm::seq(sourceLanes));
  return {};
}

bool isOddDivision(AffineExpr expression) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary || binary.getKind() == AffineExprKind::Add || binary.getKind() == AffineExprKind::Mul)
    return false;
  auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return divisor && !llvm::isPowerOf2_64(divisor.getValue());
}

int64_t divisionStages(AffineExpr expression) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary)
    return 0;
  return std::max(divisionStages(binary.getLHS()), divisionStages(binary.getRHS())) +
         (isOddDivision(expression) ? 2 : 0);
}

ArrayRef<AffineExpr> counterExpressions(Operation *op) {
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return apply.getMap().getResults();
  if (auto guard = dyn_cast<dataflow::GuardOp>(op))
    return guard.getSet().getValue().getConstraints();
  return {};
}

int64_t divisionStages(Operation *op) {
  int64_t most = 0;
  for (AffineExpr expression : counterExpressions(op))
    most = std::max(most, divisionStages(expression));
  return most;
}

} // namespace lockstep::hardware
