#include "tests/unit/interp/Programs.h"

#include <cmath>
#include <random>

using namespace lockstep;
using namespace lockstep::testing;
using Row = std::vector<double>;

/// `op` on tensors of `type`, giving `result`.
static Program elementwise(const std::string &op, const std::string &type, const Values &operands,
                           const std::string &result = "", bool isCast = false) {
  auto tensor = [&](const std::string &element) {
    return "tensor<" + std::to_string(operands[0].size()) + "x" + element + ">";
  };
  std::string parameters;
  std::string names;
  for (size_t n = 0; n < operands.size(); ++n) {
    std::string name = (n ? ", %a" : "%a") + std::to_string(n);
    names += name;
    parameters += name + ": " + tensor(type);
  }
  std::string out = tensor(result.empty() ? type : result);
  return {"func.func @main(" + parameters + ") -> " + out + " {\n%r = " + op + " " + names + " : " +
              tensor(type) + (isCast ? " to " + out : "") + "\nreturn %r : " + out + "}",
          operands};
}

static Row compute(const std::string &op, const std::string &type, const Values &operands,
                   const std::string &result = "") {
  return elementwise(op, type, operands, result).outputs()[0];
}

static Row convert(const std::string &op, const std::string &from, const std::string &to,
                   const Row &values) {
  return elementwise(op, from, {values}, to, true).outputs()[0];
}

TEST_CASE("integer ops agree with APInt at every width") {
  using llvm::APInt;
  using Reference = APInt (*)(const APInt &, const APInt &);
  static const std::pair<const char *, Reference> ops[] = {
      {"addi", [](auto &a, auto &b) { return a + b; }},
      {"subi", [](auto &a, auto &b) { return a - b; }},
      {"muli", [](auto &a, auto &b) { return a * b; }},
      {"divsi", [](auto &a, auto &b) { return a.sdiv(b); }},
      {"divui", [](auto &a, auto &b) { return a.udiv(b); }},
      {"remsi", [](auto &a, auto &b) { return a.srem(b); }},
      {"remui", [](auto &a, auto &b) { return a.urem(b); }},
      {"maxsi", [](auto &a, auto &b) { return a.sgt(b) ? a : b; }},
      {"minui", [](auto &a, auto &b) { return a.ult(b) ? a : b; }},
      {"floordivsi",
       [](auto &a, auto &b) { return llvm::APIntOps::RoundingSDiv(a, b, APInt::Rounding::DOWN); }},
      {"ceildivsi",
       [](auto &a, auto &b) { return llvm::APIntOps::RoundingSDiv(a, b, APInt::Rounding::UP); }}};
  unsigned bits = GENERATE(4, 8, 11, 16, 20, 32, 47, 64, 65, 128, 300);
  Values operands(2);
  for (int a = -7; a <= 7; ++a) {
    for (int b : {-8, -3, -1, 1, 2, 7}) {
      operands[0].push_back(std::ldexp(a, int(std::min(bits, 50U)) - 4));
      operands[1].push_back(b);
    }
  }
  for (auto [name, reference] : ops) {
    Row expected;
    for (auto [a, b] : llvm::zip(operands[0], operands[1]))
      expected.push_back(reference(APInt(bits, int64_t(a), true), APInt(bits, int64_t(b), true))
                             .sextOrTrunc(64)
                             .signedRoundToDouble());
    CAPTURE(name, bits);
    CHECK(compute(std::string("arith.") + name, "i" + std::to_string(bits), operands) == expected);
  }
}

TEST_CASE("shifts, comparisons and casts respect an odd width's sign bit") {
  CHECK(compute("arith.shrsi", "i5", {{-16, 15, -1}, {2, 2, 4}}) == Row{-4, 3, -1});
  CHECK(compute("arith.shrui", "i5", {{-16, -1}, {2, 4}}) == Row{4, 1});
  CHECK(compute("arith.shli", "i5", {{3, -1}, {3, 4}}) == Row{-8, -16});
  CHECK(compute("arith.cmpi slt,", "i5", {{-1, 1, 2}, {1, -1, 2}}, "i1") == Row{1, 0, 0});
  CHECK(compute("arith.cmpi ule,", "i5", {{-1, 1, 2}, {1, -1, 2}}, "i1") == Row{0, 1, 1});
  CHECK(compute("math.ctlz", "i5", {{0, 1, -1}}) == Row{5, 4, 0});
  CHECK(convert("arith.extsi", "i5", "i20", {-3, 7}) == Row{-3, 7});
  CHECK(convert("arith.extui", "i5", "i20", {-3, 7}) == Row{29, 7});
  CHECK(convert("arith.trunci", "i32", "i5", {49, 7}) == Row{-15, 7});
  CHECK(convert("arith.uitofp", "i8", "f32", {-1}) == Row{255});
  CHECK(convert("arith.fptosi", "f32", "i8", {-128.75, 127.5}) == Row{-128, 127});
}

TEST_CASE("small floats round once, to nearest and even") {
  CHECK(compute("arith.addf", "f16", {{2048, 2048, 65504}, {1, 3, 16}}) ==
        Row{2048, 2052, HUGE_VAL});
  CHECK(compute("arith.addf", "bf16", {{256, 256}, {1, 3}}) == Row{256, 260});
  CHECK(compute("arith.mulf", "f8E4M3FN", {{1.125}, {1.125}}) == Row{1.25});
  // Through f32 these would land on a tie and round down.
  CHECK(convert("arith.truncf", "f64", "f16", {2049 + 0x1p-30}) == Row{2050});
  CHECK(convert("arith.truncf", "f64", "bf16", {257 + 0x1p-30}) == Row{258});
  CHECK(convert("arith.sitofp", "i32", "bf16", {0x1p30 + 0x1p22 + 1}) == Row{0x1p30 + 0x1p23});
}

TEST_CASE("fma rounds once") {
  CHECK(compute("math.fma", "f32", {{1 + 0x1p-13}, {1 - 0x1p-13}, {-1}}) == Row{-0x1p-26});
  CHECK(compute("math.fma", "f16", {{1 + 0x1p-7}, {1 - 0x1p-7}, {-1}}) == Row{-0x1p-14});
}

TEST_CASE("min and max treat NaN and the sign of zero as IEEE 754 does") {
  Values operands{{NAN, 1, -0.0, 0.0}, {1, NAN, 0.0, -0.0}};
  Row maximum = compute("arith.maximumf", "f32", operands);
  CHECK((std::isnan(maximum[0]) && std::isnan(maximum[1])));
  CHECK((!std::signbit(maximum[2]) && !std::signbit(maximum[3])));
  Row minimum = compute("arith.minnumf", "f32", operands);
  CHECK(minimum == Row{1, 1, 0, 0});
  CHECK((std::signbit(minimum[2]) && std::signbit(minimum[3])));
  CHECK(compute("arith.cmpf une,", "f32", operands, "i1") == Row{1, 1, 0, 0});
  CHECK(compute("arith.cmpf oge,", "f32", operands, "i1") == Row{0, 0, 1, 1});
}

TEST_CASE("math functions give the nearest f32") {
  CHECK(compute("math.exp", "f32", {{1}}) == Row{2.718281828459045F});
  CHECK(compute("math.tanh", "f32", {{0.5}}) == Row{0.46211715726000974F});
  CHECK(compute("math.roundeven", "f32", {{2.5, -3.5}}) == Row{2, -4});
}

TEST_CASE("arithmetic without a result is reported at its op") {
  auto [program, message] = GENERATE(table<Program, std::string>(
      {{elementwise("arith.divsi", "i8", {{1, 1}, {1, 0}}), "division by zero"},
       {elementwise("arith.divsi", "i8", {{-128}, {-1}}), "overflows"},
       {elementwise("arith.shli", "i8", {{1, 1}, {7, 8}}), "reaches element [1] of output 0"},
       {elementwise("arith.fptosi", "f32", {{128}}, "i8", true), "reaches element [0]"}}));
  Problem problem = program.problem();
  CHECK(problem.kind == ProblemKind::Undefined);
  CHECK(problem.location == "p:2:6");
  CHECK_THAT(problem.message, Catch::Contains(message));
}

TEST_CASE("a float is normal or not by its own format") {
  CHECK(compute("math.isnormal", "f16", {{0x1p-14, 0x1p-15, 0, HUGE_VAL}}, "i1") ==
        Row{1, 0, 0, 0});
}

TEST_CASE("small floats multiply-add and narrow as APFloat does") {
  using llvm::APFloat;
  auto [type, format] = GENERATE(
      table<std::string, const llvm::fltSemantics *>({{"f16", &APFloat::IEEEhalf()},
                                                      {"bf16", &APFloat::BFloat()},
                                                      {"f8E5M2", &APFloat::Float8E5M2()},
                                                      {"f6E2M3FN", &APFloat::Float6E2M3FN()}}));
  std::mt19937 random(1);
  unsigned bits = APFloat::getSizeInBits(*format);
  Values operands(3);
  Row fused;
  Row wide;
  Row narrowed;
  while (fused.size() < 20000) {
    auto draw = [&] { return APFloat(*format, llvm::APInt(32, random()).trunc(bits)); };
    std::array x{draw(), draw(), draw()};
    if (!llvm::all_of(x, std::mem_fn(&APFloat::isFinite)))
      continue;
    for (auto [row, value] : llvm::zip(operands, x))
      row.push_back(value.convertToDouble());
    APFloat next = x[0];
    next.next(!next.isNegative());
    // At a tie, or just beside one.
    wide.push_back((operands[0].back() + next.convertToDouble()) / 2 *
                   (1 + (int(random() % 3) - 1) * 0x1p-40));
    APFloat rounded(wide.back());
    bool inexact = false;
    rounded.convert(*format, APFloat::rmNearestTiesToEven, &inexact);
    narrowed.push_back(rounded.convertToDouble());
    x[0].fusedMultiplyAdd(x[1], x[2], APFloat::rmNearestTiesToEven);
    fused.push_back(x[0].convertToDouble());
  }
  CAPTURE(type);
  CHECK((compute("math.fma", type, operands) == fused));
  CHECK((convert("arith.truncf", "f64", type, wide) == narrowed));
}

TEST_CASE("rows of 16-bit floats agree with APFloat") {
  using llvm::APFloat;
  std::string type = GENERATE("f16", "bf16");
  const llvm::fltSemantics &format = type == "f16" ? APFloat::IEEEhalf() : APFloat::BFloat();
  Values operands(2);
  Values expected(4);
  for (unsigned bits = 1; bits < 0x7C00; bits += 7) {
    APFloat a(format, llvm::APInt(16, bits));
    APFloat b(format, llvm::APInt(16, (bits * 40503 % 0x7BFF + 1) | (bits & 8) << 12));
    operands[0].push_back(a.convertToDouble());
    operands[1].push_back(b.convertToDouble());
    for (auto [row, value] : llvm::zip(expected, std::array{a + b, a - b, a * b, a / b}))
      row.push_back(value.convertToDouble());
  }
  for (auto [name, row] : llvm::zip(std::array{"addf", "subf", "mulf", "divf"}, expected))
    CHECK(compute(std::string("arith.") + name, type, operands) == row);
}
