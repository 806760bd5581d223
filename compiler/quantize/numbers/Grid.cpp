#include "compiler/quantize/numbers/Grid.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>

namespace lockstep::quantize {

Grid Grid::spanning(double least, double most, unsigned bits) {
  least = std::min(least, 0.0);
  most = std::max(most, 0.0);
  if (least == most)
    return symmetric(0, bits);
  Grid grid{.low = llvm::minIntN(bits), .high = llvm::maxIntN(bits)};
  grid.scale = (most - least) / static_cast<double>(grid.high - grid.low);
  grid.zeroPoint = grid.low + std::llround(-least / grid.scale);
  return grid;
}

Grid Grid::symmetric(double magnitude, unsigned bits) {
  int64_t high = llvm::maxIntN(bits);
  return {.scale = (magnitude > 0 ? magnitude : 1) / static_cast<double>(high),
          .low = -high - 1,
          .high = high};
}

int64_t Grid::codeOf(double number) const {
  if (std::isnan(number))
    return std::signbit(number) ? low : high;
  double code = std::nearbyint(number / scale) + static_cast<double>(zeroPoint);
  return static_cast<int64_t>(std::clamp<double>(code, low, high));
}

bool Grid::holds(double number) const {
  // Rounding the zero point may move an end by half a step.
  return numberOf(low - 1) < number && number < numberOf(high + 1);
}

bool Grid::fits(unsigned bits) const { return llvm::isIntN(bits, low) && llvm::isIntN(bits, high); }

} // namespace lockstep::quantize
