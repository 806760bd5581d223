#include "compiler/math/Functions.h"

#include <cmath>

namespace lockstep::numerics {

using Words = std::vector<Integer>;

/// `count` words of the bits of 1 / (2 pi), from `position` bits after a start of 64 zeros.
/// Positions go up to `last`. It is a barrel shifter, so there is no table to load from.
static Words turnBitsAt(Integer position, int last, size_t count) {
  size_t farthest = last / 32;
  Words words;
  for (size_t word = 0; word <= farthest + count; ++word)
    words.push_back(position.like(word < 2 ? 0 : turnsPerRadian[word - 2]));
  for (size_t step = llvm::bit_floor(farthest); step > 0; step /= 2) {
    Flag shifts = position.hasAny(32 * static_cast<int64_t>(step));
    for (size_t word = 0; word < step + count && word + step < words.size(); ++word)
      words[word] = select(shifts, words[word + step], words[word]);
  }
  Integer left = position & 31;
  Words aligned;
  for (size_t word = 0; word < count; ++word)
    aligned.push_back((words[word] << left) |
                      words[word + 1].shiftInZeros(1).shiftInZeros(left.like(31) - left));
  return aligned;
}

/// The fractional part of `a / (2 pi)` in 32-bit words, the most significant first. The bits of
/// the constant that would only add whole turns are skipped (Payne and Hanek's method). Enough
/// words are kept for the float that is nearest to a multiple of pi / 2.
static Words turnsOf(Real a) {
  int shift = a.precision() - 1;
  size_t count = a.bits() == 32 ? 3 : 6;
  Integer bits = a.asBits();
  int offset = 64 - a.exponentBias() - shift;
  Words factor = turnBitsAt(bits.shiftInZeros(shift).resize(32) + offset,
                            (2 * a.exponentBias()) + offset, count);
  int64_t leadingOne = int64_t{1} << shift;
  Integer significand = ((bits & (leadingOne - 1)) | leadingOne).resize(64);

  Words turns(count, factor.front().like(0));
  for (size_t limb = 0; limb < a.bits() / 32; ++limb) {
    Integer digit = significand.shiftInZeros(32 * static_cast<int64_t>(limb)) & 0xffffffff;
    Integer carry = digit.like(0);
    for (size_t word = count - limb; word-- > 0;) {
      Integer sum = digit * factor[word + limb].resize(64) + turns[word].resize(64) + carry;
      turns[word] = sum.resize(32);
      carry = sum.shiftInZeros(32);
    }
  }
  return turns;
}

namespace {

/// An angle as a number of right angles, and the sine and cosine of what is left.
struct Angle {
  Integer quadrant;
  Real sine, cosine;
};

} // namespace

static Angle reduce(Real a) {
  Words turns = turnsOf(a);
  Integer quadrant = (turns.front() + (1 << 29)).shiftInZeros(30);
  turns.front() = turns.front() - (quadrant << 30);

  // Half words convert exactly, and their sum is exact for as long as it cancels.
  Pair rightAngles{a.like(0), a.like(0)};
  double unit = 4;
  for (auto [position, word] : llvm::enumerate(turns))
    for (Integer half : {position == 0 ? word >> 16 : word.shiftInZeros(16), word & 0xffff}) {
      unit /= 65536;
      Pair sum = orderedSum(rightAngles.high, half.toReal(a) * unit);
      rightAngles = {sum.high, rightAngles.low + sum.low};
    }
  Pair reduced = rightAngles * Pair::of(halfPi, a);

  Flag large = a > halfPi.high / 2;
  Real r = select(a.equals(INFINITY), NAN, select(large, reduced.high, a));
  Real low = select(large, reduced.low, 0.0);
  Real z = r * r;
  return {select(large, quadrant, 0), r + (r * z * evaluate(sinTail, z) + low),
          r.like(1) - (z * 0.5 - (z * z * evaluate(cosTail, z) - r * low))};
}

static Real sineOf(const Angle &angle, Integer quadrant) {
  Real value = select(quadrant.hasAny(1), angle.cosine, angle.sine);
  return select(quadrant.hasAny(2), -value, value);
}

Real sin(Real x) {
  Angle angle = reduce(abs(x));
  return timesSignOf(sineOf(angle, angle.quadrant), x);
}

Real cos(Real x) {
  Angle angle = reduce(abs(x));
  return sineOf(angle, angle.quadrant + 1);
}

Real tan(Real x) {
  Angle angle = reduce(abs(x));
  return timesSignOf(sineOf(angle, angle.quadrant) / sineOf(angle, angle.quadrant + 1), x);
}

Real atan2(Real y, Real x) {
  Real across = abs(x);
  Real up = abs(y);
  Flag steep = up > across;
  // The quotient of two zeros or two infinities would be a NaN.
  Real t = select(up.equals(across), select(up.equals(0.0), up, 1.0),
                  select(steep, across, up) / select(steep, up, across));
  Real z = t * t;
  Real angle = t + t * z * evaluate(atanTail, z);
  Flag behind = x.hasSign();
  Real rightAngles = select(steep, 1.0, select(behind, x.like(2), 0.0));
  Pair right = Pair::of(halfPi, x);
  return timesSignOf(rightAngles * right.high +
                         (rightAngles * right.low + select(steep ^ behind, -angle, angle)),
                     y);
}

Real atan(Real x) { return atan2(x, x.like(1)); }

/// The square root of `1 - x^2`.
static Real otherLeg(Real x) {
  Pair square = product(x, x);
  return sqrt(x.like(1) - square.high - square.low);
}

Real asin(Real x) { return atan2(x, otherLeg(x)); }
Real acos(Real x) { return atan2(otherLeg(x), x); }

} // namespace lockstep::numerics
