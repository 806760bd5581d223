// Seeded operands that crowd where floating hardware goes wrong.
#pragma once

#include "cell.h"

class OperandSource {
public:
  explicit OperandSource(uint64_t seed) : state(seed) {}

  /// SplitMix64.
  uint64_t next() {
    uint64_t mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  /// The operands of a cell's `number`th trial. In every other one, a first operand of up to 16
  /// bits counts through all its values.
  Operands draw(const Cell &cell, uint64_t number) {
    const Format &format = cell.format;
    uint64_t a = first(cell);
    if (cell.operandBits() <= 16 && number % 2 == 0)
      a = (number / 2 * 40503) & ones(cell.operandBits()); // An odd stride, for short runs' sake.
    if (cell.op > Op::Extremum || cell.op == Op::Sqrt || cell.op == Op::Classify)
      return {a, 0, 0};
    uint64_t b = second(cell, a);
    if (cell.op != Op::Fma)
      return {a, b, 0};
    return {a, b, companion(format, format.encode(format.decode(a) * format.decode(b)))};
  }

private:
  int below(int limit) { return static_cast<int>(((next() >> 32) * limit) >> 32); }
  int around(int middle, int reach) { return middle - reach + below(2 * reach + 1); }

  /// Runs of ones and short numbers make ties, and carries that go far.
  uint64_t pattern(int bits) {
    switch (below(6)) {
    case 0:
      return ones(below(bits + 1)) ^ ones(below(bits + 1));
    case 1:
      return ones(bits) ^ ones(below(bits + 1)) ^ ones(below(bits + 1));
    case 2:
      return ((next() << below(bits)) + around(0, 1)) & ones(bits);
    case 3:
      return next() & ones(below(bits + 1));
    default:
      return next() & ones(bits);
    }
  }

  uint64_t withExponent(const Format &format, int exponent) {
    uint64_t field = std::clamp(exponent, 0, format.topExponent());
    return (next() & format.signBit()) | field << format.fractionBits |
           pattern(format.fractionBits);
  }

  /// An exponent at which results underflow or overflow.
  int edge(const Format &format) {
    return below(3) == 0 ? around(format.topExponent() - 1, 1) : 2 - below(format.fractionBits + 6);
  }

  uint64_t any(const Format &format) {
    switch (below(8)) {
    case 0: // Zeros, infinities and their neighbours.
      return (next() & format.signBit()) |
             (below(2) == 0 ? std::max(0, around(0, 1)) : format.infinity() + around(0, 1));
    case 1:
    case 2:
      return withExponent(format, edge(format));
    case 3:
      return withExponent(format, around(format.bias(), 3));
    default:
      return withExponent(format, below(format.topExponent()));
    }
  }

  /// A value that cancels `other`, or overlaps it in part.
  uint64_t companion(const Format &format, uint64_t other) {
    switch (below(4)) {
    case 0:
      return ((other + around(0, 2)) ^ (next() & format.signBit())) & ones(format.bits());
    case 1:
      return withExponent(format, around(format.exponentOf(other), 2));
    case 2:
      return withExponent(format, around(format.exponentOf(other), 2 * format.fractionBits + 6));
    default:
      return any(format);
    }
  }

  uint64_t first(const Cell &cell) {
    const Format &format = cell.format;
    const Format &to = cell.resultFormat;
    if (cell.op == Op::FromInteger)
      return pattern(cell.integerBits);
    if (below(4) == 0)
      return any(format);
    if (cell.op == Op::Whole || cell.op == Op::ToInteger) {
      int reach = cell.op == Op::Whole ? format.fractionBits : cell.integerBits;
      return withExponent(format, format.bias() - 2 + below(reach + 4));
    }
    if (cell.op == Op::Resize)
      return withExponent(format, (below(2) == 0 ? edge(to) : below(to.topExponent())) - to.bias() +
                                      format.bias());
    return any(format);
  }

  uint64_t second(const Cell &cell, uint64_t a) {
    const Format &format = cell.format;
    bool multiplies = cell.op == Op::Multiply || cell.op == Op::Fma;
    if (!multiplies && cell.op != Op::Divide)
      return companion(format, a);
    if (below(2) == 0)
      return any(format);
    // The result lands on, or next to, a value with a telling pattern.
    double aim = format.decode(withExponent(format, below(2) == 0 ? edge(format) : format.bias()));
    double given = format.decode(a);
    return (format.encode(multiplies ? aim / given : given / aim) + around(0, 1)) &
           ones(format.bits());
  }

  uint64_t state;
};
