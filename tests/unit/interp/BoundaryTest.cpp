#include "tests/unit/interp/Programs.h"

using namespace lockstep;
using namespace lockstep::testing;
using Catch::Contains;

static const char *const everyKindOfValue = R"(
  !rows = memref<2x2xi32, strided<[5, 2], offset: 3>>
  func.func @main(%x: memref<?xf32>, %m: !rows, %v: vector<2x3xi16>, %n: index)
      -> (memref<?xf32>, vector<2x3xi16>, index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %size = memref.dim %x, %c0 : memref<?xf32>
    %y = memref.alloc(%size) : memref<?xf32>
    linalg.add ins(%x, %x : memref<?xf32>, memref<?xf32>) outs(%y : memref<?xf32>)
    %corner = memref.load %m[%c1, %c1] : !rows
    memref.store %corner, %m[%c0, %c1] : !rows
    %w = arith.muli %v, %v : vector<2x3xi16>
    %less = arith.subi %n, %size : index
    return %y, %w, %less : memref<?xf32>, vector<2x3xi16>, index
  })";

TEST_CASE("an entry in the LLVM dialect is called as upstream lowered it") {
  std::string wrappers = GENERATE("", "func.func(llvm-request-c-wrappers),");
  std::string width = GENERATE("", "{index-bitwidth=32}");
  Program program{everyKindOfValue,
                  {{1, 2, 3}, {1, 2, 3, 4}, {1, 2, 3, 4, 5, 6}, {1}},
                  wrappers + "convert-linalg-to-loops,convert-scf-to-cf,finalize-memref-to-llvm" +
                      width + ",convert-arith-to-llvm" + width + ",convert-func-to-llvm" + width +
                      ",convert-cf-to-llvm" + width + ",reconcile-unrealized-casts"};
  CHECK(program.outputs() ==
        Values{{2, 4, 6}, {1, 4, 9, 16, 25, 36}, {-2}, {1, 2, 3}, {1, 4, 3, 4}});
}

TEST_CASE("bare pointers carry arguments and results") {
  CHECK(Program{R"(func.func @main(%x: memref<3xi8>) -> memref<3xi8> {
      %y = memref.alloc() : memref<3xi8>
      linalg.mul ins(%x, %x : memref<3xi8>, memref<3xi8>) outs(%y : memref<3xi8>)
      return %y : memref<3xi8>
    })",
                {{1, 2, 3}},
                toLlvm}
            .outputs() == Values{{1, 4, 9}, {1, 2, 3}});
}

TEST_CASE("an address cut to 32 bits is refused, not misread") {
  Problem problem = Program{R"(func.func @main() {
      %m = memref.alloc() {alignment = 64} : memref<3xi8>
      return
    })",
                            {},
                            "finalize-memref-to-llvm{index-bitwidth=32}"}
                        .problem();
  CHECK(problem.kind == ProblemKind::Unsupported);
  CHECK(problem.op == "llvm.ptrtoint");
}

TEST_CASE("a recorded type must fit the lowered entry") {
  Problem problem = Program{
      R"(llvm.func @main(%p: !llvm.ptr, %n: i64)
      attributes {lockstep.lowered_from = (memref<1xf32>) -> ()} { llvm.return })",
      {{1}}}.problem();
  CHECK(problem.kind == ProblemKind::Unsupported);
  CHECK_THAT(problem.message, Contains("not what upstream's lowering makes of"));
}

TEST_CASE("a host function sees row-major copies, with zeros for what is undefined") {
  Program program{R"(!column = memref<2xi8, strided<[2], offset: 1>>
    func.func private @host(!column, tensor<2xi8>, i8) -> (tensor<?xi8>, i8)
    func.func @main(%m: memref<2x2xi8>, %s: i8) -> (tensor<?xi8>, i8) {
      %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x2xi8> to !column
      %e = tensor.empty() : tensor<2xi8>
      %r:2 = func.call @host(%column, %e, %s) : (!column, tensor<2xi8>, i8) -> (tensor<?xi8>, i8)
      return %r#0, %r#1 : tensor<?xi8>, i8
    })",
                  {{1, 2, 3, 4}, {9}}};
  program.options.hostFunctions["host"] = [](llvm::ArrayRef<Tensor> in) {
    CHECK(in[1].bytes() == llvm::ArrayRef<uint8_t>{0, 0});
    return std::vector{in[0], in[2]};
  };
  CHECK(program.outputs() == Values{{2, 4}, {9}, {1, 2, 3, 4}});

  program.options.hostFunctions["host"] = [](llvm::ArrayRef<Tensor> in) {
    return std::vector{in[0], in[0]};
  };
  CHECK_THAT(program.problem().message, Contains("results of other types"));
}

TEST_CASE("a run stops at its limits of steps and memory") {
  Program program{R"(func.func @main() {
      %m = memref.alloc() : memref<1000xi32>
      %one = arith.constant 1 : i32
      linalg.fill ins(%one : i32) outs(%m : memref<1000xi32>)
      return
    })"};
  program.options.maxSteps = 1100;
  program.options.maxMemory = 4000;
  CHECK(program.outputs().empty());
  bool limitsSteps = GENERATE(false, true);
  (limitsSteps ? program.options.maxSteps : program.options.maxMemory) = 999;
  Problem problem = program.problem();
  CHECK(problem.kind == ProblemKind::Limit);
  CHECK(problem.op == (limitsSteps ? "linalg.fill" : "memref.alloc"));
  CHECK_THAT(problem.message, Contains(limitsSteps ? "999 steps" : "999 bytes"));
}
