#include "golden/rounding/Changes.h"

#include "golden/rounding/Precision.h"

using namespace mlir;

namespace lockstep {

/// A splat stands for its value, since vectorizing makes one of a scalar. Null for zero, which
/// padding and new sums need, and for anything but floats.
static Attribute identityOf(Attribute value) {
  if (auto splat = dyn_cast<SplatElementsAttr>(value))
    value = splat.getSplatValue<Attribute>();
  auto typed = dyn_cast<TypedAttr>(value);
  auto scalar = dyn_cast<FloatAttr>(value);
  return typed && isFloatLike(typed.getType()) && !(scalar && scalar.getValue().isZero()) ? value
                                                                                          : nullptr;
}

std::optional<DenseSet<Attribute>> constantsMissingFrom(ModuleOp other, ModuleOp module) {
  DenseSet<Attribute> known = {Attribute()};
  other.walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrs())
      known.insert(identityOf(attribute.getValue()));
  });
  DenseSet<Attribute> missing;
  bool areAllOps = true;
  module.walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrs()) {
      if (!known.contains(identityOf(attribute.getValue()))) {
        missing.insert(attribute.getValue());
        areAllOps &= isa<arith::ConstantOp>(op);
      }
    }
  });
  return areAllOps ? std::optional(missing) : std::nullopt;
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

bool reliesOnBits(ModuleOp before, ModuleOp after) {
  auto readsBits = [](Operation *op) { return isa<arith::BitcastOp, vector::BitCastOp>(op); };
  return countPlaces(after, readsBits) > countPlaces(before, readsBits);
}

bool mayApproximate(ModuleOp before, ModuleOp after) {
  auto crossesTypes = [](Operation *op) {
    return isa<arith::BitcastOp, vector::BitCastOp, arith::FPToSIOp, arith::FPToUIOp>(op);
  };
  auto isFoldable = [](Operation *op) {
    return isFloatLike(op->getResult(0).getType()) && op->getNumOperands() > 0 &&
           isa_and_nonnull<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
           llvm::all_of(op->getOperands(),
                        [](Value value) { return matchPattern(value, m_Constant()); });
  };
  if (countPlaces(before, crossesTypes) != countPlaces(after, crossesTypes) ||
      countPlaces(after, isFoldable) < countPlaces(before, isFoldable))
    return true;
  DenseSet<OperationName> functions;
  before.walk([&](Operation *op) {
    if ((isa_and_nonnull<math::MathDialect>(op->getDialect()) && !isa<math::FmaOp>(op)) ||
        isa<arith::DivFOp, arith::RemFOp, linalg::SoftmaxOp, linalg::WinogradFilterTransformOp,
            linalg::WinogradInputTransformOp, linalg::WinogradOutputTransformOp>(op))
      functions.insert(op->getName());
  });
  return llvm::any_of(functions, [&](OperationName name) {
    auto isNamed = [&](Operation *op) { return op->getName() == name; };
    return countPlaces(after, isNamed) < countPlaces(before, isNamed);
  });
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
