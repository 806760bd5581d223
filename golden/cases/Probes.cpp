#include "golden/cases/Probes.h"

#include "compiler/Rewriting.h"
#include "golden/Elements.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep {

static constexpr double largest = 1000;

StringRef nameOf(Probe probe) {
  static constexpr std::array names = {"negative", "large", "constants", "special"};
  return names.at(static_cast<size_t>(probe));
}

/// In such a type a sum of large values overflows in one order and not in another.
static bool hasShortRange(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element && APFloat::semanticsMaxExponent(element.getFloatSemantics()) < 127;
}

/// Fast-math flags may promise that there are no NaNs, infinities or signed zeros.
static bool makesPromises(Operation *op) {
  return llvm::any_of(op->getAttrs(), [](NamedAttribute attribute) {
    if (auto flags = dyn_cast<arith::FastMathFlagsAttr>(attribute.getValue()))
      return flags.getValue() != arith::FastMathFlags::none;
    auto flags = dyn_cast<LLVM::FastmathFlagsAttr>(attribute.getValue());
    return flags && flags.getValue() != LLVM::FastmathFlags::none;
  });
}

static std::vector<double> constantsOf(ModuleOp program) {
  std::vector<double> constants;
  program.walk([&](Operation *op) {
    Attribute value = op->hasTrait<OpTrait::ConstantLike>() ? op->getAttr("value") : nullptr;
    if (auto splat = dyn_cast_or_null<SplatElementsAttr>(value))
      value = splat.getSplatValue<Attribute>();
    if (auto real = dyn_cast_or_null<FloatAttr>(value))
      constants.push_back(real.getValueAsDouble());
    else if (auto integer = dyn_cast_or_null<IntegerAttr>(value);
             integer && !integer.getType().isIndex())
      constants.push_back(integer.getValue().signedRoundToDouble());
  });
  llvm::erase_if(constants,
                 [](double value) { return !std::isfinite(value) || std::abs(value) > 0x1p53; });
  return constants;
}

static void placeConstants(Tensor &tensor, ArrayRef<double> constants, std::mt19937_64 &random) {
  for (int64_t position = 0; position < tensor.size(); ++position) {
    double constant = constants[random() % constants.size()];
    int64_t step = static_cast<int64_t>(random() % 3) - 1;
    if (tensor.size() > 1 && random() % 4 == 0)
      continue;
    if (!holdsFloats(tensor))
      tensor.setBits(position, APInt(64, static_cast<int64_t>(constant) + step, /*isSigned=*/true)
                                   .sextOrTrunc(elementBits(tensor.elementType())));
    else if (std::abs(constant) <= (hasShortRange(tensor.type()) ? 8 : largest))
      setFloat(tensor, position, step < 0 ? -constant : constant);
  }
}

static void placeSpecials(Tensor &tensor, std::mt19937_64 &random) {
  constexpr std::array<double, 4> specials = {-0.0, -HUGE_VAL, HUGE_VAL, NAN};
  // Few enough that most sums stay finite.
  for (double special :
       ArrayRef(specials).take_back(std::min<size_t>(tensor.size() / 4 + 1, specials.size())))
    if (tensor.size() > 0)
      setFloat(tensor, static_cast<int64_t>(random() % tensor.size()), special);
}

bool applyProbe(Probe probe, ModuleOp program, ArrayRef<Tensor *> tensors,
                std::mt19937_64 &random) {
  auto floats = llvm::filter_to_vector(tensors, [](Tensor *tensor) {
    return holdsFloats(*tensor) && APFloat::semanticsHasInf(semanticsOf(tensor->elementType()));
  });
  if (tensors.empty() || (floats.empty() && (probe == Probe::Large || probe == Probe::Special)))
    return false;
  switch (probe) {
  case Probe::Negative: {
    Tensor &first = *tensors.front();
    for (int64_t position = 0; position < first.size(); ++position) {
      if (holdsFloats(first))
        setFloat(first, position, -std::abs(floatAt(first, position)));
      else
        first.setBits(position, -first.bits(position).abs());
    }
    return true;
  }
  case Probe::Large:
    if (findOp(program,
               [](Operation *op) { return llvm::any_of(op->getResultTypes(), hasShortRange); }))
      return false;
    for (int64_t position = 0; position < floats.front()->size(); ++position)
      setFloat(*floats.front(), position,
               std::ldexp(floatAt(*floats.front(), position), static_cast<int>(random() % 8)));
    return true;
  case Probe::Constants: {
    std::vector<double> constants = constantsOf(program);
    for (Tensor *tensor : constants.empty() ? ArrayRef<Tensor *>() : tensors)
      placeConstants(*tensor, constants, random);
    return !constants.empty();
  }
  case Probe::Special:
    break;
  }
  placeSpecials(*floats.front(), random);
  return !findOp(program, makesPromises);
}

} // namespace lockstep
