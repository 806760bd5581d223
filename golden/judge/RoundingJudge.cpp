#include "golden/judge/RoundingJudge.h"

#include "golden/Elements.h"
#include "golden/judge/Compare.h"
#include "golden/locate/Locate.h"
#include "golden/rounding/Changes.h"
#include "golden/rounding/Precision.h"

using namespace mlir;

namespace lockstep {

/// A difference above this share of an element's scale is never passed on a bound alone.
static constexpr double large = 0x1p-4;

/// One output that differs, element by element.
struct RoundingJudge::Comparison {
  size_t output;
  const Tensor &accepted, &actual;
  std::vector<bool> differs;
  std::vector<double> gap;      ///< Between the two tensors.
  std::vector<double> distance; ///< Of the doubted one from the truth; 0 if the other is no nearer.
  std::vector<double> scale;    ///< The truth's magnitude, or the output's mean if that is more.
  std::vector<double> bound;

  std::vector<bool> mark(llvm::function_ref<bool(size_t)> holds) const {
    std::vector<bool> marks(differs.size());
    for (size_t at = 0; at < marks.size(); ++at)
      marks[at] = differs[at] && holds(at);
    return marks;
  }
  bool any(llvm::function_ref<bool(size_t)> holds) const {
    return llvm::is_contained(mark(holds), true);
  }
  bool isOutside(size_t at) const { return distance[at] > bound[at]; }
  bool isLarge(size_t at) const { return distance[at] > 0 && gap[at] > large * scale[at]; }

  /// Quotes the first marked element of a fault, and otherwise the worst.
  Outcome describe(Status status, const std::vector<bool> &marks) const {
    size_t shown = llvm::find(marks, true) - marks.begin();
    for (size_t at = shown; status != Status::Disagree && at < marks.size(); ++at)
      shown = marks[at] && gap[at] > gap[shown] ? at : shown;
    Difference difference = Difference::of(accepted, actual, marks, shown);
    if (std::isfinite(bound[shown]))
      difference.bound = bound[shown];
    return outcomeOf(status, output, difference);
  }
};

RoundingJudge::RoundingJudge(const Form &program, ArrayRef<Tensor> inputs, ArrayRef<Tensor> outputs,
                             const OptionsSource &options)
    : program(program), inputs(inputs), outputs(outputs), options(options),
      twins(program, inputs, options), truth(twins.truth().value_or(this->outputs)) {}

Yardstick &RoundingJudge::yardstickFor(const Leeway &leeway) {
  Noise noise{.flushes = leeway.flushes};
  noise.functionUlps = std::max(noise.functionUlps, leeway.ulps);
  return yardsticks
      .try_emplace({noise.functionUlps, noise.flushes}, program, inputs, outputs, truth, noise)
      .first->second;
}

/// Whether the later form is a noisier way to the same result, as Winograd's convolution is.
bool RoundingJudge::isOwnRounding(const Comparison &comparison, const Leeway &leeway) {
  constexpr double mostGrowth = 64;
  auto constants = constantsMissingFrom(leeway.before->module, leeway.after->module);
  bool isNewMethod = !constants || !constants->empty() ||
                     mayApproximate(leeway.before->module, leeway.after->module);
  if (!isNewMethod || !holdsFloats(comparison.actual))
    return false;
  double unit = Precision::of(comparison.actual.type()).unit;
  if (!leeway.spreads && comparison.any([&](size_t at) {
        return comparison.distance[at] >
               mostGrowth * std::max(comparison.bound[at], 16 * unit * comparison.scale[at]);
      }))
    return false;
  // Measured around the form's own results, so that a fault in it is not counted as its noise.
  auto results =
      llvm::expectedToOptional(leeway.after->run(leeway.after->module, inputs, options()));
  if (!results)
    return false;
  Yardstick own(*leeway.after, inputs, *results, *results, {});
  auto bound =
      llvm::expectedToOptional(own.bound(comparison.output, comparison.distance, options()));
  return bound && !comparison.any([&](size_t at) {
    return comparison.distance[at] > std::max((*bound)[at], comparison.bound[at]);
  });
}

Outcome RoundingJudge::judgeOutside(const Comparison &comparison, const Leeway &leeway) {
  std::vector<bool> outside = comparison.mark([&](size_t at) { return comparison.isOutside(at); });
  bool isLarge = comparison.any([&](size_t at) { return outside[at] && comparison.isLarge(at); });
  // No change of order excuses a NaN or an infinity that no perturbed run had.
  std::vector<bool> lost =
      comparison.mark([&](size_t at) { return outside[at] && std::isinf(comparison.gap[at]); });
  if (llvm::is_contained(lost, true)) {
    outside = lost;
  } else if (leeway.before && leeway.after &&
             !narrows(leeway.before->module, leeway.after->module)) {
    StringRef excuse;
    Status wide = twins.compare(comparison.output, *leeway.before, *leeway.after).status;
    if (wide == Status::Agree)
      excuse = "the forms agree in f64";
    else if (wide == Status::Inconclusive && (!isLarge || leeway.spreads) &&
             isOwnRounding(comparison, leeway))
      excuse = "the new form's own ops explain it";
    if (!excuse.empty()) {
      Outcome outcome =
          comparison.describe(isLarge ? Status::Inconclusive : Status::Agree, outside);
      outcome.reason += "; that is more rounding than the source has, but " + excuse.str();
      return outcome;
    }
  }
  Outcome outcome = comparison.describe(Status::Disagree, outside);
  if (double bound = outcome.difference->bound.value_or(0); bound > 0)
    outcome.reason += llvm::formatv("; rounding explains at most {0:e2}", bound);
  else
    outcome.reason += "; rounding does not reach it";
  return outcome;
}

Outcome RoundingJudge::judgeInside(const Comparison &comparison, const Leeway &leeway) {
  Outcome agreement{.exact = false};
  // A near tie that tips, as in an argmax, leaves the output as a whole where it was.
  std::vector<bool> marks = comparison.mark([&](size_t at) { return comparison.isLarge(at); });
  double moved = 0;
  double whole = 0;
  for (auto [isLarge, gap, scale] : llvm::zip(marks, comparison.gap, comparison.scale)) {
    moved += isLarge ? gap * gap : 0;
    whole += scale * scale;
  }
  bool isSmall = moved <= large * large * whole;

  // The forms in f64 cannot speak against an approximation, and need not speak for a small one.
  if (leeway.before && leeway.after &&
      !(isSmall && mayApproximate(leeway.before->module, leeway.after->module))) {
    Outcome wide = twins.compare(comparison.output, *leeway.before, *leeway.after);
    if (wide.status == Status::Disagree)
      return wide;
    if (wide.status == Status::Agree && !narrows(leeway.before->module, leeway.after->module))
      return agreement;
  }
  if (isSmall)
    return agreement;
  Outcome outcome = comparison.describe(Status::Inconclusive, marks);
  outcome.isLoose = true;
  outcome.reason += llvm::formatv("; rounding could explain that, but its bound ({0:e2}) is of the "
                                  "size of the result, so it could hide a fault too",
                                  outcome.difference->bound.value_or(HUGE_VAL));
  return outcome;
}

Outcome RoundingJudge::judge(size_t output, const Tensor &accepted, const Tensor &actual,
                             const Leeway &leeway) {
  Yardstick &yardstick = yardstickFor(leeway);
  ArrayRef<double> right = yardstick.truth(output);
  if (std::ssize(right) != actual.size())
    return compareExactly(output, accepted, actual);
  Comparison comparison{.output = output,
                        .accepted = accepted,
                        .actual = actual,
                        .differs = markDifferences(accepted, actual),
                        .scale = scalesOf(right)};
  bool isStored = leeway.kind == Leeway::Stored;
  for (auto [doubted, other, value, differs] :
       llvm::zip(numbersOf(isStored ? accepted : actual), numbersOf(isStored ? actual : accepted),
                 right, comparison.differs)) {
    double distance = distanceBetween(doubted, value);
    bool isAsGood =
        doubted == other || (std::isfinite(distance) && distance < distanceBetween(other, value));
    // Two large integers may be one double.
    bool isHidden = differs && doubted == other && !holdsFloats(actual);
    comparison.gap.push_back(distanceBetween(doubted, other));
    comparison.distance.push_back(differs && !isAsGood ? distance : (isHidden ? 1 : 0));
  }

  if (llvm::Error error =
          yardstick.bound(output, comparison.distance, options()).moveInto(comparison.bound)) {
    Outcome outcome = compareExactly(output, accepted, actual);
    outcome.status = Status::Inconclusive;
    outcome.reason +=
        "; the rounding noise cannot be measured: " + llvm::toString(std::move(error));
    return outcome;
  }
  bool isOutside = comparison.any([&](size_t at) { return comparison.isOutside(at); });
  return isOutside ? judgeOutside(comparison, leeway) : judgeInside(comparison, leeway);
}

llvm::Expected<std::vector<Tensor>> RoundingJudge::boundsOf(size_t output, const Leeway &leeway) {
  Yardstick &yardstick = yardstickFor(leeway);
  ArrayRef<double> right = yardstick.truth(output);
  if (std::ssize(right) != outputs[output].size())
    return std::vector<Tensor>();
  // No bound covers these, so it makes all the runs that could help.
  auto bound = yardstick.bound(output, std::vector(right.size(), HUGE_VAL), options());
  if (!bound)
    return bound.takeError();
  RankedTensorType type =
      outputs[output].type().clone(Float64Type::get(program.module.getContext()));
  return std::vector{tensorOf(type, right), tensorOf(type, *bound),
                     tensorOf(type, scalesOf(right))};
}

std::string RoundingJudge::describeConditioning() const {
  FloatType coarsest = coarsestFloatType(program.module);
  for (auto [output, own, right] : llvm::enumerate(outputs, truth)) {
    if (!coarsest || !holdsFloats(own) || own.shape() != right.shape())
      continue;
    std::vector<double> values = numbersOf(right);
    std::vector<double> errors = numbersOf(own);
    for (auto [error, value] : llvm::zip(errors, values))
      error = std::isfinite(value) ? distanceBetween(error, value) : 0;
    double share = typicalMagnitude(errors) / typicalMagnitude(values);
    auto worst = llvm::max_element(errors);
    if (worst == errors.end() || *worst == 0 ||
        (std::isfinite(*worst) && share <= std::sqrt(Precision::of(coarsest).unit)))
      continue;

    int64_t position = worst - errors.begin();
    std::vector<int64_t> element = indicesOf(own, position);
    std::string text = llvm::formatv("the program itself is ill-conditioned: output {0}, element "
                                     "[{1:$[, ]}] is {2}, and {3} in f64",
                                     output, llvm::iterator_range(element),
                                     elementText(own, position), elementText(right, position));
    if (std::string op = locateRounding(program, inputs, options()); !op.empty())
      text += "; the digits are lost at " + op;
    return text;
  }
  return {};
}

} // namespace lockstep
