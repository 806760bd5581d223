#include "semantics/interp/arithmetic/Exactness.h"

#include "semantics/interp/arithmetic/Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace lockstep::interp {

using Kind = Arithmetic::Kind;

static Kind kindOf(StringRef name) {
  return llvm::StringSwitch<Kind>(name)
      .Case("addi", Kind::Add)
      .Case("subi", Kind::Subtract)
      .Case("muli", Kind::Multiply)
      .Case("shli", Kind::ShiftLeft)
      .Cases({"trunci", "index_cast", "index_castui"}, Kind::Narrow)
      .Cases({"fptosi", "fptoui"}, Kind::FromFloat)
      .Case("divsi", Kind::DivideSigned)
      .Case("divui", Kind::DivideUnsigned)
      .Cases({"shrsi", "shrui"}, Kind::ShiftRight)
      .Default(Kind::Other);
}

// One lane.

/// `a` and `b` are wide enough for the result.
template <typename Number>
static Number combine(Kind kind, const Number &a, const Number &b, unsigned shift) {
  switch (kind) {
  case Kind::Add:
    return a + b;
  case Kind::Subtract:
    return a - b;
  case Kind::Multiply:
    return a * b;
  case Kind::ShiftLeft:
    return a << shift;
  default:
    return a;
  }
}

/// The result if it had room. A value that is narrowed is always read as signed.
static APInt trueValue(const Arithmetic &op, const uint8_t *a, const uint8_t *b, bool isSigned) {
  Format format = op.operands[0];
  auto read = [&](const uint8_t *lane) {
    APInt value = readLane(format, lane, 0);
    unsigned room = 2 * format.bits + 2;
    return isSigned || op.kind == Kind::Narrow ? value.sext(room) : value.zext(room);
  };
  APInt second = read(op.arity > 1 ? b : a);
  return combine(op.kind, read(a), second, second.getLimitedValue(format.bits));
}

static bool fits(const Arithmetic &op, const uint8_t *a, const uint8_t *b, bool isSigned) {
  Format format = op.operands[0];
  if (format.bits > 64) {
    APInt value = trueValue(op, a, b, isSigned);
    return isSigned ? value.isSignedIntN(op.result.bits) : value.isIntN(op.result.bits);
  }
  // Modulo 2^128, which cannot bring a product of two 64-bit numbers back into range.
  using Wide = unsigned __int128;
  auto read = [&](const uint8_t *lane) {
    uint64_t value = 0;
    copyBytes(&value, lane, format.bytes);
    return isSigned ? Wide(llvm::SignExtend64(value, format.bits)) : Wide(value);
  };
  Wide second = read(op.arity > 1 ? b : a);
  Wide value = combine(op.kind, read(a), second, std::min<Wide>(second, format.bits));
  return op.result.bits > 64 ||
         (value + (Wide(isSigned) << (op.result.bits - 1))) >> op.result.bits == 0;
}

bool keepsPromises(const Arithmetic &op, const uint8_t *a, const uint8_t *b) {
  if ((op.promises & NoSignedWrap && !fits(op, a, b, true)) ||
      (op.promises & NoUnsignedWrap && !fits(op, a, b, false)))
    return false;
  if (!(op.promises & (Exact | Disjoint | NotNegative)))
    return true;
  APInt first = readLane(op.operands[0], a, 0);
  if (op.promises & NotNegative)
    return !first.isNegative();
  APInt second = readLane(op.operands[1], b, 0);
  if (op.promises & Disjoint)
    return !first.intersects(second);
  if (op.kind == Kind::ShiftRight)
    return second.ule(first.countr_zero());
  return second.isZero() ||
         (op.kind == Kind::DivideSigned ? first.srem(second) : first.urem(second)).isZero();
}

static std::string describeConversion(const Arithmetic &op, const APFloat &value, bool isSigned) {
  SmallString<32> text;
  value.toString(text);
  return (text + " does not fit " + (isSigned ? "a signed i" : "an unsigned i") +
          Twine(op.result.bits))
      .str();
}

void countOverflow(const Arithmetic &op, const uint8_t *a, const uint8_t *b) {
  OverflowWatch &watch = *op.watch;
  ++watch.total;
  if (op.kind == Kind::FromFloat) {
    APFloat value(*op.operands[0].semantics, readLane(op.operands[0], a, 0));
    llvm::APSInt integer(op.result.bits, !watch.isSigned);
    bool isExact = false;
    if (value.convertToInteger(integer, APFloat::rmTowardZero, &isExact) & APFloat::opInvalidOp &&
        watch.count++ == 0)
      watch.example = describeConversion(op, value, watch.isSigned);
  } else if (!fits(op, a, b, watch.isSigned) && watch.count++ == 0) {
    APInt value = trueValue(op, a, b, watch.isSigned);
    watch.example = llvm::toString(value, 10, true) + " became " +
                    llvm::toString(value.trunc(op.result.bits), 10, watch.isSigned);
  }
}

// What an op says about itself.

template <typename Interface>
static unsigned wrapPromisesOf(Operation *op) {
  auto flags = dyn_cast<Interface>(op);
  return !flags ? 0
                : (flags.hasNoSignedWrap() ? NoSignedWrap : 0) |
                      (flags.hasNoUnsignedWrap() ? NoUnsignedWrap : 0);
}

void addPromises(Arithmetic &arithmetic, StringRef name, Operation *op) {
  arithmetic.kind = kindOf(name);
  arithmetic.promises = wrapPromisesOf<arith::ArithIntegerOverflowFlagsInterface>(op) |
                        wrapPromisesOf<LLVM::IntegerOverflowFlagsInterface>(op);
  for (auto [flag, promise] : {std::pair("isExact", Exact), std::pair("isDisjoint", Disjoint),
                               std::pair("nonNeg", NotNegative)})
    if (op->getInherentAttr(flag).value_or(nullptr))
      arithmetic.promises |= promise;
  if (arithmetic.promises && arithmetic.hazard == Arithmetic::Hazard::None)
    arithmetic.hazard = Arithmetic::Hazard::Poison;
}

/// Whether the op reads its operands as signed, if it tells.
static std::optional<bool> readsAsSigned(Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    name = stringifyEnum(compare.getPredicate());
  return llvm::StringSwitch<std::optional<bool>>(name)
      .EndsWith("ui", false)
      .Cases({"uitofp", "ult", "ule", "ugt", "uge", "zext", "udiv", "urem", "lshr"}, false)
      .EndsWith("si", true)
      .Cases({"sitofp", "slt", "sle", "sgt", "sge", "sext", "sdiv", "srem", "ashr"}, true)
      .Case("index_cast", true)
      .Default(std::nullopt);
}

/// The values that go on holding the numbers that `use` passes.
static SmallVector<Value> carriersOf(OpOperand &use) {
  Operation *user = use.getOwner();
  SmallVector<Value> carriers;
  auto structured = dyn_cast<linalg::LinalgOp>(user);
  if (structured && use.getOperandNumber() < structured.getBlock()->getNumArguments())
    return {structured.getBlock()->getArgument(use.getOperandNumber())};
  Operation *parent = user->getParentOp();
  if (auto producer = dyn_cast<linalg::LinalgOp>(parent); producer && isa<linalg::YieldOp>(user))
    return {parent->getNumResults() ? parent->getResult(use.getOperandNumber())
                                    : producer.getDpsInits()[use.getOperandNumber()]};
  // A terminator's operands become results of its parent, and a store's value joins its memref.
  llvm::append_range(carriers,
                     (user->hasTrait<OpTrait::IsTerminator>() ? parent : user)->getResults());
  if (user->getNumResults() == 0 && user->getNumOperands() > 1 &&
      isa<MemRefType>(user->getOperand(1).getType()))
    carriers.push_back(user->getOperand(1));
  return carriers;
}

/// How the nearest op that cares reads the result. Failing that, how the operands were extended.
static bool isMeantAsSigned(Operation *op, StringRef name) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (name.ends_with("ui") || type.isInteger(1) || type.isUnsignedInteger())
    return false;
  if (name == "fptosi" || name == "index_cast")
    return true;
  constexpr size_t reach = 200;
  llvm::SetVector<Value> values;
  values.insert(op->getResult(0));
  for (size_t next = 0; next < std::min(values.size(), reach); ++next) {
    for (OpOperand &use : values[next].getUses()) {
      if (std::optional<bool> isSigned = readsAsSigned(use.getOwner()))
        return *isSigned;
      for (Value carrier : carriersOf(use))
        if (getElementTypeOrSelf(carrier) == type)
          values.insert(carrier);
    }
  }
  return name == "subi" || name == "trunci" || llvm::any_of(op->getOperands(), [](Value operand) {
           Operation *source = operand.getDefiningOp();
           return !source || readsAsSigned(source).value_or(true);
         });
}

void watchOverflows(Machine &machine, Arithmetic &arithmetic, StringRef name, Operation *op) {
  Kind kind = arithmetic.kind = kindOf(name);
  if (!machine.options.overflows || kind == Kind::Other || kind > Kind::FromFloat ||
      (kind == Kind::Narrow && arithmetic.result.bits >= arithmetic.operands[0].bits))
    return;
  bool isSigned = arithmetic.promises & (NoSignedWrap | NoUnsignedWrap)
                      ? arithmetic.promises & NoSignedWrap
                      : isMeantAsSigned(op, name);
  arithmetic.watch = &machine.watches.try_emplace(op, OverflowWatch{isSigned}).first->second;
}

std::vector<Overflow> overflowsOf(const Machine &machine, Operation *root) {
  std::vector<Overflow> overflows;
  root->walk([&](Operation *op) {
    auto found = machine.watches.find(op);
    if (found == machine.watches.end() || !found->second.count)
      return;
    const OverflowWatch &watch = found->second;
    overflows.push_back({describeLocation(nearestPlaced(op)->getLoc()),
                         op->getName().getStringRef().str(), watch.count, watch.total,
                         watch.example});
  });
  return overflows;
}

} // namespace lockstep::interp
