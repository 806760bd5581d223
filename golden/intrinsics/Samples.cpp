#include "golden/intrinsics/Samples.h"

#include "golden/Elements.h"
#include "golden/cases/Inputs.h"
#include "golden/report/Report.h"
#include "semantics/ir/Sorting.h"

#include <numeric>

using namespace mlir;
using lockstep::intrinsics::Interval;

namespace lockstep {

/// Up to this many settings of the parameters are all tried.
static constexpr int64_t fewSettings = 64;
static constexpr size_t mostDrawn = 128;
static constexpr size_t mostUniform = 1000;
/// What one kind of samples may cost: in operands' and results' elements, and in the meaning's
/// steps.
static constexpr int64_t mostElements = 1 << 19;
static constexpr int64_t mostSteps = 1 << 25;
/// Every setting of the parameters is worth this many times that.
static constexpr int64_t overdraft = 16;

using Setting = std::vector<int64_t>; // By operand. Only those of parameters count.

/// The ends of the ranges come first, since padding goes wrong there.
static std::vector<Setting> settingsOf(ArrayRef<std::optional<Interval>> ranges, uint64_t seed) {
  std::vector<Setting> settings;
  auto add = [&](llvm::function_ref<int64_t(const Interval &)> choose) {
    Setting setting;
    for (const std::optional<Interval> &range : ranges)
      setting.push_back(range ? choose(*range) : 0);
    if (!llvm::is_contained(settings, setting))
      settings.push_back(std::move(setting));
  };
  auto sizeOf = [](const Interval &range) {
    return llvm::SaturatingAdd<uint64_t>(static_cast<uint64_t>(range.high) - range.low, 1);
  };
  uint64_t count = 1;
  for (const std::optional<Interval> &range : ranges)
    count = llvm::SaturatingMultiply<uint64_t>(count, range ? sizeOf(*range) : 1);

  add([](const Interval &range) { return range.low; });
  add([](const Interval &range) { return range.high; });
  for (uint64_t corner = 0; corner < fewSettings / 2; ++corner)
    add([rest = corner](const Interval &range) mutable {
      return std::exchange(rest, rest / 2) % 2 == 0 ? range.low : range.high;
    });
  std::mt19937_64 random(seed);
  for (uint64_t number = 0; number < fewSettings; ++number)
    add([&, rest = number](const Interval &range) mutable -> int64_t {
      uint64_t digit = count > fewSettings ? random() : std::exchange(rest, rest / sizeOf(range));
      return static_cast<int64_t>(range.low + (digit % sizeOf(range)));
    });
  return settings;
}

static APInt bitsOf(int64_t value, Type type) {
  return APInt(64, value, /*isSigned=*/true).sextOrTrunc(elementBits(type));
}

/// One comes first, since it lets the other operands show.
static std::vector<APInt> edgesOf(Type type) {
  unsigned width = elementBits(type);
  if (!isa<FloatType>(type))
    return {APInt(width, 1), APInt::getSignedMinValue(width), APInt::getAllOnes(width),
            APInt::getSignedMaxValue(width), APInt::getZero(width)};
  const llvm::fltSemantics &semantics = semanticsOf(type);
  bool hasInfinity = APFloat::semanticsHasInf(semantics);
  bool hasSign = APFloat::semanticsHasSignedRepr(semantics);
  bool hasZero = APFloat::semanticsHasZero(semantics);
  std::vector<APInt> edges;
  auto add = [&](const APFloat &value) { edges.push_back(value.bitcastToAPInt()); };
  add(APFloat::getOne(semantics));
  if (hasZero)
    add(APFloat::getZero(semantics));
  if (hasInfinity)
    add(APFloat::getInf(semantics));
  if (APFloat::semanticsHasNaN(semantics))
    add(APFloat::getQNaN(semantics));
  add(APFloat::getSmallest(semantics));
  if (hasZero && hasSign)
    add(APFloat::getZero(semantics, /*Negative=*/true));
  if (hasInfinity)
    add(APFloat::getInf(semantics, /*Negative=*/true));
  add(APFloat::getLargest(semantics));
  if (hasSign)
    add(APFloat::getLargest(semantics, /*Negative=*/true));
  return edges;
}

/// Ways to take one of `counts[n]` things for each `n`, those with early things first.
static std::vector<std::vector<size_t>> crossProduct(ArrayRef<size_t> counts) {
  using Choice = std::vector<size_t>;
  auto rankOf = [](const Choice &choice) {
    return std::pair(std::ssize(choice) - llvm::count(choice, 0) > 1,
                     std::accumulate(choice.begin(), choice.end(), size_t{0}));
  };
  std::vector<Choice> choices(1);
  for (size_t count : counts) {
    std::vector<Choice> longer;
    for (const Choice &choice : choices)
      for (size_t next = 0; next < count; ++next)
        longer.emplace_back(choice).push_back(next);
    sortStably(longer, [&](const Choice &a, const Choice &b) { return rankOf(a) < rankOf(b); });
    longer.resize(std::min(longer.size(), mostUniform));
    choices = std::move(longer);
  }
  return choices;
}

/// In f16 the product of two small random numbers is subnormal, which is no ordinary value.
static void keepFromZero(Tensor &tensor) {
  constexpr double least = 0.125;
  if (!holdsFloats(tensor) ||
      APFloat::semanticsMinExponent(semanticsOf(tensor.elementType())) < -100)
    return;
  for (auto [position, value] : llvm::enumerate(numbersOf(tensor)))
    if (value != 0 && std::abs(value) < least)
      setFloat(tensor, static_cast<int64_t>(position), value + std::copysign(least, value));
}

namespace {

class Sampler {
public:
  Sampler(const intrinsics::Declaration &declaration, const intrinsics::CallShape &shape,
          const Case &meaning);

  llvm::Error addDrawn();
  llvm::Error addScaled();
  llvm::Error addUniform();

  std::vector<Sample> samples;

private:
  llvm::Error add(std::vector<Tensor> operands, const Setting &setting, bool isSpecial);
  bool hasSpent(int64_t times = 1) const {
    return elements >= times * mostElements || steps >= times * mostSteps;
  }

  const intrinsics::Declaration &declaration;
  const intrinsics::CallShape &shape;
  const Case &meaning;
  SmallVector<RankedTensorType> types;
  std::vector<Setting> settings;
  int64_t elements = 0, steps = 0;
};

} // namespace

Sampler::Sampler(const intrinsics::Declaration &declaration, const intrinsics::CallShape &shape,
                 const Case &meaning)
    : declaration(declaration), shape(shape), meaning(meaning),
      settings(settingsOf(shape.ranges, meaning.options.seed.value_or(0))) {
  for (Type type : shape.types)
    types.push_back(isa<RankedTensorType>(type) ? cast<RankedTensorType>(type)
                                                : RankedTensorType::get({}, type));
}

llvm::Error Sampler::add(std::vector<Tensor> operands, const Setting &setting, bool isSpecial) {
  for (auto [tensor, isParameter, value, demands] :
       llvm::zip(operands, shape.ranges, setting, declaration.operands)) {
    elements += tensor.size();
    if (isParameter)
      tensor.setBits(0, bitsOf(value, tensor.elementType()));
    else if (const std::optional<Interval> &range = demands.range)
      tensor.setBits(
          0, bitsOf(std::clamp(tensor.bits(0).trySExtValue().value_or(0), range->low, range->high),
                    tensor.elementType()));
  }
  InterpreterOptions options = meaning.interpreterOptions();
  int64_t taken = 0;
  options.steps = &taken;
  auto results = interpret(*meaning.module, operands, options);
  steps += taken;
  if (!results) {
    Problem problem = takeProblem(results.takeError());
    return isFinding(Outcome::of(problem).status) ? llvm::Error::success()
                                                  : llvm::make_error<Problem>(problem);
  }
  elements += results->front().size();
  samples.push_back({std::move(operands), std::move(results->front()), isSpecial});
  return llvm::Error::success();
}

/// Wide and sparse values take turns on each setting, and then the other kinds of input sets
/// follow.
llvm::Error Sampler::addDrawn() {
  constexpr size_t least = 4;
  constexpr unsigned kinds = 2 + allProbes.size();
  size_t first = std::max(2 * settings.size(), least);
  size_t count = types.empty() ? 1 : std::max(mostDrawn, first + kinds);
  CaseOptions options;
  for (size_t number = 0; number < count; ++number) {
    if (number >= least && hasSpent(number < first + kinds ? overdraft : 1))
      break;
    options.seed = (static_cast<uint64_t>(meaning.options.seed.value_or(0)) * count) + number;
    auto generator = InputGenerator::create(types, std::vector<std::optional<Tensor>>(types.size()),
                                            options, *meaning.module);
    if (!generator)
      return generator.takeError();
    unsigned kind = number < first ? number % 2 : (number - first) % kinds;
    std::optional<Probe> probe = kind < 2 ? std::nullopt : std::optional(allProbes[kind - 2]);
    auto probed = probe ? generator->generate(*probe, *meaning.module) : std::nullopt;
    bool isSpecial = probed && probe == Probe::Special;
    // Scalars are small in the first round of distributions.
    std::vector<Tensor> operands =
        probed ? std::move(*probed)
               : generator->generate(InputGenerator::distributions + (kind % 2));
    if (!isSpecial)
      llvm::for_each(operands, keepFromZero);
    size_t turn = number < first ? number / 2 : number;
    if (llvm::Error error = add(std::move(operands), settings[turn % settings.size()], isSpecial))
      return error;
  }
  return llvm::Error::success();
}

/// The first samples again, with their floats far larger and smaller. A product of three stays
/// normal, so these are ordinary values still.
llvm::Error Sampler::addScaled() {
  auto first = llvm::find_if_not(samples, std::mem_fn(&Sample::isSpecial));
  if (first == samples.end() || llvm::none_of(first->operands, holdsFloats))
    return llvm::Error::success();
  const std::vector<Tensor> plain = first->operands;
  for (int eighths : {8, -8, 4, -4, 2, -2, 1, -1}) {
    std::vector<Tensor> operands = plain;
    for (Tensor &tensor : llvm::make_filter_range(operands, holdsFloats)) {
      int reach = APFloat::semanticsMaxExponent(semanticsOf(tensor.elementType())) * 3 / 10;
      // A narrow type has no room below.
      int exponent = eighths < 0 && reach < 8 ? 0 : reach * eighths / 8;
      for (auto [position, value] : llvm::enumerate(numbersOf(tensor)))
        setFloat(tensor, static_cast<int64_t>(position), std::ldexp(value, exponent));
    }
    if (llvm::Error error = add(std::move(operands), settings.front(), /*isSpecial=*/false))
      return error;
  }
  return llvm::Error::success();
}

/// Each operand is filled with one edge of its type, so that a difference can be told in a line.
llvm::Error Sampler::addUniform() {
  elements = steps = 0;
  std::vector<std::vector<APInt>> edges;
  std::vector<size_t> counts;
  for (auto [type, isParameter] : llvm::zip(types, shape.ranges)) {
    edges.push_back(edgesOf(type.getElementType()));
    counts.push_back(isParameter || type.getElementType().isIndex() ? 1 : edges.back().size());
  }
  for (auto [number, choice] : llvm::enumerate(crossProduct(counts))) {
    if (hasSpent() || types.empty())
      break;
    std::vector<Tensor> operands;
    bool isSpecial = false;
    for (auto [type, values, chosen] : llvm::zip(types, edges, choice)) {
      Tensor &tensor = operands.emplace_back(type);
      for (int64_t position = 0, size = tensor.size(); position < size; ++position)
        tensor.setBits(position, values[chosen]);
      isSpecial |= chosen > 0 && holdsFloats(tensor);
    }
    if (llvm::Error error = add(std::move(operands), settings[number % settings.size()], isSpecial))
      return error;
  }
  return llvm::Error::success();
}

llvm::Expected<std::vector<Sample>> drawSamples(const intrinsics::Declaration &declaration,
                                                const intrinsics::CallShape &shape,
                                                const Case &meaning) {
  Sampler sampler(declaration, shape, meaning);
  // A difference on plain numbers is the easiest to read, so those come first.
  if (llvm::Error error = sampler.addDrawn())
    return error;
  if (llvm::Error error = sampler.addScaled())
    return error;
  if (llvm::Error error = sampler.addUniform())
    return error;
  return std::move(sampler.samples);
}

} // namespace lockstep
