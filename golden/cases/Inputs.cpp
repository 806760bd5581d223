#include "golden/cases/Inputs.h"

#include "golden/Elements.h"
#include "golden/cases/Extents.h"
#include "semantics/ir/Signature.h"
#include "semantics/ir/TensorFile.h"

#include <array>
#include <numeric>
#include <random>
#include <unistd.h>

using namespace mlir;

namespace lockstep {

/// A prime, so that no tile divides it.
static constexpr int64_t defaultExtent = 7;

namespace {

enum class Distribution : uint8_t { Wide, Sparse, Positive, Scaled, Small, Bits, Ones };

/// The standard fixes this engine's numbers, but not those of its distributions.
class Random {
public:
  explicit Random(std::seed_seq &seeds) : engine(seeds) {}

  uint64_t bits() { return engine(); }
  /// In [0, 1).
  double fraction() { return std::ldexp(static_cast<double>(engine() >> 11), -53); }
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine() % (high - low + 1));
  }

private:
  std::mt19937_64 engine;
};

} // namespace

using Range = Steering::Range;

/// An integer that every type holds exactly. Sums of these do not round, so they test sharply.
static int64_t smallInteger(Distribution distribution, Random &random) {
  switch (distribution) {
  case Distribution::Sparse:
    return random.between(0, 1) == 0 ? 0 : random.between(-3, 3);
  case Distribution::Positive:
    return random.between(1, 7);
  case Distribution::Scaled:
    return random.between(-1, 1);
  case Distribution::Bits:
    return random.between(0, 1);
  case Distribution::Ones:
    return 1;
  default:
    return random.between(0, 3);
  }
}

static double drawFloat(Distribution distribution, const std::optional<Range> &range, double scale,
                        Random &random) {
  if (range) {
    auto low = static_cast<double>(range->low);
    auto high = static_cast<double>(range->high);
    double value = std::lerp(low, high, random.fraction());
    double whole = std::round(value);
    return distribution == Distribution::Sparse && low <= whole && whole <= high ? whole : value;
  }
  if (distribution == Distribution::Wide) {
    double signedFraction = (2 * random.fraction()) - 1;
    return std::ldexp(signedFraction, static_cast<int>(random.between(-2, 3)));
  }
  if (distribution == Distribution::Positive)
    return 0.125 + random.fraction();
  if (distribution == Distribution::Scaled)
    return scale * ((2 * random.fraction()) - 1);
  return static_cast<double>(smallInteger(distribution, random));
}

/// Weights of this size keep a deep network's activations from growing, whichever way they are
/// laid out.
static double weightScale(RankedTensorType type) {
  if (type.getRank() < 2 || type.getNumElements() == 0)
    return 0.5;
  int64_t fanOut = type.getRank() == 2 ? *llvm::min_element(type.getShape())
                                       : *llvm::max_element(type.getShape());
  return std::sqrt(static_cast<double>(fanOut) / static_cast<double>(type.getNumElements()));
}

static double suitFloat(double value, const Role &role) {
  if (role.unit)
    value = std::fmod(value, 1.0);
  if (role.positive)
    value = std::abs(value);
  return (role.positive || role.divisor) && std::abs(value) < 0.0625 ? 0.5 : value;
}

static APInt suitInteger(APInt value, const Role &role, bool searching, Random &random) {
  unsigned width = value.getBitWidth();
  if (role.below) {
    int64_t most = std::min(*role.below - 1, llvm::maxIntN(std::min(width, 64U)));
    if (searching || value.ugt(most))
      value = APInt(width, random.between(0, most));
  }
  // The least integer divided by -1 overflows.
  if (role.divisor && (value.isZero() || value.isAllOnes()))
    value = APInt(width, 1);
  return value;
}

static APInt drawInteger(Distribution distribution, const std::optional<Range> &range,
                         RankedTensorType type, bool firstRound, Random &random) {
  unsigned width = elementBits(type.getElementType());
  if (range) {
    auto low = static_cast<__int128>(range->low);
    __int128 value = low + (random.bits() % (static_cast<__int128>(range->high) - low + 1));
    return APInt(128, {static_cast<uint64_t>(value), static_cast<uint64_t>(value >> 64)})
        .sextOrTrunc(width);
  }
  // Scalars and indices tend to be sizes and trip counts, which must stay small. Later rounds
  // risk large scalars, since small ones hide faults.
  bool counts = (firstRound && type.getRank() == 0) || type.getElementType().isIndex();
  if (distribution != Distribution::Wide || counts)
    return APInt(64, smallInteger(distribution, random), /*isSigned=*/true).sextOrTrunc(width);

  // One value in eight sits at an edge of the type.
  switch (random.between(0, 31)) {
  case 0:
    return APInt::getSignedMinValue(width);
  case 1:
    return APInt::getSignedMaxValue(width);
  case 2:
    return APInt::getAllOnes(width);
  case 3:
    return APInt::getZero(width);
  default:
    SmallVector<uint64_t> words(APInt::getNumWords(width));
    for (uint64_t &word : words)
      word = random.bits();
    return {width, words};
  }
}

/// Takes `ARG=` off the front of `text`. ARG is a position: `0`, `arg0` or `input_0`.
static llvm::Expected<size_t> takeArgument(StringRef flag, StringRef &text, size_t count) {
  StringRef whole = text;
  text.consume_front("%");
  if (!text.consume_front("arg"))
    text.consume_front("input_");
  size_t position = 0;
  if (text.consumeInteger(10, position) || !text.consume_front("=") || position >= count)
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("'--{0} {1}' must start with an argument's position and '='; "
                                     "the program has {2}, counted from 0",
                                     flag, whole, count));
  return position;
}

static llvm::Expected<RankedTensorType> parseShape(StringRef text, RankedTensorType type) {
  SmallVector<int64_t> shape;
  bool valid = llvm::all_of(llvm::split(text, 'x'), [&](StringRef extent) {
    return !extent.getAsInteger(10, shape.emplace_back()) && shape.back() >= 0;
  });
  if (!valid || failed(verifyCompatibleShape(shape, type.getShape())))
    return makeProblem(
        ProblemKind::BadInput,
        llvm::formatv("--shape needs extents like 2x8 that fit {0}, found '{1}'", type, text));
  return type.clone(shape);
}

static bool parseEnd(StringRef text, Type element, long double &end) {
  if (auto type = dyn_cast<FloatType>(element)) {
    double value = 0;
    bool read = !text.getAsDouble(value) && std::isfinite(value);
    end = value;
    APFloat narrowed(value);
    bool inexact = false;
    return read &&
           (narrowed.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven, &inexact) &
            APFloat::opOverflow) == 0;
  }
  if (uint64_t value = 0; !text.getAsInteger(10, value)) {
    end = value;
    return llvm::isUIntN(elementBits(element), value);
  }
  int64_t value = 0;
  bool read = !text.getAsInteger(10, value);
  end = value;
  return read && llvm::isIntN(elementBits(element), value);
}

static llvm::Expected<Range> parseRange(StringRef text, Type element) {
  auto [low, high] = text.split(':');
  Range range;
  if (!parseEnd(low, element, range.low) || !parseEnd(high, element, range.high) ||
      range.low > range.high)
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("--range needs LOW:HIGH, in order and within {0}, found '{1}'",
                                     element, text));
  return range;
}

llvm::Expected<Steering> Steering::parse(ArrayRef<RankedTensorType> types,
                                         const CaseOptions &options) {
  Steering steering{.types = types, .ranges = std::vector<std::optional<Range>>(types.size())};
  for (StringRef text : options.shapes) {
    auto at = takeArgument("shape", text, types.size());
    if (!at)
      return at.takeError();
    if (llvm::Error error = parseShape(text, types[*at]).moveInto(steering.types[*at]))
      return error;
  }
  for (StringRef text : options.ranges) {
    auto at = takeArgument("range", text, types.size());
    if (!at)
      return at.takeError();
    if (llvm::Error error =
            parseRange(text, types[*at].getElementType()).moveInto(steering.ranges[*at]))
      return error;
  }
  return steering;
}

/// Gives one extent to the open dimensions that have to agree: that which another argument or the
/// program fixes, or else the least that its accesses and reshapes allow.
static void settleExtents(ModuleOp program, ValueRange arguments,
                          MutableArrayRef<RankedTensorType> types) {
  ExtentClasses classes(program, ExtentClasses::Unknown::Separates);
  struct Demand {
    std::optional<int64_t> fixed;
    int64_t least = defaultExtent, factor = 1;
  };
  llvm::DenseMap<Dimension, Demand> demands;
  for (auto [argument, type] : llvm::zip(arguments, types)) {
    for (auto [dimension, extent] : llvm::zip(dimensionsOf(argument), type.getShape())) {
      Demand &demand = demands[classes.leader(dimension)];
      if (ShapedType::isStatic(extent)) {
        demand.fixed = extent;
        continue;
      }
      demand.fixed = demand.fixed ? demand.fixed : classes.fixedExtent(dimension);
      demand.least = std::max(demand.least, extentReached(argument, dimension.second));
      demand.factor = std::lcm(demand.factor, extentFactor(argument, dimension.second));
    }
  }
  for (auto [argument, type] : llvm::zip(arguments, types)) {
    SmallVector<int64_t> shape(type.getShape());
    for (auto [dimension, extent] : llvm::zip(dimensionsOf(argument), shape)) {
      const Demand &demand = demands[classes.leader(dimension)];
      if (ShapedType::isDynamic(extent))
        extent = demand.fixed.value_or(llvm::alignTo(demand.least, demand.factor));
    }
    type = type.clone(shape);
  }
}

llvm::Expected<InputGenerator> InputGenerator::create(ArrayRef<RankedTensorType> types,
                                                      std::vector<std::optional<Tensor>> given,
                                                      const CaseOptions &options,
                                                      ModuleOp program) {
  InputGenerator generator;
  if (llvm::Error error = Steering::parse(types, options).moveInto(generator.steering))
    return error;
  generator.given = std::move(given);
  generator.roles.resize(types.size());
  generator.seed = options.seed.value_or(0);
  std::vector<RankedTensorType> &chosen = generator.steering.types;
  for (auto [type, fixed] : llvm::zip(chosen, generator.given))
    type = fixed ? fixed->type() : type;
  if (auto entry = program
                       ? llvm::expectedToOptional(findEntry(program, options.entry.value_or("")))
                       : std::nullopt) {
    for (auto [role, argument] : llvm::zip(generator.roles, entry->getArguments()))
      role = roleOf(argument);
    if (llvm::Error error = RunTimeSizes::of(*entry).moveInto(generator.sizes))
      return error;
    const RunTimeSizes &sizes = generator.sizes;
    if (llvm::Error error = sizes.parseSettings(options.sizes).moveInto(generator.fixedSizes))
      return error;
    for (size_t input = 0; input < std::min(sizes.inputs.size(), chosen.size()); ++input)
      if (llvm::Error error = sizes.learn(input, chosen[input].getShape(), generator.fixedSizes))
        return error;
    chosen = generator.typesOf(/*candidate=*/1);
    if (!llvm::all_of(chosen, [](RankedTensorType type) { return type.hasStaticShape(); }))
      settleExtents(program, entry->getArguments(), chosen);
  }

  // Several sets are held at once, each with its results.
  int64_t room = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8;
  for (auto [position, type] : llvm::enumerate(chosen)) {
    SmallVector<int64_t> shape(type.getShape());
    llvm::replace(shape, ShapedType::kDynamic, defaultExtent);
    type = type.clone(shape);
    room -= generator.given[position]
                ? 0
                : tensorBytes(shape, type.getElementType()).value_or(INT64_MAX);
    if (room < 0)
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("input {0} is a {1}, too large to generate in this "
                                       "machine's memory",
                                       position, type));
  }
  return generator;
}

std::vector<RankedTensorType> InputGenerator::typesOf(unsigned candidate) const {
  std::mt19937_64 random(seed + candidate);
  RunTimeSizes::Values values;
  for (auto [size, fixed] : llvm::zip(sizes.sizes, fixedSizes)) {
    auto drawn = size.least + static_cast<int64_t>(random() % (size.most - size.least + 1));
    std::array telling{(size.least + size.most) / 2, size.most, size.least};
    values.push_back(fixed.value_or(candidate < telling.size() ? telling[candidate] : drawn));
  }
  std::vector<RankedTensorType> types = steering.types;
  for (auto [type, shape] : llvm::zip(types, sizes.inputs))
    type = type.clone(RunTimeSizes::shapeAt(shape, values));
  return types;
}

std::vector<Tensor> InputGenerator::generate(unsigned candidate) const {
  auto distribution = static_cast<Distribution>(candidate % distributions);
  std::vector<Tensor> inputs;
  std::vector<RankedTensorType> types = typesOf(candidate);
  for (auto [argument, type, fixed, range, guessed] :
       llvm::enumerate(types, given, steering.ranges, roles)) {
    if (fixed) {
      inputs.push_back(*fixed);
      continue;
    }
    // The user's word comes before a guess.
    Role role = range ? Role() : guessed;
    std::seed_seq seeds{seed, seed >> 32, uint64_t{candidate}, uint64_t{argument}};
    Random random(seeds);
    Tensor &tensor = inputs.emplace_back(type);
    double scale = weightScale(type);
    for (int64_t position = 0, size = tensor.size(); position < size; ++position) {
      if (holdsFloats(tensor))
        setFloat(tensor, position, suitFloat(drawFloat(distribution, range, scale, random), role));
      else
        tensor.setBits(position, suitInteger(drawInteger(distribution, range, type,
                                                         candidate < distributions, random),
                                             role, distribution <= Distribution::Positive, random));
    }
  }
  return inputs;
}

std::optional<std::vector<Tensor>> InputGenerator::generate(Probe probe, ModuleOp program) const {
  auto base = probe == Probe::Negative ? Distribution::Positive : Distribution::Wide;
  unsigned candidate =
      ((2 + static_cast<unsigned>(probe)) * distributions) + static_cast<unsigned>(base);
  std::vector<Tensor> inputs = generate(candidate);
  SmallVector<Tensor *> open;
  for (auto [tensor, fixed, range, role] : llvm::zip(inputs, given, steering.ranges, roles))
    if (!fixed && !range && !role.below && !role.divisor && !role.positive && !role.unit &&
        !tensor.elementType().isIndex())
      open.push_back(&tensor);
  std::mt19937_64 random(seed + candidate);
  return applyProbe(probe, program, open, random) ? std::optional(std::move(inputs)) : std::nullopt;
}

StringRef InputGenerator::describe(unsigned candidate) {
  static constexpr std::array<StringRef, distributions> names = {
      "wide", "sparse", "positive", "scaled", "small", "bits", "ones"};
  return names[candidate % distributions];
}

} // namespace lockstep
