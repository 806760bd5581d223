#include "golden/report/Difference.h"

#include "golden/Elements.h"

namespace lockstep {

static constexpr int64_t mostRows = 16;
static constexpr int64_t mostColumns = 64;

/// Such as `all`, `3 to 6`, `1, 5, 6` or `1 to 61 in steps of 4`.
static std::string describeIndices(const std::vector<bool> &marked) {
  constexpr size_t mostListed = 6;
  std::vector<size_t> indices;
  for (size_t index = 0; index < marked.size(); ++index)
    if (marked[index])
      indices.push_back(index);
  if (indices.size() == marked.size())
    return "all";
  size_t step = indices.size() > 2 ? indices[1] - indices[0] : 0;
  bool isRegular = step > 0 && llvm::all_of(llvm::seq(indices.size()), [&](size_t at) {
                     return indices[at] == indices[0] + (at * step);
                   });
  std::string range = llvm::formatv("{0} to {1}", indices.front(), indices.back());
  if (isRegular)
    return step == 1 ? range : range + " in steps of " + std::to_string(step);
  if (indices.size() > mostListed)
    return llvm::formatv("{0} of {1}", indices.size(), range);
  return llvm::formatv("{0:$[, ]}", llvm::iterator_range(indices));
}

static std::string describeAxes(llvm::ArrayRef<int64_t> shape, const std::vector<bool> &marks) {
  std::vector<std::string> axes;
  int64_t stride = std::ssize(marks);
  for (int64_t extent : shape) {
    stride /= extent;
    std::vector<bool> marked(extent);
    for (int64_t position = 0; position < std::ssize(marks); ++position)
      if (marks[position])
        marked[position / stride % extent] = true;
    axes.push_back(describeIndices(marked));
  }
  return llvm::join(axes, "; ");
}

/// The last axis runs across, and all the others down. A cell may stand for several elements.
static std::vector<std::string> draw(llvm::ArrayRef<int64_t> shape,
                                     const std::vector<bool> &marks) {
  if (marks.size() < 2)
    return {};
  int64_t width = *llvm::find_if(llvm::reverse(shape), [](int64_t extent) { return extent > 1; });
  int64_t height = std::ssize(marks) / width;
  int64_t across = llvm::divideCeilSigned(width, mostColumns);
  int64_t down = llvm::divideCeilSigned(height, mostRows);

  std::string heading = llvm::formatv("indices that differ in {0:$[x]}: [{1}]",
                                      llvm::iterator_range(shape), describeAxes(shape, marks));
  if (across * down > 1)
    heading += llvm::formatv("; a cell is {0}x{1}, # all, + some", down, across);
  std::vector<std::string> lines = {heading};
  for (int64_t top = 0; top < height; top += down) {
    std::string &line = lines.emplace_back();
    for (int64_t left = 0; left < width; left += across) {
      bool any = false;
      bool all = true;
      for (int64_t row = top; row < std::min(top + down, height); ++row) {
        for (int64_t column = left; column < std::min(left + across, width); ++column) {
          any |= marks[(row * width) + column];
          all &= marks[(row * width) + column];
        }
      }
      line += ".+#"[(any ? 1 : 0) + (all ? 1 : 0)];
    }
  }
  return lines;
}

static Difference::Heat heatOf(const Tensor &expected, const Tensor &actual,
                               const std::vector<bool> &marks) {
  constexpr int64_t mostCells = 128;
  int64_t width = 1;
  for (int64_t extent : expected.shape())
    width = extent > 1 ? extent : width;
  int64_t height = expected.size() / width;
  Difference::Heat heat{.shape = expected.shape().vec(),
                        .across = llvm::divideCeilSigned(width, mostCells),
                        .down = llvm::divideCeilSigned(height, mostCells / 2)};
  heat.columns = llvm::divideCeilSigned(width, heat.across);
  heat.errors.resize(heat.columns * llvm::divideCeilSigned(height, heat.down));
  for (auto [position, want, have] : llvm::enumerate(numbersOf(expected), numbersOf(actual))) {
    double error = std::abs(want - have);
    double &cell = heat.errors[(position / width / heat.down * heat.columns) +
                               (position % width / heat.across)];
    if (marks[position])
      cell = std::max(cell, error > 0 ? error : HUGE_VAL);
  }
  return heat;
}

Difference Difference::of(const Tensor &expected, const Tensor &actual,
                          const std::vector<bool> &marks, std::optional<int64_t> shown) {
  int64_t position = shown.value_or(llvm::find(marks, true) - marks.begin());
  return {.element = indicesOf(expected, position),
          .expected = elementText(expected, position),
          .actual = elementText(actual, position),
          .count = llvm::count(marks, true),
          .total = expected.size(),
          .picture = draw(expected.shape(), marks),
          .heat = heatOf(expected, actual, marks)};
}

std::string Difference::text() const {
  return llvm::formatv("element [{0:$[, ]}]: expected {1}, found {2} ({3} of {4} elements)",
                       llvm::iterator_range(element), expected, actual, count, total);
}

} // namespace lockstep
