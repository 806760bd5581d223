// What the CPU has no loops for: wide integers and floats, rounding modes, and rare operations.
// These run lane by lane on LLVM's arbitrary-precision numbers.
#include "semantics/interp/arithmetic/Loops.h"

#include "llvm/ADT/APSInt.h"

using llvm::APFloat;
using llvm::APInt;
namespace ops = llvm::APIntOps;

namespace lockstep::interp {

APInt readLane(Format format, const void *row, size_t lane) {
  APInt value(8 * format.bytes, 0);
  llvm::LoadIntFromMemory(value, static_cast<const uint8_t *>(row) + lane * format.bytes,
                          format.bytes);
  return value.trunc(format.bits);
}

/// One lane's operands.
struct WideLane {
  const Arithmetic &op;
  APInt a, b, c;
  bool defined = true;

  unsigned bits() const { return op.result.bits; }
  APFloat x() const { return {*op.operands[0].semantics, a}; }
  APFloat y() const { return {*op.operands[1].semantics, b}; }
  APFloat z() const { return {*op.operands[2].semantics, c}; }
  bool require(bool holds) {
    defined &= holds;
    return holds;
  }
  bool dividesSigned() { return require(!b.isZero() && !(a.isMinSignedValue() && b.isAllOnes())); }
  bool shifts() { return require(b.ult(bits())); }
};

static bool byLane(const Arithmetic &op, void *result, const void *a, const void *b, const void *c,
                   size_t count) {
  WideLane lane{op, APInt(), APInt(), APInt()};
  for (size_t i = 0; i < count; ++i) {
    lane.a = readLane(op.operands[0], a, i);
    if (op.arity > 1)
      lane.b = readLane(op.operands[1], b, i);
    if (op.arity > 2)
      lane.c = readLane(op.operands[2], c, i);
    llvm::StoreIntToMemory(
        op.onWideLane(lane).zextOrTrunc(op.result.bits).zext(8 * op.result.bytes),
        static_cast<uint8_t *>(result) + i * op.result.bytes, op.result.bytes);
  }
  return lane.defined;
}

static constexpr auto nearest = APFloat::rmNearestTiesToEven;

static APInt truth(bool value) { return {1, value}; }

static APInt power(WideLane &l) {
  APInt result(l.bits(), 1);
  if (l.b.isNegative() && !l.a.isOne() && !l.a.isAllOnes())
    return l.require(!l.a.isZero()), APInt(l.bits(), 0);
  for (; !l.b.isZero(); l.b.lshrInPlace(1), l.a *= l.a)
    if (l.b[0])
      result *= l.a;
  return result;
}

static APInt compareIntegers(WideLane &l) {
  bool isLess = l.op.outcomes & AsSigned ? l.a.slt(l.b) : l.a.ult(l.b);
  return truth(l.op.outcomes & (l.a == l.b ? Equal : isLess ? Less : Greater));
}

static APInt compareFloats(WideLane &l) {
  static constexpr Outcome outcomes[] = {Less, Equal, Greater, Unordered};
  return truth(l.op.outcomes & outcomes[l.x().compare(l.y())]);
}

template <APInt (APInt::*Operation)(const APInt &, bool &) const>
static APInt overflows(WideLane &l) {
  bool overflow = false;
  (void)(l.a.*Operation)(l.b, overflow);
  return truth(overflow);
}

static APInt convertFloat(WideLane &l, llvm::RoundingMode mode) {
  APFloat value = l.x();
  const llvm::fltSemantics &to = *l.op.result.semantics;
  bool inexact = false;
  if (!l.require((!value.isNaN() || APFloat::semanticsHasNaN(to)) &&
                 (!value.isNegative() || APFloat::semanticsHasSignedRepr(to))))
    return l.a;
  value.convert(to, mode, &inexact);
  return value.bitcastToAPInt();
}

/// f8E8M0FNU is the exponent field of an f32.
static APInt keepExponent(WideLane &l) {
  APFloat value = l.x();
  bool inexact = false;
  value.convert(APFloat::IEEEsingle(), nearest, &inexact);
  return value.bitcastToAPInt().lshr(23);
}

static APInt fromInteger(WideLane &l, bool isSigned, llvm::RoundingMode mode) {
  APFloat value(*l.op.result.semantics);
  if (l.require(!isSigned || !l.a.isNegative() ||
                APFloat::semanticsHasSignedRepr(value.getSemantics())))
    value.convertFromAPInt(l.a, isSigned, mode);
  return value.bitcastToAPInt();
}

static APInt toInteger(WideLane &l, bool isSigned, llvm::RoundingMode mode) {
  llvm::APSInt value(l.bits(), !isSigned);
  bool isExact = false;
  l.require(!(l.x().convertToInteger(value, mode, &isExact) & APFloat::opInvalidOp));
  return value;
}

template <llvm::RoundingMode Mode>
static APInt toIntegral(WideLane &l) {
  APFloat value = l.x();
  value.roundToIntegral(Mode);
  return value.bitcastToAPInt();
}

static APInt fusedMultiplyAdd(WideLane &l) {
  APFloat value = l.x();
  value.fusedMultiplyAdd(l.y(), l.z(), nearest);
  return value.bitcastToAPInt();
}

static APInt remainder(WideLane &l) {
  APFloat value = l.x();
  value.mod(l.y());
  return value.bitcastToAPInt();
}

static APInt raiseToInteger(WideLane &l) {
  bool inexact = false;
  APFloat base = l.x();
  base.convert(APFloat::IEEEdouble(), nearest, &inexact);
  APFloat value(std::pow(std::abs(base.convertToDouble()), l.b.signedRoundToDouble()));
  if (base.isNegative() && l.b[0])
    value.changeSign();
  value.convert(*l.op.result.semantics, nearest, &inexact);
  return value.bitcastToAPInt();
}

static APInt scale(WideLane &l) {
  auto exponent = int(l.b.sext(l.b.getBitWidth() + 32).truncSSat(20).getSExtValue());
  return scalbn(l.x(), exponent, nearest).bitcastToAPInt();
}

namespace {
struct WideRule {
  const char *name;
  unsigned arity;
  APInt (*compute)(WideLane &);
  Arithmetic::Hazard hazard = Arithmetic::Hazard::None;
};
} // namespace

static constexpr auto division = Arithmetic::Hazard::Division;
static constexpr auto poison = Arithmetic::Hazard::Poison;
using L = WideLane &;
using Mode = llvm::RoundingMode;

// clang-format off
static constexpr WideRule onIntegers[] = {
    {"addi", 2, [](L l) { return l.a + l.b; }},
    {"subi", 2, [](L l) { return l.a - l.b; }},
    {"muli", 2, [](L l) { return l.a * l.b; }},
    {"andi", 2, [](L l) { return l.a & l.b; }},
    {"ori", 2, [](L l) { return l.a | l.b; }},
    {"xori", 2, [](L l) { return l.a ^ l.b; }},
    {"minui", 2, [](L l) { return ops::umin(l.a, l.b); }},
    {"maxui", 2, [](L l) { return ops::umax(l.a, l.b); }},
    {"minsi", 2, [](L l) { return ops::smin(l.a, l.b); }},
    {"maxsi", 2, [](L l) { return ops::smax(l.a, l.b); }},
    {"mulhighui", 2, [](L l) { return ops::mulhu(l.a, l.b); }},
    {"mulhighsi", 2, [](L l) { return ops::mulhs(l.a, l.b); }},
    {"divui", 2, [](L l) { return l.require(!l.b.isZero()) ? l.a.udiv(l.b) : l.a; }, division},
    {"remui", 2, [](L l) { return l.require(!l.b.isZero()) ? l.a.urem(l.b) : l.a; }, division},
    {"remsi", 2, [](L l) { return l.require(!l.b.isZero()) ? l.a.srem(l.b) : l.a; }, division},
    {"divsi", 2, [](L l) { return l.dividesSigned() ? l.a.sdiv(l.b) : l.a; }, division},
    {"ceildivui", 2, [](L l) {
       return l.require(!l.b.isZero()) ? ops::RoundingUDiv(l.a, l.b, APInt::Rounding::UP) : l.a;
     }, division},
    {"ceildivsi", 2, [](L l) {
       return l.dividesSigned() ? ops::RoundingSDiv(l.a, l.b, APInt::Rounding::UP) : l.a;
     }, division},
    {"floordivsi", 2, [](L l) {
       return l.dividesSigned() ? ops::RoundingSDiv(l.a, l.b, APInt::Rounding::DOWN) : l.a;
     }, division},
    {"ipowi", 2, power, division},
    {"shli", 2, [](L l) { return l.shifts() ? l.a.shl(l.b) : l.a; }, poison},
    {"shrui", 2, [](L l) { return l.shifts() ? l.a.lshr(l.b) : l.a; }, poison},
    {"shrsi", 2, [](L l) { return l.shifts() ? l.a.ashr(l.b) : l.a; }, poison},
    {"absi", 1, [](L l) { return l.a.abs(); }},
    {"ctpop", 1, [](L l) { return APInt(32, l.a.popcount()); }},
    {"ctlz", 1, [](L l) { return APInt(32, l.a.countl_zero()); }},
    {"cttz", 1, [](L l) { return APInt(32, l.a.countr_zero()); }},
    {"extsi", 1, [](L l) { return l.a.sextOrTrunc(l.bits()); }},
    {"index_cast", 1, [](L l) { return l.a.sextOrTrunc(l.bits()); }},
    {"extui", 1, [](L l) { return l.a; }},
    {"trunci", 1, [](L l) { return l.a; }},
    {"index_castui", 1, [](L l) { return l.a; }},
    {"bitcast", 1, [](L l) { return l.a; }},
    {"cmpi", 2, compareIntegers},
    {"select", 3, [](L l) { return l.a.isZero() ? l.c : l.b; }},
    {"sitofp", 1, [](L l) { return fromInteger(l, true, nearest); }, poison},
    {"uitofp", 1, [](L l) { return fromInteger(l, false, nearest); }},
    {"sitofp.rounded", 1, [](L l) { return fromInteger(l, true, Mode(l.op.outcomes)); }, poison},
    {"uitofp.rounded", 1, [](L l) { return fromInteger(l, false, Mode(l.op.outcomes)); }},
    {"sadd.sat", 2, [](L l) { return l.a.sadd_sat(l.b); }},
    {"uadd.sat", 2, [](L l) { return l.a.uadd_sat(l.b); }},
    {"ssub.sat", 2, [](L l) { return l.a.ssub_sat(l.b); }},
    {"usub.sat", 2, [](L l) { return l.a.usub_sat(l.b); }},
    {"sshl.sat", 2, [](L l) { return l.shifts() ? l.a.sshl_sat(l.b) : l.a; }, poison},
    {"ushl.sat", 2, [](L l) { return l.shifts() ? l.a.ushl_sat(l.b) : l.a; }, poison},
    {"sadd.overflows", 2, overflows<&APInt::sadd_ov>},
    {"uadd.overflows", 2, overflows<&APInt::uadd_ov>},
    {"ssub.overflows", 2, overflows<&APInt::ssub_ov>},
    {"usub.overflows", 2, overflows<&APInt::usub_ov>},
    {"smul.overflows", 2, overflows<&APInt::smul_ov>},
    {"umul.overflows", 2, overflows<&APInt::umul_ov>},
    {"scmp", 2, [](L l) { return APInt(l.bits(), l.a.sgt(l.b) - l.a.slt(l.b), true); }},
    {"ucmp", 2, [](L l) { return APInt(l.bits(), l.a.ugt(l.b) - l.a.ult(l.b), true); }},
    {"fshl", 3, [](L l) { return l.a.concat(l.b).shl(l.c.urem(l.bits())).lshr(l.bits()); }},
    {"fshr", 3, [](L l) { return l.a.concat(l.b).lshr(l.c.urem(l.bits())); }},
    {"bitreverse", 1, [](L l) { return l.a.reverseBits(); }},
    {"bswap", 1, [](L l) { return l.require(l.bits() % 16 == 0) ? l.a.byteSwap() : l.a; }, poison},
};

static constexpr WideRule onFloats[] = {
    {"addf", 2, [](L l) { return (l.x() + l.y()).bitcastToAPInt(); }},
    {"subf", 2, [](L l) { return (l.x() - l.y()).bitcastToAPInt(); }},
    {"mulf", 2, [](L l) { return (l.x() * l.y()).bitcastToAPInt(); }},
    {"divf", 2, [](L l) { return (l.x() / l.y()).bitcastToAPInt(); }},
    {"remf", 2, remainder},
    {"fma", 3, fusedMultiplyAdd},
    {"negf", 1, [](L l) { return neg(l.x()).bitcastToAPInt(); }},
    {"absf", 1, [](L l) { return abs(l.x()).bitcastToAPInt(); }},
    {"copysign", 2, [](L l) { return APFloat::copySign(l.x(), l.y()).bitcastToAPInt(); }},
    {"maximumf", 2, [](L l) { return maximum(l.x(), l.y()).bitcastToAPInt(); }},
    {"minimumf", 2, [](L l) { return minimum(l.x(), l.y()).bitcastToAPInt(); }},
    {"maxnumf", 2, [](L l) { return maximumnum(l.x(), l.y()).bitcastToAPInt(); }},
    {"minnumf", 2, [](L l) { return minimumnum(l.x(), l.y()).bitcastToAPInt(); }},
    {"floor", 1, toIntegral<Mode::TowardNegative>},
    {"ceil", 1, toIntegral<Mode::TowardPositive>},
    {"trunc", 1, toIntegral<Mode::TowardZero>},
    {"round", 1, toIntegral<Mode::NearestTiesToAway>},
    {"roundeven", 1, toIntegral<nearest>},
    {"cmpf", 2, compareFloats},
    {"isnan", 1, [](L l) { return truth(l.x().isNaN()); }},
    {"isinf", 1, [](L l) { return truth(l.x().isInfinity()); }},
    {"isfinite", 1, [](L l) { return truth(l.x().isFinite()); }},
    {"isnormal", 1, [](L l) { return truth(l.x().isNormal()); }},
    {"is.fpclass", 1, [](L l) { return truth(l.x().classify() & l.op.outcomes); }},
    {"bitcast", 1, [](L l) { return l.a; }},
    {"extf", 1, [](L l) { return convertFloat(l, nearest); }},
    {"truncf", 1, [](L l) { return convertFloat(l, nearest); }, poison},
    {"truncf.rounded", 1, [](L l) { return convertFloat(l, Mode(l.op.outcomes)); }, poison},
    {"truncf.exponent", 1, keepExponent},
    {"fptosi", 1, [](L l) { return toInteger(l, true, Mode::TowardZero); }, poison},
    {"fptoui", 1, [](L l) { return toInteger(l, false, Mode::TowardZero); }, poison},
    {"lround", 1, [](L l) { return toInteger(l, true, Mode::NearestTiesToAway); }, poison},
    {"lrint", 1, [](L l) { return toInteger(l, true, nearest); }, poison},
    {"fpowi", 2, raiseToInteger},
    {"ldexp", 2, scale},
};
// clang-format on

void addAnyWidthRules(ArithmeticRules &rules) {
  auto add = [&](llvm::ArrayRef<WideRule> table, bool takesFloats) {
    for (const WideRule &wide : table) {
      auto &rule = rules[wide.name];
      rule = [native = std::move(rule), &wide, takesFloats](Arithmetic &op) {
        if (native)
          native(op);
        if (op.loops.narrow || op.arity != wide.arity ||
            bool(op.operands[0].semantics) != takesFloats)
          return;
        op.onWideLane = wide.compute;
        op.hazard = wide.hazard;
        op.isSelect = llvm::StringRef(wide.name) == "select";
        op.loops = {byLane, byLane};
      };
    }
  };
  add(onIntegers, false);
  add(onFloats, true);
}

} // namespace lockstep::interp
