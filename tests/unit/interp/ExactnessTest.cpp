#include "tests/unit/interp/Programs.h"

#include "llvm/Support/FormatVariadic.h"

using namespace lockstep;
using namespace lockstep::testing;

TEST_CASE("a broken promise gives poison, and a kept one the value") {
  auto [op, kept, broken] = GENERATE(table<std::string, std::string, std::string>(
      {{"arith.addi %a, %b overflow<nsw>", "-1, 1", "max, 1"},
       {"arith.addi %a, %b overflow<nuw>", "max, 1", "-1, 1"},
       {"arith.subi %a, %b overflow<nuw>", "2, 2", "1, 2"},
       {"arith.muli %a, %b overflow<nsw>", "max, -1", "max, 2"},
       {"llvm.mul %a, %b overflow<nuw>", "max, 2", "-1, -1"},
       {"arith.shli %a, %b overflow<nsw>", "-1, 3", "max, 1"},
       {"arith.divsi %a, %b exact", "-6, 3", "7, 2"},
       {"llvm.lshr exact %a, %b", "12, 2", "12, 3"},
       {"llvm.or disjoint %a, %b", "5, 2", "5, 4"}}));
  unsigned bits = GENERATE(7, 64, 100);
  auto body = [&](llvm::StringRef operands) {
    auto number = [&](llvm::StringRef text) {
      return text == "max" ? toString(llvm::APInt::getSignedMaxValue(bits), 10, true) : text.str();
    };
    auto [a, b] = operands.split(", ");
    return llvm::formatv("%a = arith.constant {1} : i{0} %b = arith.constant {2} : i{0}\n"
                         "%r = {3} : i{0}\nreturn %r",
                         bits, number(a), number(b), op)
        .str();
  };
  std::string type = "i" + std::to_string(bits);
  CAPTURE(op, bits);
  CHECK(evaluate(type, body(kept)).size() == 1);
  Problem problem = reject(type, body(broken));
  CHECK(problem.kind == ProblemKind::Undefined);
  CHECK(problem.location == "p:2:6");
}

static std::vector<std::string> overflowsOf(Program program) {
  std::vector<Overflow> overflows;
  program.options.overflows = &overflows;
  program.outputs();
  std::vector<std::string> lines;
  lines.reserve(overflows.size());
  for (const Overflow &each : overflows)
    lines.push_back(llvm::formatv("{0} {1} {2}/{3}: {4}", each.location, each.op, each.count,
                                  each.total, each.example));
  return lines;
}

TEST_CASE("overflows are counted for each op, in source order") {
  CHECK(overflowsOf({R"(!w = tensor<3xi32> !n = tensor<3xi8>
func.func @main(%x: !w, %y: f32) -> (!n, tensor<i8>) {
%n = arith.trunci %x : !w to !n
%fine = arith.addi %x, %x : !w
%unused = arith.fptosi %y : f32 to i8
%zero = arith.constant dense<0> : tensor<i8>
%dot = linalg.dot ins(%n, %n : !n, !n) outs(%zero : tensor<i8>) -> tensor<i8>
return %n, %dot : !n, tensor<i8> })",
                     {{300, -5, 9}, {128.5}}}) ==
        std::vector<std::string>{"p:3:6 arith.trunci 1/3: 300 became 44",
                                 "p:5:11 arith.fptosi 1/1: 128.5 does not fit a signed i8",
                                 "p:7:8 arith.muli 1/3: 1936 became -112"});
}

TEST_CASE("a result is read as signed or unsigned as its users read it") {
  auto [extension, expected] = GENERATE(table<std::string, std::string>(
      {{"extsi", "1/2: 200 became -56"}, {"extui", "1/2: -1 became 255"}}));
  CHECK(overflowsOf({R"(!w = tensor<2xi32> !n = tensor<2xi8>
func.func @main(%x: !w) -> !w {
%n = arith.trunci %x : !w to !n
%r = linalg.map { arith.)" +
                         extension + R"( } ins(%n : !n) outs(%x : !w)
return %r : !w })",
                     {{200, -1}}}) == std::vector{"p:3:6 arith.trunci " + expected});
}
