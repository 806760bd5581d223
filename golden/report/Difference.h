// Where two tensors differ.
#pragma once

#include "semantics/ir/Tensor.h"

#include <optional>

namespace lockstep {

struct Difference {
  size_t output = 0;
  std::vector<int64_t> element;     ///< The first that differs.
  std::string expected, actual;     ///< There, as `elementText` gives them.
  int64_t count = 0;                ///< The elements that differ as that one does.
  int64_t total = 0;                ///< All elements.
  std::optional<double> bound;      ///< What rounding could explain there.
  std::vector<std::string> picture; ///< Lines that show where the tensor differs.

  /// The last axis runs across, and all the others down. A cell stands for `down` by `across`.
  struct Heat {
    std::vector<int64_t> shape;
    int64_t columns = 1, across = 1, down = 1;
    std::vector<double> errors; ///< The worst of each cell. Infinite where it has no size.
  };
  Heat heat;

  /// `marks` has a flag for each element, and at least one is set. `shown` is the element to
  /// quote; by default the first that is marked.
  static Difference of(const Tensor &expected, const Tensor &actual, const std::vector<bool> &marks,
                       std::optional<int64_t> shown = {});

  /// Such as `element [1, 1]: expected 2, found 1 (3 of 9 elements)`.
  std::string text() const;
};

} // namespace lockstep
