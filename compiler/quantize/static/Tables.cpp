#include "compiler/quantize/static/Tables.h"

#include "compiler/quantize/static/Functions.h"

#include <numeric>

using namespace mlir;

namespace lockstep::quantize {

/// A position in a table is an entry's index, then this many bits of the way to the next.
static constexpr int fractionBits = 8;
static constexpr int evenSegments = 512;
/// A position by octaves is a small float: an exponent, then this many bits.
static constexpr int mantissaBits = fractionBits + 4;
static constexpr int octaveArgumentBits = 30;

static Field evaluate(Value value, DenseMap<Value, Field> &known) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (isConstant(value))
    return *uniformOf(value);
  Elementwise map = *Elementwise::match(value.getDefiningOp());
  auto operands = llvm::map_to_vector(
      map.operands, [&](const Operand &operand) { return evaluate(operand.tensor, known); });
  Field result = *llvm::find_if(operands, [](const Field &field) { return !field.isUniform(); });
  ScalarFunction function = functionOf(map.scalar);
  for (auto [position, number] : llvm::enumerate(result.values))
    number = function(llvm::map_to_vector(operands, [&](const Field &field) {
      return field.values[field.isUniform() ? 0 : position];
    }));
  return known[value] = result;
}

/// The codes at the `count` points that `pointAt` gives.
static Field sample(const Chain &chain, const Grid &grid, int count,
                    function_ref<double(double)> pointAt) {
  Field points({count}, std::vector<double>(count));
  std::iota(points.values.begin(), points.values.end(), 0);
  DenseMap<Value, Field> known = {{chain.argument, points.mapped(pointAt)}};
  Field codes = evaluate(chain.result, known);
  // Outside its domain a function keeps the nearest value that it has.
  auto carry = [](auto &&numbers) {
    double last = NAN;
    for (double &number : numbers)
      last = number = std::isnan(number) ? last : number;
  };
  carry(codes.values);
  carry(llvm::reverse(codes.values));
  return codes.mapped([&](double number) { return grid.codeOf(number); });
}

namespace {

/// The argument is rounded to an integer `q`, from 0 to `last`, that stands for `start + q * step`.
struct Spacing {
  bool isByOctaves = false;
  double start = 0, step = 1;

  int64_t last() const {
    return isByOctaves ? (1 << octaveArgumentBits) - 1 : (evenSegments << fractionBits) - 1;
  }
  int segments() const {
    return isByOctaves ? (octaveArgumentBits - mantissaBits + 1) << (mantissaBits - fractionBits)
                       : evenSegments;
  }
  /// `entry` may lie between two.
  double argumentAt(double entry) const {
    double position = std::ldexp(entry, fractionBits);
    int exponent = isByOctaves ? std::max((static_cast<int>(position) >> mantissaBits) - 1, 0) : 0;
    return start + step * std::ldexp(position - (exponent << mantissaBits), exponent);
  }
  Int positionOf(Arithmetic &math, Int q) const {
    if (!isByOctaves)
      return q;
    Int exponent = math.constant(0);
    for (int bits : {16, 8, 4, 2, 1}) {
      int64_t bound = int64_t(1) << (mantissaBits + bits);
      exponent = math.selectIfAtLeast(q, bound, math.add(exponent, bits << mantissaBits), exponent);
      q = math.selectIfAtLeast(q, bound, math.shiftRight(q, bits), q);
    }
    return {math.add(exponent, q).value, 0, (segments() << fractionBits) - 1};
  }
};

} // namespace

/// Covers the range with some room, less the ends at which the function has levelled off.
static Spacing evenSpacing(const Chain &chain, const Range &range, const Grid &grid) {
  double room = range.most > range.least ? (range.most - range.least) / 2 : 1;
  double from = range.least >= 0 ? std::max(range.least - room, 0.0) : range.least - room;
  double to =
      range.most <= 0 && range.least < 0 ? std::min(range.most + room, 0.0) : range.most + room;
  for (int round = 0; round < 2; ++round) {
    constexpr int steps = 2048;
    auto pointAt = [from, to](double step) { return from + (to - from) * step / steps; };
    std::vector<double> codes = sample(chain, grid, steps + 1, pointAt).values;
    int first = 0;
    int last = steps;
    while (first < steps && codes[first + 1] == codes.front())
      ++first;
    while (last > first && codes[last - 1] == codes.back())
      --last;
    if (first < last)
      std::tie(from, to) = std::pair(pointAt(first), pointAt(last));
  }
  return {.start = from, .step = (to - from) / (evenSegments << fractionBits)};
}

/// The most that a line is off at its middle, over the segments that calibration reached.
static double errorOf(const Spacing &spacing, const Chain &chain, const Range &range,
                      const Grid &grid) {
  std::vector<double> codes = sample(chain, grid, 2 * spacing.segments() + 1, [&](double half) {
                                return spacing.argumentAt(half / 2);
                              }).values;
  double worst = 0;
  for (int entry = 0; entry < spacing.segments(); ++entry)
    if (spacing.argumentAt(entry + 1) >= range.least && spacing.argumentAt(entry) <= range.most)
      worst = std::max(
          worst, std::abs((codes[2 * entry] + codes[2 * entry + 2]) / 2 - codes[2 * entry + 1]));
  return worst;
}

static Spacing chooseSpacing(const Chain &chain, const Range &range, const Grid &grid) {
  Spacing even = evenSpacing(chain, range, grid);
  if (range.least < 0 || range.most == 0)
    return even;
  // The squares under a norm's root grow with the square of the headroom.
  Spacing octaves{.isByOctaves = true,
                  .step = std::ldexp(headroom * headroom * range.most, -octaveArgumentBits)};
  // Octaves reach further beyond the calibrated range, so they win where both are close.
  constexpr double close = 16;
  return errorOf(octaves, chain, range, grid) <= std::max(errorOf(even, chain, range, grid), close)
             ? octaves
             : even;
}

Value buildLookup(ImplicitLocOpBuilder &builder, const Chain &chain, const Linear &linear,
                  const Range &range, const Grid &grid) {
  Spacing spacing = chooseSpacing(chain, range, grid);
  ArrayRef<int64_t> shape = shapeOf(chain.result);
  Linear shifted = linear;
  shifted.offset = shifted.offset + -spacing.start;
  shifted.least -= spacing.start;
  shifted.most -= spacing.start;
  Value arguments =
      requantize(builder, shifted, shape, {.scale = spacing.step, .high = spacing.last()});
  if (!arguments)
    return nullptr;

  Field codes = sample(chain, grid, spacing.segments() + 1,
                       [&](double entry) { return spacing.argumentAt(entry); });
  Field bases({spacing.segments()}, {codes.values.begin(), codes.values.end() - 1});
  Field slopes = Field(bases.shape, {codes.values.begin() + 1, codes.values.end()}) + bases * -1;
  auto buildTable = [&](const Field &entries, StringRef role) {
    Int table{nullptr, static_cast<int64_t>(entries.least()), static_cast<int64_t>(entries.most())};
    Type type = typeHolding(builder.getContext(), table.low, table.high);
    return table.at(buildField(builder, entries, 1, type, role).tensor);
  };
  Int baseTable = buildTable(bases, "table");
  Int slopeTable = buildTable(slopes, "slopes");

  auto body = [&](ImplicitLocOpBuilder &inner, ValueRange elements) {
    Arithmetic math(inner);
    Int position = spacing.positionOf(math, {elements[0], 0, spacing.last()});
    Value entry = math.convert(math.shiftRight(position, fractionBits), inner.getIndexType());
    auto read = [&](Int table) {
      return table.at(tensor::ExtractOp::create(inner, table.value, entry));
    };
    Int slope = read(slopeTable);
    Int rise = math.add(math.multiply(slope, math.lowBits(position, fractionBits)),
                        1 << (fractionBits - 1));
    rise = math.shiftRight(rise, fractionBits);
    // It lies between two entries, and so on the grid.
    return math.convert(math.add(read(baseTable), rise),
                        typeHolding(inner.getContext(), grid.low, grid.high));
  };
  return buildMap(builder, shape, Operand::inPlace(arguments), body);
}

} // namespace lockstep::quantize
