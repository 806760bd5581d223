#include "golden/fuzz/Layers.h"

#include "llvm/Support/FormatVariadic.h"

using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;

namespace lockstep::fuzz {

namespace {

/// How the size of a float result follows from its operands'.
enum class Growth : uint8_t { Same, Sum, Product, Bounded };

struct Recipe {
  StringRef formula;
  Growth growth = Growth::Same;
  int wear = 0;
  StringRef namedOp = {}; ///< The linalg op that does the same, if there is one.
  bool jumps = false;     ///< Whether it is discontinuous.
};

using enum Growth;

} // namespace

// Divisors are never 0 or -1, and shifts stay below 8 bits, whatever the operands are.
static const Recipe integerUnary[] = {
    {"addi(muli(x, 37), 11)"},
    {"subi(5, x)"},
    {"xori(x, shrui(x, 3))"},
    {"ori(shli(x, 3), shrui(x, 5))"},
    {"addi(x, index_cast.TYPE(muli(d0, 3)))"},
    {"addi(x, remsi(x, 7))"},
    {"subi(x, floordivsi(x, 5))"},
    {"select(slt(x, 0), shrsi(x, 2), x)", Same, 1},
    {"maxsi(x, 0)", Same, 2},
    {"absi(x)", Same, 1},
    {"ceildivsi(x, -3)", Same, 2},
};
static const Recipe integerBinary[] = {
    {"addi(x, y)", Same, 0, "add"},
    {"subi(x, y)", Same, 0, "sub"},
    {"xori(x, y)"},
    {"muli(x, y)", Same, 2, "mul"},
    {"muli(x, ori(y, 1))"},
    {"maxsi(x, y)", Same, 2, "max"},
    {"minsi(x, y)", Same, 2, "min"},
    {"minui(x, y)", Same, 2},
    {"addi(x, andi(x, y))"},
    {"select(ult(x, y), subi(y, x), x)"},
    {"addi(y, shrsi(x, andi(y, 7)))", Same, 1},
    {"xori(x, shli(y, andi(x, 7)))"},
    {"addi(y, divsi(x, addi(andi(y, 7), 1)))", Same, 1},
    {"xori(x, remui(y, ori(x, 1)))"},
};
static const Recipe floatUnary[] = {
    {"addf(mulf(x, 0.75), 0.3)"},
    {"negf(x)", Same, 0, "negf"},
    {"divf(x, 1.3)"},
    {"absf(x)", Same, 1, "abs"},
    {"maximumf(x, 0)", Same, 2},
    {"select(olt(x, 0), mulf(x, 0.2), x)", Same, 1},
    {"minimumf(maximumf(x, -2), 3)", Bounded, 1},
    {"mulf(x, x)", Product, 1, "square"},
    {"addf(x, mulf(sitofp.TYPE(index_cast.i32(remui(d0, 5))), 0.25))"},
    {"floor(mulf(x, 1.5))", Same, 2, "", true},
    {"addf(x, roundeven(x))", Sum, 0, "", true},
};
static const Recipe floatBinary[] = {
    {"addf(x, y)", Sum, 0, "add"},
    {"subf(x, y)", Sum, 0, "sub"},
    {"mulf(x, y)", Product, 1, "mul"},
    {"addf(mulf(x, y), x)", Product},
    {"maximumf(x, y)", Sum, 1, "max"},
    {"minimumf(x, y)", Sum, 1, "min"},
    {"maxnumf(x, y)", Sum, 1},
    {"divf(x, addf(absf(y), 0.5))"},
    {"select(ogt(x, y), x, negf(y))", Sum, 1, "", true},
    {"copysign(x, y)", Same, 1, "", true},
};
static const Recipe mathUnary[] = {
    {"tanh(x)", Bounded, 1, "tanh"},
    {"erf(x)", Bounded, 1, "erf"},
    {"sin(x)", Bounded},
    {"cos(x)", Bounded, 1},
    {"exp(minimumf(mulf(x, 0.5), 1.5))", Bounded, 1},
    {"exp2(negf(absf(x)))", Bounded, 1},
    {"select(ogt(x, 0), x, expm1(minimumf(x, 0)))", Same, 1},
    {"log(addf(absf(x), 0.5))", Bounded, 1},
    {"log1p(absf(x))", Bounded, 1},
    {"log2(addf(mulf(x, x), 2))", Bounded, 1},
    {"sqrt(addf(absf(x), 0.25))", Bounded, 1},
    {"mulf(x, rsqrt(addf(mulf(x, x), 1)))", Bounded, 1},
    {"divf(x, addf(exp(minimumf(negf(x), 8)), 1))", Same, 1},
    {"mulf(mulf(x, 0.5), addf(erf(mulf(x, 0.70710678)), 1))", Same, 1},
};
static const Recipe mathBinary[] = {
    {"mulf(x, tanh(y))", Same, 1},
    {"powf(addf(absf(x), 0.5), sin(y))", Same, 1},
};

static Forecast forecastOf(const Recipe &recipe, const Forecast &x, const Forecast &y) {
  Forecast result = x;
  result.wear = std::min(x.wear, y.wear) + recipe.wear;
  if (recipe.growth == Sum) {
    result.typical = std::sqrt((x.typical * x.typical) + (y.typical * y.typical));
    result.peak += y.peak;
  } else if (recipe.growth == Product) {
    result.typical *= y.typical;
    result.peak *= y.peak;
  } else if (recipe.growth == Bounded) {
    result.typical = std::min(x.typical, 1.0);
    result.peak = 4;
  }
  return result;
}

static Operand mapEach(Draft &draft, StringRef kind, ArrayRef<Access> inputs, Element element,
                       const Forecast &forecast, StringRef formula) {
  const Operand &x = inputs.front().operand;
  Operand init = draft.empty({"", element, x.shape, forecast});
  return draft.generic(kind, x.rank(), inputs, inPlace(init), formula);
}

/// Writes one of `recipes` as a generic, as a named op or as arithmetic on whole tensors.
static Operand apply(Draft &draft, StringRef kind, ArrayRef<Recipe> recipes,
                     ArrayRef<Access> inputs) {
  Dice &dice = draft.dice();
  const Operand &x = inputs.front().operand;
  const Operand &y = inputs.back().operand;
  Recipe recipe = dice.pick(recipes);
  while (recipe.jumps && (x.forecast.mayDrift || y.forecast.mayDrift))
    recipe = dice.pick(recipes);
  Operand result = x;
  result.forecast = forecastOf(recipe, x.forecast, y.forecast);
  result.forecast.mayDrift |= kind == "math";

  bool inOrder = inputs.back().indices == inputs.front().indices;
  if (!recipe.namedOp.empty() && inOrder && dice.percent(60)) {
    auto operands = llvm::map_to_vector(inputs, [](const Access &input) { return input.operand; });
    if (inputs.size() == 1 || dice.percent(60))
      return draft.named(kind, "linalg." + recipe.namedOp.str(), operands, draft.empty(result));
    return draft.add(kind, result, operands,
                     formatv("arith.{0} {1}, {2} : {3}", recipe.formula.split('(').first, x.name,
                             y.name, x.type()));
  }
  std::string formula = recipe.formula.str();
  if (size_t at = formula.find("TYPE"); at != std::string::npos)
    formula.replace(at, 4, x.element.name);
  return mapEach(draft, kind, inputs, x.element, result.forecast, formula);
}

/// Something to combine with `x`: its like, or a tensor that is broadcast or transposed to fit.
static Access secondOperand(Draft &draft, const Operand &x) {
  Dice &dice = draft.dice();
  if (dice.percent(55))
    return inPlace(draft.partner(x.element, x.shape, x));
  Shape loops = dice.permutation(x.rank());
  loops.resize(dice.between(0, x.rank()));
  Shape shape = llvm::map_to_vector(loops, [&](int64_t loop) { return x.shape[loop]; });
  return {draft.partner(x.element, shape, x), loopNames(loops)};
}

static ArrayRef<Recipe> binaryRecipes(Element element) {
  return element.isFloat() ? ArrayRef(floatBinary) : ArrayRef(integerBinary);
}

Operand addUnary(Draft &draft, const Operand &x) {
  return apply(draft, "elementwise",
               x.element.isFloat() ? ArrayRef(floatUnary) : ArrayRef(integerUnary), inPlace(x));
}

Operand addBinary(Draft &draft, const Operand &x) {
  return apply(draft, "elementwise", binaryRecipes(x.element),
               {inPlace(x), secondOperand(draft, x)});
}

Operand addJoin(Draft &draft, const Operand &x, const Operand &y) {
  // Subtracting or comparing two tensors that have much in common would leave little.
  return apply(draft, "elementwise", binaryRecipes(x.element).take_front(1),
               {inPlace(x), inPlace(y)});
}

Operand addMath(Draft &draft, const Operand &x) {
  if (!x.element.isFloat())
    return addBinary(draft, x);
  if (draft.dice().percent(15))
    return apply(draft, "math", mathBinary, {inPlace(x), secondOperand(draft, x)});
  return apply(draft, "math", mathUnary, inPlace(x));
}

static std::string floatCast(Element from, Element to) {
  if (from.bits() == to.bits())
    return formatv("truncf.{0}(extf.f32(x))", to.name);
  return formatv("{0}.{1}(x)", from.bits() < to.bits() ? "extf" : "truncf", to.name);
}

static std::string integerCast(Dice &dice, Element from, Element to) {
  if (from.bits() < to.bits())
    return formatv("{0}.{1}(x)", dice.pick({"extsi", "extsi", "extui"}), to.name);
  // The second is a requantization. It takes the middle bits, so that few values saturate.
  if (dice.percent(50))
    return formatv("trunci.{0}(xori(x, shrui(x, {1})))", to.name, to.bits());
  return formatv("trunci.{0}(minsi(maxsi(shrsi(addi(remsi(muli(x, 23), 1201), 4), 3), -128), 127))",
                 to.name);
}

static Operand squash(Draft &draft, const Operand &x) {
  std::string scaled = "mulf(x, " + literal(1 / x.forecast.typical, x.element) + ")";
  const char *shape = draft.dice().pick(
      {"divf({0}, addf(mulf(absf({0}), 0.25), 1))", "minimumf(maximumf({0}, -4), 4)"});
  return mapEach(draft, "elementwise", inPlace(x), x.element,
                 {.typical = 1, .peak = 4, .wear = x.forecast.wear + 1},
                 formatv(shape, scaled).str());
}

/// The product of two values below this is finite.
static double safePeak(Element element) { return element.name == "f16" ? 100 : 5000; }

Operand addCast(Draft &draft, const Operand &x) {
  Element from = x.element;
  Element to = from;
  while (to == from || (from.isFloat() && !to.isFloat() && x.forecast.mayDrift))
    to = draft.anyElement();
  if (from.isFloat() && x.forecast.peak > safePeak(to))
    return addCast(draft, squash(draft, x));
  Forecast forecast = from.isFloat() ? x.forecast : Forecast{.wear = x.forecast.wear};
  std::string formula;
  if (from.isFloat() && to.isFloat())
    formula = floatCast(from, to);
  else if (from.isFloat()) // These two drop a NaN, so the conversion is always defined.
    formula = formatv("fptosi.{0}(minnumf(maxnumf(mulf(x, 16), -120), 120))", to.name);
  else if (to.isFloat())
    formula = formatv("mulf(sitofp.{0}(remsi(muli(x, 29), 61)), 0.0625)", to.name);
  else
    formula = integerCast(draft.dice(), from, to);
  return mapEach(draft, "cast", inPlace(x), to, forecast, formula);
}

Operand keepLively(Draft &draft, const Operand &x) {
  Forecast forecast = x.forecast;
  if (x.element.isFloat() && forecast.peak > safePeak(x.element))
    return squash(draft, x);
  if (x.element.isFloat() && (forecast.typical > 6 || forecast.typical < 0.25)) {
    double factor = 1 / forecast.typical;
    forecast.typical *= factor;
    forecast.peak *= factor;
    return mapEach(draft, "elementwise", inPlace(x), x.element, forecast,
                   "mulf(x, " + literal(factor, x.element) + ")");
  }
  return forecast.wear < 3 ? x : addJoin(draft, x, draft.argument(x.element, x.shape));
}

} // namespace lockstep::fuzz
