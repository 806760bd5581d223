// The arith, math, index and ub dialects.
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
  bool isKnown =
      (dialect == "arith" || dialect == "math") && llvm::is_contained(arithmeticNames(), name);
  return isKnown ? name : StringRef();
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

std::optional<Arithmetic> arithmeticOf(Decoder &d, Operation *op, StringRef name) {
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    if (narrowing.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even) !=
        arith::RoundingMode::to_nearest_even)
      d.unsupported("it rounds only to nearest, ties to even");
  return arithmeticOf(d, name, op->getResult(0).getType(), op->getOperandTypes(), outcomesOf(op));
}

static void emitOnTensors(Decoder &d, const Arithmetic &operation, Reg result, Regs operands) {
  d.emit([operation, result, operands](Frame &f) {
    const Extents &sizes = f.view(operands[0]).sizes;
    View made = f.machine.allocate(sizes, operation.result.bytes, 0);
    std::array<Lanes, 3> from;
    for (auto [lanes, operand] : llvm::zip(from, operands))
      if (checkShape(f.machine, f.view(operand).sizes, sizes))
        lanes = f.view(operand).buffer->lanes();
    if (f.machine.failed())
      return;
    BufferRef marks = f.machine.allocate(made.buffer->size(), 0);
    if (f.machine.failed())
      return;
    Lanes to{made.buffer->lanes().data, marks->lanes().data};
    if (operation.apply(f.machine, to, from, elementCount(sizes)))
      made.buffer->write(0, to, made.buffer->size());
    f.view(result) = std::move(made);
  });
}

void emitArithmetic(Decoder &d, const std::optional<Arithmetic> &operation, Reg result,
                    ArrayRef<Reg> operands) {
  if (!operation)
    return;
  if (result.isView)
    return emitOnTensors(d, *operation, result, Regs(operands));
  Reg a = operands[0];
  Reg b = operands.size() > 1 ? operands[1] : Reg();
  Reg c = operands.size() > 2 ? operands[2] : Reg();
  int64_t count = result.bytes / operation->result.bytes;
  Arithmetic::Loop loop = count < 4 ? operation->loops.narrow : operation->loops.wide;
  d.emit([result, a, b, c, count, loop, op = *operation](Frame &f) {
    std::array<uint8_t *, 4> at{f.data(result), f.data(a), f.data(b), f.data(c)};
    Mark marked = f.isMarked(a) | f.isMarked(b) | f.isMarked(c);
    f.isMarked(result) = 0;
    if (!marked && loop(op, at[0], at[1], at[2], at[3], count)) [[likely]]
      return;
    if (op.apply(f.machine, {f.data(result), f.marks(result)}, {f.lanes(a), f.lanes(b), f.lanes(c)},
                 count))
      f.settle(result);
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

/// Tests each lane against `classes`, a set of `llvm::FPClassTest`.
static void decodeClassTest(Decoder &d, Operation *op, unsigned classes) {
  std::optional<Arithmetic> test = arithmeticOf(d, op, "isnan");
  if (!test)
    return;
  test->outcomes = classes;
  test->loops.narrow = test->loops.wide = [](const Arithmetic &self, void *result, const void *a,
                                             const void *, const void *, size_t count) {
    Format format = self.operands[0];
    for (size_t i = 0; i < count; ++i) {
      uint64_t bits = 0;
      copyBytes(&bits, static_cast<const uint8_t *>(a) + i * format.bytes, format.bytes);
      APFloat value(*format.semantics, APInt(format.bits, bits));
      static_cast<bool *>(result)[i] = value.classify() & self.outcomes;
    }
    return true;
  };
  emitArithmetic(d, test, d.reg(op->getResult(0)), d.reg(op->getOperand(0)));
}

static void decodeIsNormal(Decoder &d, math::IsNormalOp op) {
  decodeClassTest(d, op, llvm::fcNormal);
}

static void decodeIsInClass(Decoder &d, LLVM::IsFPClass op) { decodeClassTest(d, op, op.getBit()); }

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
  table.addAll(decodeWideMultiply<arith::MulSIExtendedOp>,
               decodeWideMultiply<arith::MulUIExtendedOp>, decodeAddWithCarry, decodeIsNormal,
               decodeIsInClass, decodeSineAndCosine, decodePoison);
}

} // namespace lockstep::interp
