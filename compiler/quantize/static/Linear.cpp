#include "compiler/quantize/static/Linear.h"

using namespace mlir;

namespace lockstep::quantize {

Linear Linear::of(Int integers, Field factor, Field offset) {
  return {.terms = {{integers, Operand::inPlace(integers.value).map, std::move(factor)}},
          .offset = std::move(offset)};
}

Linear Linear::of(const Stored &stored) {
  return of(stored.integers(), stored.grid.scale, stored.grid.numberOf(0));
}

const Linear::Term *Linear::soleTerm(ArrayRef<int64_t> shape) const {
  return terms.size() == 1 && !isClamped() &&
                 isInPlace({terms[0].integers.value, terms[0].map}, shape)
             ? terms.data()
             : nullptr;
}

std::optional<Stored> Linear::asStored(ArrayRef<int64_t> shape) const {
  const Term *term = soleTerm(shape);
  if (!term || !term->factor.isUniform() || !offset.isUniform())
    return std::nullopt;
  double scale = term->factor.values[0];
  double zeroPoint = -offset.values[0] / scale;
  Int integers = term->integers;
  bool isGrid = scale > 0 && std::abs(zeroPoint - std::round(zeroPoint)) < 1e-6 &&
                integers.low <= std::round(zeroPoint) && std::round(zeroPoint) <= integers.high;
  if (!isGrid)
    return std::nullopt;
  return Stored{integers.value, {scale, std::llround(zeroPoint), integers.low, integers.high}};
}

Linear Linear::through(AffineMap map) const {
  Linear result = *this;
  result.offset = offset.through(map);
  for (Term &term : result.terms)
    term = {term.integers, term.map.compose(map), term.factor.through(map)};
  return result;
}

Linear Linear::clamped(double low, double high) const {
  Linear result = *this;
  result.least = std::clamp(least, low, high);
  result.most = std::clamp(most, low, high);
  return result;
}

Linear Linear::plus(const Linear &other) const {
  Linear result = *this;
  result.offset = offset + other.offset;
  for (const Term &added : other.terms) {
    Term *same = llvm::find_if(result.terms, [&](const Term &term) {
      return term.integers.value == added.integers.value && term.map == added.map;
    });
    if (same == result.terms.end())
      result.terms.push_back(added);
    else
      same->factor = same->factor + added.factor;
  }
  return result;
}

Linear Linear::times(const Field &factor) const {
  Linear result = *this;
  // Multiplying zeros out would give the offset every dimension of the factor.
  if (offset.magnitude() != 0)
    result.offset = offset * factor;
  for (Term &term : result.terms)
    term.factor = term.factor * factor;
  return result;
}

static int bitsOf(double magnitude) { return magnitude < 1 ? 0 : std::ilogb(magnitude) + 1; }

static bool isFinite(const Field &field) {
  return llvm::all_of(field.values, [](double number) { return std::isfinite(number); });
}

Value requantize(ImplicitLocOpBuilder &builder, const Linear &linear, ArrayRef<int64_t> shape,
                 const Grid &grid) {
  constexpr int mostBits = 61;
  // In steps of the grid. The half turns the final shift's floor into rounding.
  Linear steps = linear.times(1 / grid.scale);
  steps.offset = steps.offset + (static_cast<double>(grid.zeroPoint) + 0.5);
  if (!isFinite(steps.offset))
    return nullptr;

  SmallVector<int> dropped;
  int shift = 1;
  double reach = steps.offset.magnitude();
  for (const Linear::Term &term : steps.terms) {
    if (!isFinite(term.factor))
      return nullptr;
    // A very long integer first loses the bits that are worth less than an eighth of a step.
    int bits = bitsOf(term.integers.magnitude());
    int worthless = bitsOf(std::min(0x1p62, 1 / (16 * term.factor.magnitude())));
    dropped.push_back(std::clamp(bits - mostBits / 2, 0, worthless));
    shift = std::max(shift, bits - dropped.back() + 1);
    reach += term.factor.magnitude() * std::max<double>(term.integers.magnitude(), 1);
  }
  shift = std::min(shift, mostBits - bitsOf(std::min(reach, 0x1p62)));
  if (shift < 1)
    return nullptr;

  auto fixed = [](const Field &field, int bits) {
    return field.mapped([&](double number) { return std::round(std::ldexp(number, bits)); });
  };
  auto operands = llvm::map_to_vector(
      steps.terms, [](const Linear::Term &term) { return Operand{term.integers.value, term.map}; });
  SmallVector<IntegerField> multipliers;
  for (auto [term, bits] : llvm::zip(steps.terms, dropped))
    multipliers.emplace_back(builder, fixed(term.factor, shift + bits), shape.size(), "multipliers",
                             operands);
  IntegerField offset(builder, fixed(steps.offset, shift), shape.size(), "offsets", operands);

  return buildMap(builder, shape, operands, [&](ImplicitLocOpBuilder &inner, ValueRange elements) {
    Arithmetic math(inner);
    Int sum = offset.in(elements);
    for (auto [term, element, bits, multiplier] :
         llvm::zip(steps.terms, elements, dropped, multipliers))
      sum = math.add(
          math.multiply(math.shiftRight(term.integers.at(element), bits), multiplier.in(elements)),
          sum);
    Int code = math.clamp(math.shiftRight(sum, shift), grid.codeOf(linear.least),
                          grid.codeOf(linear.most));
    return math.convert(code, typeHolding(inner.getContext(), grid.low, grid.high));
  });
}

} // namespace lockstep::quantize
