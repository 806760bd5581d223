#include "golden/judge/Compare.h"

#include "golden/Elements.h"

namespace lockstep {

static bool sameElement(const Tensor &left, const Tensor &right, int64_t position) {
  if (left.bits(position) == right.bits(position))
    return true;
  return holdsFloats(left) && std::isnan(floatAt(left, position)) &&
         std::isnan(floatAt(right, position));
}

/// Describes the first of `count` elements that differ.
static Outcome differAt(Status status, size_t output, const Tensor &expected, const Tensor &actual,
                        int64_t position, int64_t count) {
  Difference difference{.output = output,
                        .element = indicesOf(expected, position),
                        .expected = elementText(expected, position),
                        .actual = elementText(actual, position),
                        .count = count};
  std::string reason = llvm::formatv(
      "output {0}, element [{1:$[, ]}]: expected {2}, found {3} ({4} of {5} elements)", output,
      llvm::iterator_range(difference.element), difference.expected, difference.actual, count,
      expected.size());
  return {.status = status, .exact = false, .reason = reason, .difference = difference};
}

Outcome compareExactly(size_t output, const Tensor &expected, const Tensor &actual) {
  if (expected.type() != actual.type())
    return {.status = Status::Disagree,
            .exact = false,
            .reason = llvm::formatv("output {0}: expected a {1}, found a {2}", output,
                                    expected.type(), actual.type())};
  if (expected.bytes() == actual.bytes())
    return {};
  int64_t first = 0;
  int64_t count = 0;
  for (int64_t position = 0, size = expected.size(); position < size; ++position)
    if (!sameElement(expected, actual, position) && count++ == 0)
      first = position;
  return count == 0 ? Outcome()
                    : differAt(Status::Disagree, output, expected, actual, first, count);
}

/// The mean magnitude of the finite values.
static double typicalMagnitude(llvm::ArrayRef<double> values) {
  double sum = 0;
  double count = 0;
  for (double value : values) {
    if (std::isfinite(value)) {
      sum += std::abs(value);
      ++count;
    }
  }
  return sum / std::max(count, 1.0);
}

static Status judgeElement(double actual, double source, double truth, double error,
                           double typical) {
  double distance = std::abs(actual - truth);
  // However loose the bound, a result that is as near the truth as the source's is as good.
  if (actual == truth || (std::isfinite(distance) && distance <= std::abs(source - truth)))
    return Status::Agree;
  if (!std::isfinite(truth) || !std::isfinite(error))
    return Status::Inconclusive;
  if (std::isnan(distance) || distance > error)
    return Status::Disagree;
  // One element may cancel to nearly nothing, so the whole output sets the scale too.
  return 2 * error >= std::max(std::abs(truth), typical) ? Status::Inconclusive : Status::Agree;
}

Outcome compareWithinBound(size_t output, const Tensor &expected, const Tensor &actual,
                           const Tensor &doubted, const Tensor &source, const OutputBound &bound) {
  double typical = typicalMagnitude(bound.value);
  Status worst = Status::Agree;
  bool exact = true;
  int64_t first = 0;
  int64_t count = 0;
  for (int64_t position = 0, size = actual.size(); position < size; ++position) {
    if (sameElement(expected, actual, position))
      continue;
    exact = false;
    Status status = judgeElement(floatAt(doubted, position), floatAt(source, position),
                                 bound.value[position], bound.error[position], typical);
    if (status > worst)
      std::tie(worst, first, count) = std::tuple(status, position, 0);
    count += status == worst ? 1 : 0;
  }
  if (worst == Status::Agree)
    return {.exact = exact};

  Outcome outcome = differAt(worst, output, expected, actual, first, count);
  double error = bound.error[first];
  if (outcome.difference && std::isfinite(error))
    outcome.difference->bound = error;
  if (worst == Status::Disagree)
    outcome.reason += llvm::formatv("; rounding explains at most {0:e2}", error);
  else
    outcome.reason += llvm::formatv("; rounding could explain that, but its bound ({0:e2}) is as "
                                    "large as the result, so it could hide a fault too",
                                    error);
  return outcome;
}

} // namespace lockstep
