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
