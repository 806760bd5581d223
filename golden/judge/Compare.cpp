#include "golden/judge/Compare.h"

#include "golden/Elements.h"

namespace lockstep {

std::vector<bool> markDifferences(const Tensor &expected, const Tensor &actual) {
  std::vector<bool> marks(expected.size());
  size_t width = elementBytes(expected.elementType());
  for (size_t position = 0; position < marks.size(); ++position)
    marks[position] = expected.bytes().slice(position * width, width) !=
                      actual.bytes().slice(position * width, width);
  if (!holdsFloats(expected))
    return marks;
  for (auto [position, left, right] : llvm::enumerate(numbersOf(expected), numbersOf(actual)))
    if (std::isnan(left) && std::isnan(right))
      marks[position] = false;
  return marks;
}

Outcome outcomeOf(Status status, size_t output, Difference difference) {
  difference.output = output;
  return {.status = status,
          .exact = false,
          .reason = llvm::formatv("output {0}, {1}", output, difference.text()),
          .difference = difference};
}

Outcome compareExactly(size_t output, const Tensor &expected, const Tensor &actual) {
  if (expected.type() != actual.type())
    return {.status = Status::Disagree,
            .exact = false,
            .reason = llvm::formatv("output {0}: expected a {1}, found a {2}", output,
                                    expected.type(), actual.type())};
  if (expected.bytes() == actual.bytes())
    return {};
  std::vector<bool> marks = markDifferences(expected, actual);
  if (!llvm::is_contained(marks, true))
    return {};
  return outcomeOf(Status::Disagree, output, Difference::of(expected, actual, marks));
}

} // namespace lockstep
