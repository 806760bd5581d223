#include "tests/unit/interp/Programs.h"

using namespace lockstep;
using namespace lockstep::testing;
using Catch::Contains;

TEST_CASE("an undefined value that is dropped does no harm") {
  CHECK(evaluate("vector<2xi32>, tensor<1xi32>", R"(
    %u = ub.poison : vector<2xi32>
    %one = arith.constant 1 : i32
    %half = vector.insert %one, %u[0] : i32 into vector<2xi32>
    %quotient = arith.divsi %half, %half : vector<2xi32>
    %first = arith.constant dense<[true, false]> : vector<2xi1>
    %swapped = vector.shuffle %half, %u [3, 0] : vector<2xi32>, vector<2xi32>
    %r = arith.select %first, %quotient, %swapped : vector<2xi1>, vector<2xi32>
    %c1 = arith.constant 1 : index
    %e = tensor.empty() : tensor<2xi32>
    %part = tensor.insert %one into %e[%c1] : tensor<2xi32>
    %twice = linalg.add ins(%part, %part : tensor<2xi32>, tensor<2xi32>)
        outs(%e : tensor<2xi32>) -> tensor<2xi32>
    %s = tensor.extract_slice %twice[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
    return %r, %s)") == Values{{1, 1}, {2}});
}

TEST_CASE("an undefined value that matters is reported at its origin") {
  auto [use, reached] = GENERATE(table<std::string, std::string>(
      {{"%r = arith.addi %x, %x : index", "element [] of output 0"},
       {"%r = memref.load %m[%x] : memref<2xindex>", "an address in 'memref.load' at p:4"},
       {R"(%b = arith.cmpi eq, %x, %c0 : index
           scf.if %b {}
           %r = arith.constant 0 : index)",
        "a branch in 'scf.if' at p:5"}}));
  Problem problem = reject("index", R"(%c0 = arith.constant 0 : index
    %m = memref.alloc() : memref<2xindex>
    %x = memref.load %m[%c0] : memref<2xindex>
    )" + use + "\nreturn %r");
  CHECK(problem.kind == ProblemKind::Undefined);
  CHECK(problem.location == "p:2:10");
  CHECK_THAT(problem.message, Contains("'memref.alloc' reaches " + reached));
}

TEST_CASE("the origin is told apart from hundreds of others") {
  int guilty = GENERATE(0, 254, 255, 599);
  std::string body;
  for (int n = 0; n < 600; ++n)
    body += "%e" + std::to_string(n) + " = tensor.empty() : tensor<2xf32>\n";
  Problem problem = reject("tensor<2xf32>", body + "return %e" + std::to_string(guilty));
  CHECK_THAT(problem.location, Catch::StartsWith("p:" + std::to_string(guilty + 1) + ":"));
}

TEST_CASE("a misuse of memory is reported at its op, also in LLVM") {
  auto [misuse, message] = GENERATE(table<std::string, std::string>(
      {{"memref.store %x, %m[%c2] : memref<2xi32>", "out of bounds"},
       {"memref.dealloc %m : memref<2xi32> memref.store %x, %m[%c0] : memref<2xi32>", "freed"},
       {"memref.dealloc %m : memref<2xi32> memref.dealloc %m : memref<2xi32>", "this frees"},
       {"%g = memref.get_global @g : memref<i32> memref.store %x, %g[] : memref<i32>",
        "writes to a constant"}}));
  std::string passes = GENERATE(as<std::string>(), "", toLlvm);
  Problem problem = Program{R"(memref.global constant @g : memref<i32> = dense<1>
    func.func @main() {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %x = arith.constant 5 : i32
      %m = memref.alloc() : memref<2xi32>
      )" + misuse + "\nreturn }",
                            {},
                            passes}
                        .problem();
  CHECK(problem.kind == ProblemKind::Undefined);
  CHECK_THAT(problem.location, Catch::StartsWith("p:7:"));
  CHECK_THAT(problem.message, Contains(message));
}

TEST_CASE("a result buffer must be written") {
  Problem problem = Program{R"(func.func @main(%out: memref<2xf32>)
      attributes {lockstep.signature = () -> tensor<2xf32>} { return })"}
                        .problem();
  CHECK(problem.kind == ProblemKind::Undefined);
  CHECK_THAT(problem.message, Contains("never written reaches element [0] of output 0"));
}

TEST_CASE("what cannot be run is refused at its op") {
  auto [op, kind, message] = GENERATE(table<std::string, ProblemKind, std::string>(
      {{"%v = vector.vscale", ProblemKind::Unsupported, "'vector.vscale'"},
       {"%v = ub.poison : complex<f32>", ProblemKind::Unsupported, "'complex<f32>'"},
       {"cf.assert %r, \"why\"", ProblemKind::Assertion, "why"},
       {"%v = tensor.empty() : tensor<4000000000x4000000000xf32>", ProblemKind::Limit, "GiB"},
       {"%v = memref.alloc() : memref<100000000000xi8>", ProblemKind::Limit, "GiB"},
       {"%v = ub.poison : vector<100000000xf32>", ProblemKind::Limit, "too large"},
       {"%v = func.call @main() : () -> i1", ProblemKind::Limit, "nested"}}));
  Problem problem = reject("i1", "%r = arith.constant false\n" + op + "\nreturn %r");
  CHECK(problem.kind == kind);
  CHECK_THAT(problem.location, Catch::StartsWith("p:2:"));
  CHECK_THAT(problem.message, Contains(message));
}

TEST_CASE("an endless loop stops at the deadline") {
  Program program{"func.func @main() { cf.br ^again ^again: cf.br ^again }"};
  program.options.deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
  CHECK(program.problem().kind == ProblemKind::Limit);
}

TEST_CASE("a missing input is the caller's mistake") {
  Problem problem = Program{"func.func @main(%x: f32) { return }"}.problem();
  CHECK(problem.kind == ProblemKind::BadInput);
  CHECK(problem.message == "the entry takes 1 inputs, and 0 were given");
}

TEST_CASE("a buffer must fit the recorded signature") {
  Problem problem = Program{
      R"(func.func @main(%x: memref<2xi64>)
      attributes {lockstep.signature = (tensor<2xi8>) -> ()} { return })",
      {{1, 2}}}.problem();
  CHECK(problem.kind == ProblemKind::BadInput);
  CHECK_THAT(problem.message, Contains("cannot hold 'tensor<2xi8>'"));
}
