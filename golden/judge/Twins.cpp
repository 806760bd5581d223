#include "golden/judge/Twins.h"

#include "golden/Elements.h"
#include "golden/judge/Compare.h"
#include "golden/rounding/Changes.h"
#include "golden/rounding/Widen.h"

using namespace mlir;

namespace lockstep {

/// f64 has digits to spare, so its noise can be overstated by this much.
static constexpr double wideGain = 1024;
/// As a share of the result, a difference below this may come from arithmetic that was written for
/// f32's digits.
static constexpr double belowSingle = 0x1p-24;
/// Above this share f64 is lost too, and agreeing in it says nothing.
static constexpr double lost = 0x1p-12;

Twins::Twins(Form source, ArrayRef<Tensor> inputs, OptionsSource options)
    : source(std::move(source)), inputs(inputs), options(std::move(options)) {
  sourceResults = resultsOf(this->source);
}

std::optional<std::vector<Tensor>> Twins::resultsOf(const Form &form) {
  OperationFingerPrint print(form.module);
  for (const auto &[known, results] : recent)
    if (known == print)
      return results;
  if (recent.size() > 2)
    recent.pop_front();
  return recent.emplace_back(print, runInF64(form, inputs, options())).second;
}

/// How far the output moves when the constants that `form` has and `other` lacks are rounded anew.
std::optional<std::vector<double>> Twins::reachOfConstants(size_t output, const Form &form,
                                                           const Form &other,
                                                           ArrayRef<double> distances) {
  auto constants = constantsMissingFrom(other.module, form.module);
  if (constants && constants->empty())
    return std::vector<double>(distances.size());
  std::optional<std::vector<Tensor>> results = constants ? resultsOf(form) : std::nullopt;
  if (!results)
    return std::nullopt;
  OwningOpRef<ModuleOp> widened = widen(form.module);
  Yardstick yardstick({*widened, form.run}, widen(inputs), *results, *results,
                      {.constants = *constants});
  return llvm::expectedToOptional(yardstick.bound(output, distances, options()));
}

Outcome Twins::compare(size_t output, const Form &before, const Form &after) {
  Outcome unknown{.status = Status::Inconclusive};
  std::optional<std::vector<Tensor>> earlier = sourceResults ? resultsOf(before) : std::nullopt;
  std::optional<std::vector<Tensor>> later = earlier ? resultsOf(after) : std::nullopt;
  if (!later)
    return unknown;
  const Tensor &left = (*earlier)[output];
  const Tensor &right = (*later)[output];
  if (left.type() != (*sourceResults)[output].type() || left.type() != right.type())
    return unknown;

  std::vector<double> distances = numbersOf(left);
  std::vector<double> scales = scalesOf(distances);
  bool isInteger = !holdsFloats(left);
  for (auto [distance, other, differs, scale] :
       llvm::zip(distances, numbersOf(right), markDifferences(left, right), scales)) {
    distance = std::max(distanceBetween(distance, other), isInteger && differs ? 1.0 : 0.0);
    // Sums of integers have no noise, though another way to them, such as Winograd's, may.
    if (!isInteger && distance <= wideGain * 0x1p-53 * (scale > 0 ? scale : 1))
      distance = 0;
  }
  if (!noise) {
    wide = widen(source.module);
    noise.emplace(Form{*wide, source.run}, widen(inputs), *sourceResults, *sourceResults,
                  Noise{.gain = wideGain});
  }
  auto bound = llvm::expectedToOptional(noise->bound(output, distances, options()));
  if (!bound)
    return unknown;

  bool same = true;
  for (auto [distance, most, scale] : llvm::zip(distances, *bound, scales)) {
    same &= distance <= most && (isInteger || distance <= lost * scale);
    if (distance <= most || (!isInteger && distance <= belowSingle * scale))
      distance = 0;
  }
  if (same)
    return reliesOnBits(source.module, before.module) ? unknown : Outcome();
  if (mayApproximate(before.module, after.module))
    return unknown;
  auto gained = reachOfConstants(output, after, before, distances);
  auto dropped = gained ? reachOfConstants(output, before, after, distances) : std::nullopt;
  if (!dropped)
    return unknown;
  std::vector<bool> marks;
  for (auto [distance, one, other] : llvm::zip(distances, *gained, *dropped))
    marks.push_back(distance > std::max(one, other));
  if (!llvm::is_contained(marks, true))
    return unknown;
  Outcome outcome = outcomeOf(Status::Disagree, output, Difference::of(left, right, marks));
  outcome.reason += " when both forms are run in f64, so it is not rounding";
  return outcome;
}

} // namespace lockstep
