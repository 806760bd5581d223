#include "golden/cases/Inputs.h"

#include "golden/Elements.h"
#include "semantics/ir/TensorFile.h"

#include <array>
#include <random>
#include <unistd.h>

using namespace mlir;

namespace lockstep {

/// A prime, so that no tile divides it.
static constexpr int64_t defaultExtent = 7;

namespace {

enum class Distribution : uint8_t { Wide, Sparse, Positive, Small, Bits, Ones };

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

using Range = InputGenerator::Range;

/// An integer that every type holds exactly. Sums of these do not round, so they test sharply.
static int64_t smallInteger(Distribution distribution, Random &random) {
  switch (distribution) {
  case Distribution::Sparse:
    return random.between(0, 1) == 0 ? 0 : random.between(-3, 3);
  case Distribution::Positive:
    return random.between(1, 7);
  case Distribution::Bits:
    return random.between(0, 1);
  case Distribution::Ones:
    return 1;
  default:
    return random.between(0, 3);
  }
}

static double drawFloat(Distribution distribution, const std::optional<Range> &range,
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
  return static_cast<double>(smallInteger(distribution, random));
}

static APInt drawInteger(Distribution distribution, const std::optional<Range> &range,
                         RankedTensorType type, Random &random) {
  unsigned width = elementBits(type.getElementType());
  if (range) {
    auto low = static_cast<__int128>(range->low);
    __int128 value = low + (random.bits() % (static_cast<__int128>(range->high) - low + 1));
    return APInt(128, {static_cast<uint64_t>(value), static_cast<uint64_t>(value >> 64)})
        .sextOrTrunc(width);
  }
  // Scalars and indices tend to be sizes and trip counts, which must stay small.
  bool counts = type.getRank() == 0 || type.getElementType().isIndex();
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

llvm::Expected<InputGenerator> InputGenerator::create(ArrayRef<RankedTensorType> types,
                                                      std::vector<std::optional<Tensor>> given,
                                                      const CaseOptions &options) {
  InputGenerator generator;
  generator.types = types;
  generator.given = std::move(given);
  generator.ranges.resize(types.size());
  generator.seed = options.seed.value_or(0);
  for (StringRef text : options.shapes) {
    auto at = takeArgument("shape", text, types.size());
    if (!at)
      return at.takeError();
    if (llvm::Error error = parseShape(text, types[*at]).moveInto(generator.types[*at]))
      return error;
  }
  for (StringRef text : options.ranges) {
    auto at = takeArgument("range", text, types.size());
    if (!at)
      return at.takeError();
    if (llvm::Error error =
            parseRange(text, types[*at].getElementType()).moveInto(generator.ranges[*at]))
      return error;
  }

  // Several sets are held at once, each with its results.
  int64_t room = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8;
  for (auto [position, type] : llvm::enumerate(generator.types)) {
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

std::vector<Tensor> InputGenerator::generate(unsigned candidate) const {
  auto distribution = static_cast<Distribution>(candidate % distributions);
  std::vector<Tensor> inputs;
  for (auto [argument, type, fixed, range] : llvm::enumerate(types, given, ranges)) {
    if (fixed) {
      inputs.push_back(*fixed);
      continue;
    }
    std::seed_seq seeds{seed, seed >> 32, uint64_t{candidate}, uint64_t{argument}};
    Random random(seeds);
    Tensor &tensor = inputs.emplace_back(type);
    for (int64_t position = 0, size = tensor.size(); position < size; ++position) {
      if (holdsFloats(tensor))
        setFloat(tensor, position, drawFloat(distribution, range, random));
      else
        tensor.setBits(position, drawInteger(distribution, range, type, random));
    }
  }
  return inputs;
}

StringRef InputGenerator::describe(unsigned candidate) {
  static constexpr std::array<StringRef, distributions> names = {"wide",  "sparse", "positive",
                                                                 "small", "bits",   "ones"};
  return names[candidate % distributions];
}

} // namespace lockstep
