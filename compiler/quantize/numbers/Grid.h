// Evenly spaced numbers that integers stand for.
#pragma once

#include <cstdint>

namespace lockstep::quantize {

/// The integer `q`, from `low` to `high`, stands for `(q - zeroPoint) * scale`.
struct Grid {
  double scale = 1;
  int64_t zeroPoint = 0, low = 0, high = 0;

  /// All integers of `bits`, from `least` to `most` with zero among them.
  static Grid spanning(double least, double most, unsigned bits);
  /// The same around zero, whose integer is 0.
  static Grid symmetric(double magnitude, unsigned bits);

  /// The nearest integer. A NaN goes to the end that its sign names.
  int64_t codeOf(double number) const;
  double numberOf(double code) const { return (code - static_cast<double>(zeroPoint)) * scale; }
  bool holds(double number) const;
  bool fits(unsigned bits) const;

  bool operator==(const Grid &) const = default;
};

} // namespace lockstep::quantize
