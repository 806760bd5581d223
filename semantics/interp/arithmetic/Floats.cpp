// What float ops compute in one lane.
#include "semantics/interp/arithmetic/Loops.h"

#include <cmath>

namespace lockstep::interp {

using Rule = ArithmeticRules::mapped_type;

/// An op whose operands have the result's type. Their number is that of `F`'s parameters.
template <Speed How = Speed::Vectors, typename F>
static Rule uniform(F) {
  return [](Arithmetic &op) {
    withFloat(op.result, [&]<typename T>(T) {
      if constexpr (std::is_invocable_v<F, Lane &, T>)
        op.loops = op.arity == 1 ? loopsOf<How, F, T, T>() : op.loops;
      else if constexpr (std::is_invocable_v<F, Lane &, T, T>)
        op.loops = op.arity == 2 ? loopsOf<How, F, T, T, T>() : op.loops;
      else if (op.arity == 3)
        op.loops = loopsOf<How, F, T, T, T, T>();
    });
  };
}

/// A binary op that is exact or correctly rounded in f32, and so also serves f16 and bf16.
template <typename F>
static Rule basic(F function) {
  return [wide = uniform(function)](Arithmetic &op) {
    wide(op);
    if (op.arity == 2)
      withHalfFloat(op.result,
                    [&]<typename T>(T) { op.loops = loopsOf<Speed::Vectors, F, T, T, T>(); });
  };
}

/// The C library's f64 function, rounded once to the result's type.
static Rule library(double (*function)(double, double)) {
  Rule unary = uniform<Speed::Plain>([](Lane &lane, auto a) { return lane.function(a, 0); });
  Rule binary =
      uniform<Speed::Plain>([](Lane &lane, auto a, auto b) { return lane.function(a, b); });
  return [=](Arithmetic &op) {
    op.function = function;
    (op.arity == 1 ? unary : binary)(op);
  };
}

template <double (*Function)(double)>
static Rule library() {
  return library([](double a, double) { return Function(a); });
}

static void addLibrary(ArithmeticRules &rules) {
  rules["exp"] = library<std::exp>();
  rules["exp2"] = library<std::exp2>();
  rules["exp10"] = library([](double a, double) { return std::pow(10.0, a); });
  rules["expm1"] = library<std::expm1>();
  rules["log"] = library<std::log>();
  rules["log2"] = library<std::log2>();
  rules["log10"] = library<std::log10>();
  rules["log1p"] = library<std::log1p>();
  rules["sin"] = library<std::sin>();
  rules["cos"] = library<std::cos>();
  rules["tan"] = library<std::tan>();
  rules["asin"] = library<std::asin>();
  rules["acos"] = library<std::acos>();
  rules["atan"] = library<std::atan>();
  rules["sinh"] = library<std::sinh>();
  rules["cosh"] = library<std::cosh>();
  rules["tanh"] = library<std::tanh>();
  rules["asinh"] = library<std::asinh>();
  rules["acosh"] = library<std::acosh>();
  rules["atanh"] = library<std::atanh>();
  rules["erf"] = library<std::erf>();
  rules["erfc"] = library<std::erfc>();
  rules["cbrt"] = library<std::cbrt>();
  rules["sqrt"] = uniform<Speed::Plain>([](Lane &, auto a) { return std::sqrt(a); });
  rules["floor"] = library<std::floor>();
  rules["ceil"] = library<std::ceil>();
  rules["trunc"] = library<std::trunc>();
  rules["round"] = library<std::round>();
  rules["roundeven"] = library<std::nearbyint>();
  rules["powf"] = library(std::pow);
  rules["atan2"] = library(std::atan2);
  rules["remf"] = library(std::fmod);
  rules["copysign"] = library(std::copysign);
  // Two roundings, as every lowering has.
  rules["rsqrt"] = uniform<Speed::Plain>([](Lane &, auto a) { return 1 / std::sqrt(a); });
}

/// Of two numbers, with -0 below +0.
template <typename T>
static T greater(T a, T b) {
  return a > b || (a == b && std::signbit(b)) ? a : b;
}
template <typename T>
static T lesser(T a, T b) {
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

template <typename F>
static Rule fromInteger(F) {
  return [](Arithmetic &op) {
    withFloat(op.result, [&]<typename R>(R) {
      withInteger(op.operands[0],
                  [&]<typename T>(T) { op.loops = loopsOf<Speed::Plain, F, R, T>(); });
    });
  };
}

template <typename F>
static Rule toInteger(F, Arithmetic::Hazard hazard = Arithmetic::Hazard::None) {
  return [hazard](Arithmetic &op) {
    op.hazard = hazard;
    withInteger(op.result, [&]<typename R>(R) {
      withFloat(op.operands[0],
                [&]<typename T>(T) { op.loops = loopsOf<Speed::Plain, F, R, T>(); });
    });
  };
}

static void addConversions(ArithmeticRules &rules) {
  rules["sitofp"] = fromInteger([](Lane &lane, auto a) { return lane.toSigned(a); });
  rules["uitofp"] = fromInteger([](Lane &, auto a) { return a; });
  rules["fptosi"] = toInteger(
      [](Lane &lane, double a) {
        auto limit = double(uint64_t(1) << (lane.resultBits - 1));
        return lane.require(std::trunc(a) >= -limit && a < limit) ? int64_t(a) : 0;
      },
      Arithmetic::Hazard::Poison);
  rules["fptoui"] = toInteger(
      [](Lane &lane, double a) {
        auto half = double(uint64_t(1) << (lane.resultBits - 1));
        return lane.require(a > -1 && a < 2 * half) ? uint64_t(a) : 0;
      },
      Arithmetic::Hazard::Poison);
  rules["isnan"] = toInteger([](Lane &, double a) { return std::isnan(a); });
  rules["isinf"] = toInteger([](Lane &, double a) { return std::isinf(a); });
  rules["isfinite"] = toInteger([](Lane &, double a) { return std::isfinite(a); });
  rules["extf"] = rules["truncf"] = [](Arithmetic &op) {
    auto same = [](Lane &, auto a) { return a; };
    if (op.operands[0].bits == 32)
      withHalfFloat(op.result, [&]<typename R>(R) {
        op.loops = loopsOf<Speed::Vectors, decltype(same), R, float>();
      });
    if (op.result.bits == 32)
      withHalfFloat(op.operands[0], [&]<typename T>(T) {
        op.loops = loopsOf<Speed::Vectors, decltype(same), float, T>();
      });
    withFloat(op.result, [&]<typename R>(R) {
      withFloat(op.operands[0],
                [&]<typename T>(T) { op.loops = loopsOf<Speed::Vectors, decltype(same), R, T>(); });
    });
  };
}

static void compareFloats(Arithmetic &op) {
  auto compare = [](Lane &lane, auto a, auto b) {
    return (lane.outcomes & (a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered)) != 0;
  };
  auto use = [&]<typename T>(T) {
    op.loops = loopsOf<Speed::Vectors, decltype(compare), uint8_t, T, T>();
  };
  withFloat(op.operands[0], use);
  withHalfFloat(op.operands[0], use);
}

static void raiseToInteger(Arithmetic &op) {
  auto raise = [](Lane &lane, double a, auto b) {
    // A large exponent's parity is lost in an f64.
    double size = std::pow(std::abs(a), double(std::make_signed_t<decltype(b)>(b)));
    return b & 1 ? std::copysign(size, a) : size;
  };
  if (op.operands[1].bits == 8 * op.operands[1].bytes)
    withFloat(op.result, [&]<typename T>(T) {
      withInteger(op.operands[1], [&]<typename N>(N) {
        op.loops = loopsOf<Speed::Plain, decltype(raise), T, T, N>();
      });
    });
}

void addFloatRules(ArithmeticRules &rules) {
  rules["addf"] = basic([](Lane &, auto a, auto b) { return a + b; });
  rules["subf"] = basic([](Lane &, auto a, auto b) { return a - b; });
  rules["mulf"] = basic([](Lane &, auto a, auto b) { return a * b; });
  rules["divf"] = basic([](Lane &, auto a, auto b) { return a / b; });
  rules["negf"] = uniform([](Lane &, auto a) { return -a; });
  rules["absf"] = uniform([](Lane &, auto a) { return std::abs(a); });
  rules["fma"] = uniform([](Lane &, auto a, auto b, auto c) { return std::fma(a, b, c); });
  rules["maximumf"] =
      basic([](Lane &, auto a, auto b) { return std::isnan(a) ? a : greater(a, b); });
  rules["minimumf"] =
      basic([](Lane &, auto a, auto b) { return std::isnan(a) ? a : lesser(a, b); });
  rules["maxnumf"] =
      uniform([](Lane &, auto a, auto b) { return std::isnan(b) ? a : greater(a, b); });
  rules["minnumf"] =
      uniform([](Lane &, auto a, auto b) { return std::isnan(b) ? a : lesser(a, b); });
  rules["clampf"] = uniform<Speed::Plain>([](Lane &, auto a, auto low, auto high) {
    return std::isnan(a) ? a : greater(lesser(a, high), low);
  });
  rules["cmpf"] = compareFloats;
  rules["fpowi"] = raiseToInteger;
  addLibrary(rules);
  addConversions(rules);
}

} // namespace lockstep::interp
