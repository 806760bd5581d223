// The TOSA ops whose result depends, at each position, on the operands at that position.
#include "semantics/interp/dialects/Tosa.h"

using namespace mlir;
using namespace mlir::tosa;

namespace lockstep::interp {

static Array sigmoid(const Algebra &a, SigmoidOp op) {
  Array x = a[op.getInput()];
  Array one = a.number(1, x.element);
  return a.compute("divf", {one, a.add(a.compute("exp", a.compute("negf", x)), one)});
}

static Array reciprocal(const Algebra &a, ReciprocalOp op) {
  Array x = a[op.getInput1()];
  return a.compute("divf", {a.number(1, x.element), x});
}

template <typename Op>
static Array complement(const Algebra &a, Op op) {
  Array x = a[op.getInput1()];
  return a.compute("xori", {x, a.number(-1, x.element)});
}

static Array negate(const Algebra &a, NegateOp op) {
  Array x = a[op.getInput1()];
  if (x.isFloat())
    return a.compute("negf", x);
  if (x.elementBytes >= 4) // These have no zero points, and wrap.
    return a.subtract(a.number(0, x.element), x);
  auto wide = [&](Value value) { return a.convert(a[value], a.integer(32)); };
  Array negated = a.subtract(wide(op.getInput1Zp()), wide(op.getInput1()));
  return a.clip(a.add(negated, wide(op.getOutputZp())), x.element).reshaped(x.sizes);
}

template <typename Op>
static Array extremum(const Algebra &a, Op op) {
  return a.compute(extremumName(resultElement(op), std::is_same_v<Op, MaximumOp>, op.getNanMode()),
                   {a[op.getInput1()], a[op.getInput2()]});
}

static Array clamp(const Algebra &a, ClampOp op) {
  Array x = a[op.getInput()];
  x = a.compute(extremumName(x.element, true, op.getNanMode()),
                {x, a.constant(op.getMinVal(), x.element)});
  return a.compute(extremumName(x.element, false, op.getNanMode()),
                   {x, a.constant(op.getMaxVal(), x.element)});
}

static Array shiftRight(const Algebra &a, ArithmeticRightShiftOp op) {
  Array x = a[op.getInput1()];
  Array places = a[op.getInput2()];
  Array shifted = a.compute("shrsi", {x, places});
  if (!op.getRound())
    return shifted;
  Array zero = a.number(0, x.element);
  Array one = a.number(1, x.element);
  Array lastLost = a.compute("andi", {a.compute("shrsi", {x, a.subtract(places, one)}), one});
  return a.add(shifted, a.select(a.compare(places, Greater, zero), lastLost, zero));
}

static Array multiply(const Algebra &a, MulOp op) {
  Type element = resultElement(op);
  Array x = a[op.getInput1()];
  Array y = a[op.getInput2()];
  std::vector<int64_t> shift = a.indices(a[op.getShift()]);
  if (a.failed() || x.isFloat() || shift[0] == 0)
    return a.multiply(a.convert(x, element), a.convert(y, element));
  return a.convert(a.scale(x, y, a.number(shift[0], a.integer(64)), false), element);
}

static Array lookUp(const Algebra &a, TableOp op) {
  Array table = a[op.getTable()];
  Array x = a.convert(a[op.getInput1()], a.integer(32));
  auto n = [&](int64_t value) { return a.number(value, x.element); };
  auto entry = [&](const Array &index) {
    return a.take(table, 0, a.indices(index)).reshaped(x.sizes);
  };
  if (table.elementBytes == 1)
    return entry(a.add(x, n(128)));
  Array index = a.compute("shrsi", {a.add(x, n(32768)), n(7)});
  Array base = a.convert(entry(index), x.element);
  Array slope = a.subtract(a.convert(entry(a.add(index, n(1))), x.element), base);
  return a.add(a.compute("shli", {base, n(7)}), a.multiply(slope, a.compute("andi", {x, n(127)})));
}

static Array convert(const Algebra &a, CastOp op) {
  Array x = a[op.getInput()];
  Type to = resultElement(op);
  if (to.isInteger(1))
    return a.compare(x, Less | Greater | Unordered, a.number(0, x.element));
  if (!x.isFloat() || isa<FloatType>(to))
    return a.convert(x, to);
  bool isUnsigned = to.isUnsignedInteger();
  unsigned bits = to.getIntOrFloatBitWidth();
  Type wide = Float64Type::get(op.getContext());
  x = a.compute("roundeven", a.convert(x, wide));
  double past = std::ldexp(1.0, int(bits) - (isUnsigned ? 0 : 1));
  auto real = [&](double value) { return a.constant(FloatAttr::get(wide, value), wide); };
  // A NaN stays one, and so becomes undefined.
  x = a.compute("maximumf", {x, real(isUnsigned ? 0 : -past)});
  return a.select(a.compare(x, Greater | Equal, real(past)),
                  a.number(isUnsigned ? -1 : llvm::maxIntN(bits), to),
                  a.compute(isUnsigned ? "fptoui" : "fptosi", to, x));
}

/// `apply_scale_32`, or `apply_scale_16` unless `is32`, with what each requires. It gives i64.
static Array applyScale(const Algebra &a, const Array &value, const Array &multiplier,
                        const Array &shift, RoundingMode rounding, bool is32) {
  Type wide = a.integer(64);
  auto n = [&](int64_t number) { return a.number(number, wide); };
  auto isWithin = [&](const Array &x, const Array &least, const Array &past) {
    return a.compute("andi", {a.compare(x, Greater | Equal, least), a.compare(x, Less, past)});
  };
  Array places = a.convert(shift, wide);
  places = a.onlyIf(isWithin(places, n(2), n(63)), places);
  Array factor = a.convert(multiplier, wide);
  factor = a.onlyIf(a.compare(factor, Greater | Equal, n(0)), factor);
  Array scaled = a.scale(value, factor, places, is32 && rounding == RoundingMode::DOUBLE_ROUND);
  Array limit = is32 ? a.compute("shli", {n(1), a.subtract(places, n(1))}) : n(int64_t(1) << 31);
  return a.onlyIf(isWithin(is32 ? a.convert(value, wide) : scaled, a.subtract(n(0), limit), limit),
                  scaled);
}

static Array rescale(const Algebra &a, RescaleOp op) {
  Type wide = a.integer(64);
  Array x = a.convert(a[op.getInput()], wide, op.getInputUnsigned());
  Array centred = a.subtract(x, a.convert(a[op.getInputZp()], wide, op.getInputUnsigned()));
  Array scaled = applyScale(a, centred, a[op.getMultiplier()], a[op.getShift()],
                            op.getRoundingMode(), op.getScale32());
  scaled = a.add(scaled, a.convert(a[op.getOutputZp()], wide, op.getOutputUnsigned()));
  a.require(elementCount(scaled.sizes) == elementCount(x.sizes), "there are too many multipliers");
  return a.clip(scaled, resultElement(op), op.getOutputUnsigned()).reshaped(x.sizes);
}

/// Upstream's own op, which its lowerings use. It wraps where the specification has conditions.
static Array scaleOnly(const Algebra &a, ApplyScaleOp op) {
  return a.convert(a.scale(a[op.getValue()], a[op.getMultiplier()], a[op.getShift()],
                           op.getRoundingMode() == RoundingMode::DOUBLE_ROUND),
                   resultElement(op));
}

void addTosaElementwiseOps(OpTable &table) {
  struct Plain {
    StringRef op, onFloats, onIntegers;
    unsigned outcomes = 0;
  };
  static constexpr Plain plainOps[] = {
      {"abs", "absf", "absi"},
      {"add", "addf", "addi"},
      {"sub", "subf", "subi"},
      {"intdiv", "", "divsi"},
      {"bitwise_and", "", "andi"},
      {"bitwise_or", "", "ori"},
      {"bitwise_xor", "", "xori"},
      {"logical_and", "", "andi"},
      {"logical_or", "", "ori"},
      {"logical_xor", "", "xori"},
      {"logical_left_shift", "", "shli"},
      {"logical_right_shift", "", "shrui"},
      {"clz", "", "ctlz"},
      {"select", "select", "select"},
      {"equal", "cmpf", "cmpi", Equal},
      {"greater", "cmpf", "cmpi", Greater | AsSigned},
      {"greater_equal", "cmpf", "cmpi", Greater | Equal | AsSigned},
      {"ceil", "ceil"},
      {"floor", "floor"},
      {"cos", "cos"},
      {"sin", "sin"},
      {"erf", "erf"},
      {"exp", "exp"},
      {"log", "log"},
      {"pow", "powf"},
      {"rsqrt", "rsqrt"},
      {"tanh", "tanh"}};
  for (const Plain &plain : plainOps)
    addTosaRule(table, ("tosa." + plain.op).str(), [&plain](const Algebra &a, Operation *op) {
      auto from = llvm::map_to_vector<3>(op->getOperands(), [&](Value value) { return a[value]; });
      StringRef name = from.back().isFloat() ? plain.onFloats : plain.onIntegers;
      return a.compute(name.empty() ? op->getName().getStringRef() : name, resultElement(op), from,
                       plain.outcomes);
    });
  addTosaRules(table, sigmoid, reciprocal, complement<BitwiseNotOp>, complement<LogicalNotOp>,
               negate, extremum<MaximumOp>, extremum<MinimumOp>, clamp, shiftRight, multiply,
               lookUp, convert, rescale, scaleOnly);
}

} // namespace lockstep::interp
