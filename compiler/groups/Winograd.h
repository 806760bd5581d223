// Winograd's method for 3x3 convolutions: its matrices, and where it applies.
#pragma once

#include "compiler/groups/Convolution.h"

namespace lockstep::groups {

/// F(2x2, 3x3) on the points 0, 1, -1 and infinity, or F(4x4, 3x3) with 2 and -2 as well.
struct WinogradForm {
  using Matrix = std::vector<std::vector<int>>;

  int64_t tile = 0;
  /// The filter's matrix is this many times too large, which makes every constant a whole number.
  double filterScale = 1;
  Matrix filter, input, output;

  static WinogradForm of(int64_t tile);
  int64_t patch() const { return tile + 2; }
};

/// Whether it is 3x3, with unit strides.
bool hasUnitWindows(const Group &group, const Convolution &convolution);

/// Calls `replace` for each convolution that the method suits, and remarks on those for which that
/// gives true. If the user asked for it `always`, fails on a type that would lose too much.
mlir::LogicalResult
offerWinograd(mlir::ModuleOp module, bool always,
              llvm::function_ref<bool(const Group &, const Convolution &)> replace);

} // namespace lockstep::groups
