#include "golden/rounding/Changes.h"

#include "golden/rounding/Precision.h"

using namespace mlir;

namespace lockstep {

/// Zero is left out, since padding and new sums need it. Arrays count by their identity.
static DenseSet<Attribute> floatConstantsOf(ModuleOp module) {
  DenseSet<Attribute> constants;
  auto add = [&](Attribute value) {
    if (auto splat = dyn_cast<SplatElementsAttr>(value))
      value = splat.getSplatValue<Attribute>();
    auto typed = dyn_cast<TypedAttr>(value);
    auto scalar = dyn_cast<FloatAttr>(value);
    if (typed && isFloatLike(typed.getType()) && !(scalar && scalar.getValue().isZero()))
      constants.insert(value);
  };
  module.walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrs())
      add(attribute.getValue());
  });
  return constants;
}

/// Copies of an op, as unrolling makes them, count once.
static size_t countPlaces(ModuleOp module, llvm::function_ref<bool(Operation *)> matches) {
  DenseSet<std::pair<Location, OperationName>> places;
  module.walk([&](Operation *op) {
    if (op->getNumResults() == 1 && matches(op))
      places.insert({op->getLoc(), op->getName()});
  });
  return places.size();
}

bool mayApproximate(ModuleOp before, ModuleOp after) {
  // A table of coefficients may hide in integers, and a fold may turn floats into them.
  auto crossesTypes = [](Operation *op) {
    return isa<arith::BitcastOp, vector::BitCastOp, arith::FPToSIOp, arith::FPToUIOp>(op);
  };
  return floatConstantsOf(before) != floatConstantsOf(after) ||
         countPlaces(before, crossesTypes) != countPlaces(after, crossesTypes);
}

static bool computes(Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp, math::FmaOp>(op);
}

static FloatType resultElement(Operation *op) {
  return dyn_cast<FloatType>(getElementTypeOrSelf(op->getResult(0)));
}

bool narrows(ModuleOp before, ModuleOp after) {
  unsigned finest = 0;
  before.walk([&](Operation *op) {
    if (computes(op))
      finest = std::max(finest, resultElement(op).getFPMantissaWidth());
  });
  DenseSet<FloatType> types;
  after.walk([&](Operation *op) {
    if (computes(op) || isa<arith::TruncFOp>(op))
      types.insert(resultElement(op));
  });
  return llvm::any_of(types, [&](FloatType type) {
    auto rounds = [&](Operation *op) {
      return resultElement(op) == type &&
             (isa<arith::TruncFOp>(op) || (computes(op) && type.getFPMantissaWidth() < finest));
    };
    return countPlaces(after, rounds) > countPlaces(before, rounds);
  });
}

} // namespace lockstep
