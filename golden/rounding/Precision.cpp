#include "golden/rounding/Precision.h"

using namespace mlir;

namespace lockstep {

Precision Precision::of(Type type) {
  auto element = cast<FloatType>(getElementTypeOrSelf(type));
  const llvm::fltSemantics &semantics =
      element.getWidth() > 64 ? APFloat::IEEEdouble() : element.getFloatSemantics();
  int digits = static_cast<int>(APFloat::semanticsPrecision(semantics));
  return {.unit = std::ldexp(1.0, -digits),
          .integers = std::ldexp(1.0, digits),
          .smallest = APFloat::getSmallest(semantics).convertToDouble(),
          .largest = APFloat::getLargest(semantics).convertToDouble()};
}

bool roundsOnPurpose(Operation *op) {
  if (!isa<arith::AddFOp, math::FmaOp>(op) ||
      getElementTypeOrSelf(op->getResult(0)).getIntOrFloatBitWidth() < 32)
    return false;
  double integers = Precision::of(op->getResult(0).getType()).integers;
  return llvm::any_of(op->getOperands().take_back(isa<math::FmaOp>(op) ? 1 : 2), [&](Value term) {
    if (auto broadcast = term.getDefiningOp<vector::BroadcastOp>())
      term = broadcast.getSource();
    APFloat constant(0.0);
    if (!matchPattern(term, m_ConstantFloat(&constant)))
      return false;
    double magnitude = std::abs(FloatAttr::getValueAsDouble(constant));
    return integers / 2 <= magnitude && magnitude < integers;
  });
}

FloatType coarsestFloatType(ModuleOp module) {
  FloatType coarsest;
  module.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      if (auto found = dyn_cast<FloatType>(getElementTypeOrSelf(type)))
        if (!coarsest || found.getFPMantissaWidth() < coarsest.getFPMantissaWidth())
          coarsest = found;
  });
  return coarsest;
}

} // namespace lockstep
