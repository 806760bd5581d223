// What integer ops compute in one lane.
#include "semantics/interp/arithmetic/Loops.h"

#include <bit>

namespace lockstep::interp {

using Hazard = Arithmetic::Hazard;
using Rule = ArithmeticRules::mapped_type;

template <Speed How = Speed::Vectors, typename F>
static Rule binary(F, Hazard hazard = Hazard::None) {
  return [hazard](Arithmetic &op) {
    op.hazard = hazard;
    if (op.arity == 2)
      withInteger(op.result, [&]<typename T>(T) { op.loops = loopsOf<How, F, T, T, T>(); });
  };
}

template <typename F>
static Rule unary(F) {
  return [](Arithmetic &op) {
    withInteger(op.result, [&]<typename T>(T) { op.loops = loopsOf<Speed::Plain, F, T, T>(); });
  };
}

template <typename F>
static Rule conversion(F) {
  return [](Arithmetic &op) {
    withUnsigned(op.result.bytes, [&]<typename R>(R) {
      withUnsigned(op.operands[0].bytes,
                   [&]<typename T>(T) { op.loops = loopsOf<Speed::Vectors, F, R, T>(); });
    });
  };
}

template <typename Divide>
static Rule signedDivision(Divide) {
  return binary<Speed::Plain>(
      [](Lane &lane, auto a, auto b) -> int64_t {
        bool overflows = lane.toSigned(b) == -1 && a == uint64_t(1) << (lane.bits - 1);
        return lane.require(b != 0 && !overflows) ? Divide()(lane.toSigned(a), lane.toSigned(b))
                                                  : 0;
      },
      Hazard::Division);
}

template <typename Divide>
static Rule unsignedDivision(Divide) {
  return binary<Speed::Plain>(
      [](Lane &lane, auto a, auto b) { return lane.require(b != 0) ? Divide()(a, b) : 0; },
      Hazard::Division);
}

static void addDivisions(ArithmeticRules &rules) {
  rules["divui"] = unsignedDivision([](uint64_t a, uint64_t b) { return a / b; });
  rules["remui"] = unsignedDivision([](uint64_t a, uint64_t b) { return a % b; });
  rules["ceildivui"] =
      unsignedDivision([](uint64_t a, uint64_t b) { return a / b + (a % b != 0); });
  rules["divsi"] = signedDivision([](int64_t a, int64_t b) { return a / b; });
  rules["floordivsi"] = signedDivision(
      [](int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); });
  rules["ceildivsi"] = signedDivision(
      [](int64_t a, int64_t b) { return a / b + (a % b != 0 && (a < 0) == (b < 0)); });
  rules["remsi"] = binary<Speed::Plain>(
      [](Lane &lane, auto a, auto b) -> int64_t {
        int64_t divisor = llvm::SignExtend64(b, lane.bits);
        return lane.require(b != 0) && divisor != -1 ? lane.toSigned(a) % divisor : 0;
      },
      Hazard::Division);
  rules["ipowi"] = binary<Speed::Plain>(
      [](Lane &lane, auto a, auto b) -> uint64_t {
        uint64_t base = llvm::SignExtend64(a, lane.bits);
        if (lane.toSigned(b) < 0 && base != 1 && base != ~uint64_t(0))
          return lane.require(a != 0), 0;
        uint64_t power = 1;
        for (; b; b >>= 1, base *= base)
          power *= b & 1 ? base : 1;
        return power;
      },
      Hazard::Division);
}

static void addShifts(ArithmeticRules &rules) {
  rules["shli"] = binary(
      [](Lane &lane, auto a, auto b) { return lane.require(b < lane.bits) ? 1U * a << b : 0; },
      Hazard::Poison);
  rules["shrui"] =
      binary([](Lane &lane, auto a, auto b) { return lane.require(b < lane.bits) ? a >> b : 0; },
             Hazard::Poison);
  rules["shrsi"] =
      binary([](Lane &lane, auto a,
                auto b) { return lane.require(b < lane.bits) ? lane.toSigned(a) >> b : 0; },
             Hazard::Poison);
}

static void compareIntegers(Arithmetic &op) {
  auto compare = [](Lane &lane, auto a, auto b) {
    // Flipping the sign bit orders signed values as unsigned ones.
    decltype(a) flip = uint64_t((lane.outcomes & AsSigned) != 0) << (lane.bits - 1);
    return (lane.outcomes & (a == b ? Equal : (a ^ flip) < (b ^ flip) ? Less : Greater)) != 0;
  };
  withInteger(op.operands[0], [&]<typename T>(T) {
    op.loops = loopsOf<Speed::Vectors, decltype(compare), uint8_t, T, T>();
  });
}

static void selectLanes(Arithmetic &op) {
  auto select = [](Lane &, uint8_t condition, auto a, auto b) { return condition ? a : b; };
  op.isSelect = true;
  withUnsigned(op.result.bytes, [&]<typename T>(T) {
    op.loops = loopsOf<Speed::Vectors, decltype(select), T, uint8_t, T, T>();
  });
}

void addIntegerRules(ArithmeticRules &rules) {
  rules["addi"] = binary([](Lane &, auto a, auto b) { return a + b; });
  rules["subi"] = binary([](Lane &, auto a, auto b) { return a - b; });
  rules["muli"] = binary([](Lane &, auto a, auto b) { return 1U * a * b; });
  rules["andi"] = binary([](Lane &, auto a, auto b) { return a & b; });
  rules["ori"] = binary([](Lane &, auto a, auto b) { return a | b; });
  rules["xori"] = binary([](Lane &, auto a, auto b) { return a ^ b; });
  rules["minui"] = binary([](Lane &, auto a, auto b) { return a < b ? a : b; });
  rules["maxui"] = binary([](Lane &, auto a, auto b) { return a > b ? a : b; });
  rules["minsi"] = binary(
      [](Lane &lane, auto a, auto b) { return lane.toSigned(a) < lane.toSigned(b) ? a : b; });
  rules["maxsi"] = binary(
      [](Lane &lane, auto a, auto b) { return lane.toSigned(a) > lane.toSigned(b) ? a : b; });
  rules["mulhighui"] = binary<Speed::Plain>([](Lane &lane, auto a, auto b) {
    return static_cast<unsigned __int128>(a) * b >> lane.bits;
  });
  rules["mulhighsi"] = binary<Speed::Plain>([](Lane &lane, auto a, auto b) {
    return __int128(lane.toSigned(a)) * lane.toSigned(b) >> lane.bits;
  });
  addDivisions(rules);
  addShifts(rules);

  rules["absi"] = unary([](Lane &lane, auto a) { return lane.toSigned(a) < 0 ? 0 - a : a; });
  rules["ctpop"] = unary([](Lane &, auto a) { return std::popcount(a); });
  rules["ctlz"] = unary([](Lane &lane, auto a) { return lane.bits - std::bit_width(a); });
  rules["cttz"] = unary([](Lane &lane, auto a) { return a ? std::countr_zero(a) : lane.bits; });

  rules["extsi"] = rules["index_cast"] =
      conversion([](Lane &lane, auto a) { return lane.toSigned(a); });
  rules["extui"] = rules["trunci"] = rules["index_castui"] = rules["bitcast"] =
      conversion([](Lane &, auto a) { return a; });
  rules["cmpi"] = compareIntegers;
  rules["select"] = selectLanes;
}

} // namespace lockstep::interp
