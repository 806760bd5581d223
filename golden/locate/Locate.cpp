#include "golden/locate/Locate.h"

#include "golden/Elements.h"
#include "golden/locate/Trace.h"
#include "golden/rounding/Precision.h"
#include "golden/rounding/Widen.h"
#include "golden/rounding/Yardstick.h"
#include "semantics/ir/Layers.h"

using namespace mlir;

namespace lockstep {

namespace {

/// A value of the later form, and the one of the earlier form that it stands for.
struct Pair {
  const Observation *before, *after;
  double error = 0; ///< The largest of `relativeErrors`.
};

} // namespace

/// Each as a share of the element, or of the typical element if that is more. At most 1.
static std::vector<double> relativeErrors(const Tensor &expected, const Tensor &actual) {
  std::vector<double> errors = numbersOf(expected);
  double typical = typicalMagnitude(errors);
  for (auto [position, error, found] : llvm::enumerate(errors, numbersOf(actual))) {
    if (!holdsFloats(expected)) {
      error = expected.bits(position) == actual.bits(position) ? 0 : 1;
      continue;
    }
    double distance = distanceBetween(error, found);
    double scale = std::max(std::abs(error), typical);
    error = distance == 0 ? 0 : (distance < scale ? distance / scale : 1);
  }
  return errors;
}

static bool areComparable(const Tensor &a, const Tensor &b) {
  return a.type() == b.type() || (a.shape() == b.shape() && holdsFloats(a) && holdsFloats(b));
}

static bool sharePlace(const Observation &a, const Observation &b) {
  return llvm::any_of(b.places,
                      [&](Location place) { return llvm::is_contained(a.places, place); });
}

/// Passes keep locations, so values are paired by them. Two files share none, and there the values
/// of one op and type are paired in order, if both have as many.
static SmallVector<const Observation *> counterpartsOf(const Observation &value,
                                                       ArrayRef<Observation> before,
                                                       ArrayRef<Observation> after) {
  auto select = [](ArrayRef<Observation> all, auto holds) {
    return llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(all, holds)));
  };
  // Of as many values on both sides, the one in the same position.
  auto inOrder = [&](auto holds) -> const Observation * {
    auto found = select(before, holds);
    auto siblings = select(after, holds);
    return siblings.size() == found.size() ? found[llvm::find(siblings, &value) - siblings.begin()]
                                           : nullptr;
  };
  auto isNear = [&](const Observation &other) {
    return areComparable(other.value, value.value) && sharePlace(other, value);
  };
  auto isAlike = [&](const Observation &other) {
    return other.op == value.op && areComparable(other.value, value.value);
  };
  auto near = select(before, isNear);
  const Observation *match =
      near.empty()
          ? inOrder(isAlike)
          : inOrder([&](const Observation &other) { return isNear(other) && isAlike(other); });
  if (match)
    return {match};
  // An op that became several has its value in the last of them.
  if (!near.empty() && select(after, isNear).back() != &value)
    near.clear();
  return near;
}

static std::vector<Pair> pairUp(ArrayRef<Observation> before, ArrayRef<Observation> after) {
  std::vector<Pair> pairs;
  for (const Observation &value : after) {
    // Passes merge and reorder constants, so one that the earlier form has anywhere is not wrong.
    auto isSame = [&](const Observation &other) {
      return other.value.type() == value.value.type() && other.value.bytes() == value.value.bytes();
    };
    if (value.value.size() == 0 ||
        (value.op.hasTrait<OpTrait::ConstantLike>() && llvm::any_of(before, isSame)))
      continue;
    Pair nearest{nullptr, &value, HUGE_VAL};
    for (const Observation *other : counterpartsOf(value, before, after))
      if (double error = *llvm::max_element(relativeErrors(other->value, value.value));
          error <= nearest.error)
        nearest = {other, &value, error};
    if (nearest.before)
      pairs.push_back(nearest);
  }
  return pairs;
}

/// Where rounding may differ, a fault is the first error nearer to the worst than to one rounding.
static double thresholdFor(ArrayRef<Pair> pairs, FloatType coarsest) {
  double worst = 0;
  for (const Pair &pair : pairs)
    worst = std::max(worst, pair.error);
  return coarsest ? std::min(std::sqrt(worst * Precision::of(coarsest).unit), worst / 2) : 0;
}

void locateDifference(const Form &before, const Form &after, ArrayRef<Tensor> inputs,
                      const InterpreterOptions &options, Outcome &outcome) {
  std::vector<Observation> earlier = trace(before, inputs, options);
  std::vector<Observation> later = trace(after, inputs, options);
  std::vector<Pair> pairs = pairUp(earlier, later);
  bool mayRound = outcome.difference && outcome.difference->bound;
  double threshold = thresholdFor(pairs, mayRound ? coarsestFloatType(before.module) : nullptr);
  auto name = [&](const Observation &value) {
    outcome.op = value.op.getStringRef();
    outcome.location = describeLocation(value.location);
    outcome.layer = layerOf(value.location);
  };
  auto first = llvm::find_if(pairs, [&](const Pair &pair) { return pair.error > threshold; });
  if (first != pairs.end()) {
    name(*first->after);
    // Layers share their constants, so the one at fault is the first that computes wrongly.
    auto user = std::find_if(first, pairs.end(), [&](const Pair &pair) {
      return pair.error > threshold && !pair.after->op.hasTrait<OpTrait::ConstantLike>();
    });
    if (user != pairs.end())
      outcome.layer = layerOf(user->after->location);
    std::vector<bool> marks;
    for (double error : relativeErrors(first->before->value, first->after->value))
      marks.push_back(error > (mayRound ? threshold / 16 : 0));
    outcome.opDifference = Difference::of(first->before->value, first->after->value, marks);
    return;
  }

  auto outputs = llvm::expectedToOptional(after.run(after.module, inputs, options));
  if (!outputs || !outcome.difference || outcome.difference->output >= outputs->size())
    return;
  const Tensor &wrong = (*outputs)[outcome.difference->output];
  auto maker = llvm::find_if(
      later, [&](const Observation &value) { return value.value.bytes() == wrong.bytes(); });
  if (maker != later.end())
    name(*maker);
}

std::string locateRounding(const Form &program, ArrayRef<Tensor> inputs,
                           const InterpreterOptions &options) {
  OwningOpRef<ModuleOp> wide = widen(program.module);
  if (!wide)
    return {};
  std::vector<Observation> exact = trace({*wide, program.run}, widen(inputs), options);
  std::vector<Observation> rounded = trace(program, inputs, options);
  std::vector<Pair> pairs = pairUp(exact, rounded);
  double threshold = thresholdFor(pairs, coarsestFloatType(program.module));
  for (const Pair &pair : pairs)
    if (pair.error > threshold)
      return llvm::formatv("'{0}', {1}", pair.after->op, describeLocation(pair.after->location));
  return {};
}

} // namespace lockstep
