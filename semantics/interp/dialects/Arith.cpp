// The arith, math, index and ub dialects.
#include "semantics/interp/arithmetic/Exactness.h"
#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lockstep::interp {

/// Every dialect spells its predicates alike: `slt`, `ueq`, `ord`.
static unsigned outcomesOf(StringRef predicate, bool onFloats) {
  unsigned ordered = Less | Equal | Greater;
  unsigned outcomes = llvm::StringSwitch<unsigned>(predicate)
                          .EndsWith("true", ordered | Unordered)
                          .Case("ord", ordered)
                          .EndsWith("eq", Equal)
                          .EndsWith("ne", Less | Greater)
                          .EndsWith("lt", Less)
                          .EndsWith("le", Less | Equal)
                          .EndsWith("gt", Greater)
                          .EndsWith("ge", Greater | Equal)
                          .Default(0);
  if (predicate.starts_with(onFloats ? "u" : "s"))
    outcomes |= onFloats ? Unordered : AsSigned;
  return outcomes;
}

static unsigned outcomesOf(Operation *op) {
  return TypeSwitch<Operation *, unsigned>(op)
      .Case<arith::CmpIOp, LLVM::ICmpOp>(
          [](auto compare) { return outcomesOf(stringifyEnum(compare.getPredicate()), false); })
      .Case<arith::CmpFOp, LLVM::FCmpOp>(
          [](auto compare) { return outcomesOf(stringifyEnum(compare.getPredicate()), true); })
      .Case(
          [](index::CmpOp compare) { return outcomesOf(stringifyEnum(compare.getPred()), false); })
      .Default(0U);
}

StringRef arithmeticNameOf(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  StringRef name = op->getName().stripDialect();
  return (dialect == "arith" || dialect == "math") && Arithmetic::isKnown(name) ? name
                                                                                : StringRef();
}

std::optional<Arithmetic> arithmeticOf(Decoder &d, StringRef name, Type result, TypeRange operands,
                                       unsigned outcomes) {
  std::optional<Arithmetic> operation = Arithmetic::find(
      name, Format::of(result), llvm::map_to_vector(operands, Format::of), outcomes);
  if (!operation)
    d.unsupported("it has no '" + name + "' on these types");
  else if (operation->hazard == Arithmetic::Hazard::Poison)
    operation->poison = d.mark();
  return operation;
}

static llvm::RoundingMode roundingOf(Operation *op) {
  using Mode = llvm::RoundingMode;
  static constexpr Mode modes[] = {Mode::NearestTiesToEven, Mode::TowardNegative,
                                   Mode::TowardPositive, Mode::TowardZero, Mode::NearestTiesToAway};
  auto rounding = dyn_cast_if_present<arith::ArithRoundingModeInterface>(op);
  arith::RoundingModeAttr mode = rounding ? rounding.getRoundingModeAttr() : nullptr;
  return modes[mode ? size_t(mode.getValue()) : 0];
}

/// From one float type to another, rounded as `op` says if there is one.
static std::optional<Arithmetic> conversionOf(Decoder &d, Operation *op, Type to, Type from) {
  if (isa<Float8E8M0FNUType>(getElementTypeOrSelf(to)) && from != to)
    return arithmeticOf(d, "truncf.exponent", to, from);
  llvm::RoundingMode mode = roundingOf(op);
  return arithmeticOf(d,
                      mode == llvm::RoundingMode::NearestTiesToEven ? "truncf" : "truncf.rounded",
                      to, from, unsigned(mode));
}

std::optional<Arithmetic> arithmeticOf(Decoder &d, Operation *op, StringRef name) {
  Type result = op->getResult(0).getType();
  if (name == "truncf")
    return conversionOf(d, op, result, op->getOperand(0).getType());
  std::optional<Arithmetic> operation =
      arithmeticOf(d, name, result, op->getOperandTypes(), outcomesOf(op));
  if (!operation || op->getNumResults() > 1)
    return operation;
  addPromises(*operation, name, op);
  if (operation->promises)
    operation->poison = d.mark();
  watchOverflows(d.machine, *operation, name, op);
  return operation;
}

View computeTensor(Frame &f, const Arithmetic &operation, ArrayRef<View> operands) {
  const Extents &sizes = operands.back().sizes;
  for (const View &operand : operands.drop_front(operation.repeatsFirst))
    checkShape(f.machine, operand.sizes, sizes);
  f.machine.spend(elementCount(sizes));
  BufferRef marks = f.machine.allocate(elementCount(sizes) * operation.result.bytes, 0);
  View made = f.machine.allocate(sizes, operation.result.bytes, 0);
  if (f.machine.failed())
    return made;
  std::array<Lanes, 3> from;
  for (auto [lanes, operand] : llvm::zip(from, operands))
    lanes = operand.window().first;
  Lanes to{made.buffer->lanes().data, marks->lanes().data};
  if (operation.apply(f.machine, to, from, elementCount(sizes)))
    made.buffer->write(0, to, made.buffer->size());
  return made;
}

View filledWith(Machine &machine, ArrayRef<int64_t> sizes, Type element, double value) {
  View view = machine.allocate(sizes, bytesOf(element), 0);
  SmallVector<uint8_t, 16> bytes(view.elementBytes);
  writeConstant(FloatAttr::get(element, value), bytes);
  view.fill({bytes.data()});
  return view;
}

/// What every op on registers does, and what the quicker forms below fall back on.
[[gnu::noinline]] static void applyInFull(Frame &f, const Arithmetic &op, Reg result, Reg a, Reg b,
                                          Reg c) {
  f.isMarked(result) = 0;
  if (op.apply(f.machine, {f.data(result), f.marks(result)}, {f.lanes(a), f.lanes(b), f.lanes(c)},
               result.bytes / op.result.bytes))
    f.settle(result);
}

/// Addresses are most of what lowered code computes, and they carry promises.
template <typename Compute>
static void emitOn64Bits(Decoder &d, const Arithmetic &op, Reg result, Reg a, Reg b,
                         Compute overflows) {
  d.emit([result, a, b, promises = op.promises, overflows, op](Frame &f) {
    uint8_t *to = f.data(result);
    int64_t x = f.peek(Reg{a.at});
    int64_t y = f.peek(Reg{b.at});
    int64_t value = 0;
    uint64_t ignored = 0;
    unsigned broken = overflows(x, y, value) * NoSignedWrap |
                      overflows(uint64_t(x), uint64_t(y), ignored) * NoUnsignedWrap;
    if ((broken & promises) | f.isMarked(a) | f.isMarked(b)) [[unlikely]]
      return applyInFull(f, op, result, a, b, Reg());
    std::memcpy(to, &value, 8);
    to[-1] = 0;
  });
}

void emitArithmetic(Decoder &d, const std::optional<Arithmetic> &operation, Reg result,
                    ArrayRef<Reg> operands) {
  if (!operation)
    return;
  if (result.isView)
    return d.emit([op = *operation, result, operands = Regs(operands)](Frame &f) {
      f.view(result) =
          computeTensor(f, op, llvm::map_to_vector<3>(operands, [&](Reg r) { return f.view(r); }));
    });
  const Arithmetic &op = *operation;
  Reg a = operands[0];
  Reg b = operands.size() > 1 ? operands[1] : Reg();
  Reg c = operands.size() > 2 ? operands[2] : Reg();
  if (result.bytes == 8 && op.result.bits == 64 && !op.watch) {
    auto emit = [&](auto overflows) { emitOn64Bits(d, op, result, a, b, overflows); };
    if (op.kind == Arithmetic::Kind::Add)
      return emit([](auto x, auto y, auto &to) { return __builtin_add_overflow(x, y, &to); });
    if (op.kind == Arithmetic::Kind::Subtract)
      return emit([](auto x, auto y, auto &to) { return __builtin_sub_overflow(x, y, &to); });
    if (op.kind == Arithmetic::Kind::Multiply)
      return emit([](auto x, auto y, auto &to) { return __builtin_mul_overflow(x, y, &to); });
  }
  int64_t count = result.bytes / op.result.bytes;
  Arithmetic::Loop loop = count < 4 ? op.loops.narrow : op.loops.wide;
  d.emit([result, a, b, c, count, loop, isPlain = op.isPlain(), op](Frame &f) {
    std::array<uint8_t *, 4> at{f.data(result), f.data(a), f.data(b), f.data(c)};
    Mark marked = f.isMarked(a) | f.isMarked(b) | f.isMarked(c);
    at[0][-1] = 0;
    if (marked || !isPlain || !loop(op, at[0], at[1], at[2], at[3], count)) [[unlikely]]
      applyInFull(f, op, result, a, b, c);
  });
}

/// A select whose one condition chooses between whole values.
static void decodeChoice(Decoder &d, Operation *op) {
  d.emit([result = d.reg(op->getResult(0)), from = d.regs(op->getOperands())](Frame &f) {
    if (result.isView)
      f.view(result) = f.view(from[f.condition(from[0]) ? 1 : 2]);
    else if (Mark mark = f.isMarked(from[0]))
      f.setUndefined(result, mark);
    else
      f.set(result, f.lanes(from[*f.data(from[0]) ? 1 : 2]));
  });
}

void decodeArithmetic(Decoder &d, Operation *op, StringRef name) {
  if (name == "select" && !isa<ShapedType>(op->getOperand(0).getType()))
    return decodeChoice(d, op);
  emitArithmetic(d, arithmeticOf(d, op, name), d.reg(op->getResult(0)), d.regs(op->getOperands()));
}

template <typename Op>
static void decodeWideMultiply(Decoder &d, Op op) {
  decodeArithmetic(d, op, "muli");
  StringRef name = isa<arith::MulSIExtendedOp>(*op) ? "mulhighsi" : "mulhighui";
  emitArithmetic(d, arithmeticOf(d, op, name), d.reg(op.getHigh()), d.regs(op->getOperands()));
}

static void decodeAddWithCarry(Decoder &d, arith::AddUIExtendedOp op) {
  decodeArithmetic(d, op, "addi");
  emitArithmetic(d,
                 arithmeticOf(d, "cmpi", op.getOverflow().getType(), op->getOperandTypes(), Less),
                 d.reg(op.getOverflow()), {d.reg(op.getSum()), d.reg(op.getLhs())});
}

/// The scale is cut to a power of two first. The product or quotient is in the wider type.
static void decodeScaling(Decoder &d, Operation *op) {
  auto convert = [&](Reg from, Type &type, Type element, bool isLast = false) {
    auto shaped = dyn_cast<ShapedType>(type);
    Type to = shaped ? shaped.clone(element) : element;
    Reg result = d.scratch(to);
    emitArithmetic(d, conversionOf(d, isLast ? op : nullptr, to, type), result, from);
    type = to;
    return result;
  };
  bool extends = isa<arith::ScalingExtFOp>(op);
  Type type = op->getOperand(0).getType();
  Type scaleType = op->getOperand(1).getType();
  Type result = getElementTypeOrSelf(op->getResult(0));
  Type wide = extends ? result : getElementTypeOrSelf(type);
  Reg value = convert(d.reg(op->getOperand(0)), type, wide);
  Reg scale =
      convert(d.reg(op->getOperand(1)), scaleType, Float8E8M0FNUType::get(op->getContext()));
  scale = convert(scale, scaleType, wide);
  Reg scaled = d.scratch(type);
  emitArithmetic(d, arithmeticOf(d, extends ? "mulf" : "divf", type, {type, type}), scaled,
                 {value, scale});
  d.bind(op->getResult(0), convert(scaled, type, result, true));
}

static void decodeSineAndCosine(Decoder &d, math::SincosOp op) {
  decodeArithmetic(d, op, "sin");
  emitArithmetic(d, arithmeticOf(d, op, "cos"), d.reg(op.getCos()), d.reg(op.getOperand()));
}

static void decodeConstant(Decoder &d, Operation *op) {
  Value result = op->getResult(0);
  Attribute value = op->getAttr("value");
  if (!d.reg(result).isView)
    return d.bind(result, d.constant(value, result.getType()));
  d.emit([to = d.reg(result), view = constantView(d, value, cast<ShapedType>(result.getType()))](
             Frame &f) { f.view(to) = view; });
}

static void decodePoison(Decoder &d, ub::PoisonOp op) {
  if (auto tensor = dyn_cast<RankedTensorType>(op.getType()); tensor && tensor.hasStaticShape())
    return decodeEmpty(d, op, {});
  d.bind(op, d.undefined(op.getType()));
}

void addArithOps(OpTable &table) {
  auto addAs = [&](const Twine &op, StringRef name) {
    table.add(op.str(), [name](Decoder &d, Operation *op) { decodeArithmetic(d, op, name); });
  };
  // No name is in both dialects, and the parser knows which has it.
  for (StringRef name : arithmeticNames())
    for (StringRef dialect : {"arith.", "math."})
      addAs(dialect + name, name);
  for (StringRef name : {"addi",       "subi",  "muli",  "divsi", "divui", "ceildivsi", "ceildivui",
                         "floordivsi", "remsi", "remui", "maxsi", "maxui", "minsi",     "minui",
                         "shli",       "shrsi", "shrui", "andi",  "ori",   "xori",      "cmpi"})
    addAs("index." + name.drop_back(), name);
  addAs("index.casts", "index_cast");
  addAs("index.castu", "index_castui");
  for (StringRef name : {"arith.constant", "index.constant", "index.bool.constant"})
    table.add(name, decodeConstant);
  table.add("arith.scaling_extf", decodeScaling);
  table.add("arith.scaling_truncf", decodeScaling);
  table.add("index.sizeof",
            [](Decoder &d, Operation *op) { d.bind(op->getResult(0), d.constant(64)); });
  table.add("ub.unreachable", decodeUnreachable);
  table.addAll(decodeWideMultiply<arith::MulSIExtendedOp>,
               decodeWideMultiply<arith::MulUIExtendedOp>, decodeAddWithCarry, decodeSineAndCosine,
               decodePoison);
}

} // namespace lockstep::interp
