// Which values of a float program get 8 bits, and the range that each has to cover.
#pragma once

#include "compiler/quantize/Scheme.h"
#include "compiler/quantize/numbers/Grid.h"

#include <cmath>

namespace lockstep::quantize {

/// What contractions take.
inline constexpr unsigned narrowBits = 8;
/// What other ops take: the most that the narrow side of a DSP block multiplies.
inline constexpr unsigned wideBits = 18;
/// Wide values can be this many times what calibration saw.
inline constexpr double headroom = 4;
/// At and below this a number is surely a mask, as the least f32 and minus infinity are.
inline constexpr double plainMaskLimit = -1e30;

/// What calibration saw of a value, masks left out.
struct Range {
  double least = INFINITY, most = -INFINITY;
  std::optional<std::pair<double, double>> clipped; ///< Without its outliers.
  bool isWhole = true;
  bool sawMask = false;
  bool sawNonFinite = false;

  double magnitude() const { return least > most ? 0 : std::max(-least, most); }
};

/// A mask is a hugely negative number, which is meant to vanish in an `exp` or lose a maximum.
/// No grid could span it, so it is replaced by one that is only far below its neighbours.
class Plan {
public:
  Plan(mlir::func::FuncOp function, const Scheme &scheme);

  /// The float values that calibration has to watch.
  llvm::ArrayRef<mlir::Value> watched() const { return values; }
  /// Takes their ranges, in that order.
  void calibrate(llvm::ArrayRef<Range> seen);

  bool isNarrow(mlir::Value value) const { return narrow.contains(value); }
  /// At and below this, a number in `value` is a mask.
  double maskLimit(mlir::Value value) const;
  /// Whether the grid of `value` has to hold `mask`.
  bool isMasked(mlir::Value value) const;
  double mask() const { return -maskDepth; }

  /// With room for masks. Never empty.
  Range rangeOf(mlir::Value value) const;
  Grid narrowGrid(mlir::Value value) const;
  Grid wideGrid(mlir::Value value, unsigned bits = wideBits) const;

private:
  llvm::SmallVector<mlir::Value> values;
  llvm::DenseSet<mlir::Value> narrow, reachesExp, followsMask;
  llvm::DenseMap<mlir::Value, Range> ranges;
  double maskDepth = 0;
};

} // namespace lockstep::quantize
