// Ops whose meaning is checked twice: against known values, and after upstream has lowered them.
#include "tests/unit/interp/Programs.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace lockstep;
using namespace lockstep::testing;
using Catch::Contains;
using llvm::formatv;

/// The outputs, which must be the same after `passes`.
static Values agreed(Program program, const std::string &passes) {
  Values before = program.outputs();
  program.passes = passes;
  CHECK(program.outputs() == before);
  return before;
}

static std::string script(const std::string &match, const std::string &steps) {
  return R"(
    !op = !transform.any_op
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !op) {
        %0 = transform.structured.match ops{[)" +
         match + "]} in %root : (!op) -> !op\n" + steps + "\ntransform.yield } }";
}

TEST_CASE("softmax is its decomposition") {
  int axis = GENERATE(0, 1, 2);
  std::string text = formatv(R"(!t = tensor<3x4x5xf32>
    func.func @main(%x: !t) -> !t {{
      %r = linalg.softmax dimension({0}) ins(%x : !t) outs(%x : !t) -> !t
      return %r : !t
    })",
                             axis);
  text +=
      script(R"("linalg.softmax")", "transform.structured.decompose_interface %0 : (!op) -> !op");
  Values out = agreed({text, {noise(60)}}, "transform-interpreter");
  CHECK(std::accumulate(out[0].begin(), out[0].end(), 0.0) == Approx(60 / (3 + axis)));
}

TEST_CASE("the Winograd transforms convolve, and are their decomposition") {
  auto [kind, height, width] = GENERATE(table<int, int, int>(
      {{0, 3, 3}, {1, 3, 3}, {2, 5, 5}, {0, 1, 3}, {1, 3, 1}, {1, 1, 3}, {2, 5, 1}}));
  int rows = height == 1 ? 1 : 8;
  int columns = width == 1 ? 1 : 8;
  std::string text = formatv(R"(!x = tensor<2x{0}x{1}x3xf32> !w = tensor<4x{2}x{3}x3xf32>
    !y = tensor<2x{4}x{5}x4xf32>
    func.func @main(%x: !x, %w: !w, %y: !y) -> !y {{
      %r = linalg.conv_2d_nhwc_fhwc ins(%x, %w : !x, !w) outs(%y : !y) -> !y
      return %r : !y
    })",
                             rows + height - 1, columns + width - 1, height, width, rows, columns);
  Values in{noise(6L * (rows + height - 1) * (columns + width - 1)), noise(12L * height * width),
            noise(8L * rows * columns)};
  std::string convert =
      formatv("transform.structured.winograd_conv2d %0 {{fmr = {0} : i32} : (!op) -> !op\n", kind);
  std::string decompose = R"(%1 = transform.structured.match ops{["linalg.winograd_input_transform",
      "linalg.winograd_filter_transform", "linalg.winograd_output_transform"]} in %root
      : (!op) -> !op
    transform.structured.decompose_winograd_op %1 : (!op) -> !op)";
  auto after = [&](const std::string &steps) {
    return Program{text + script(R"("linalg.conv_2d_nhwc_fhwc")", steps), in,
                   "transform-interpreter"}
        .outputs()[0];
  };
  std::vector<double> transformed = after(convert);
  CHECK(transformed == after(convert + decompose));
  CHECK_THAT(transformed, Catch::Approx(after("")).margin(1e-4));
}

TEST_CASE("quantizing agrees with its lowering, per layer, axis and block") {
  auto [type, expected] = GENERATE(table<std::string, std::vector<double>>(
      {{"i8<-9:9>:f32, 0.5:3", {5, 8, 9, -1}},
       {"i8:f32:1, {0.5:-1, 2.0}", {1, 1, 19, -1}},
       {"u8:f32:{0:1, 1:2}, {{0.5:1}, {0.25:200}}", {3, 6, 240 - 256, 192 - 256}}}));
  std::string text = "!q = tensor<2x2x!quant.uniform<" + type + R"(>>
    !f = tensor<2x2xf32> !i = tensor<2x2xi8>
    func.func @main(%x: !f, %stored: !i) -> (!i, !f) {
      %q = quant.qcast %x : !f to !q
      %i = quant.scast %q : !q to !i
      %other = quant.scast %stored : !i to !q
      %y = quant.dcast %other : !q to !f
      return %i, %y : !i, !f
    })";
  CHECK(agreed({text, {{1, 2.9, 10, -2}, {-3, 0, 7, 100}}}, "func.func(lower-quant-ops)")[0] ==
        expected);
}

TEST_CASE("quantizing saturates") {
  CHECK(Program{R"(func.func @main(%x: f16) -> !quant.uniform<i8:f16, 0.5> {
      %q = quant.qcast %x : f16 to !quant.uniform<i8:f16, 0.5>
      return %q : !quant.uniform<i8:f16, 0.5>
    })",
                {{-60000}}}
            .outputs() == Values{{-128}});
}

TEST_CASE("gather and scatter move whole slices") {
  std::string body = R"(
    %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
    %g = tensor.gather %x[%at] gather_dims([1]) : (tensor<2x3xi8>, tensor<2x1xi32>) -> tensor<2x2xi8>
    %zeros = arith.constant sparse<[[1, 1]], [9]> : tensor<2x3xi8>
    %s = tensor.scatter %g into %zeros[%at] scatter_dims([1]) unique
        : (tensor<2x2xi8>, tensor<2x3xi8>, tensor<2x1xi32>) -> tensor<2x3xi8>
    return %g, %s)";
  auto at = [&](const std::string &indices) {
    return "%at = arith.constant dense<" + indices + "> : tensor<2x1xi32>" + body;
  };
  std::string types = "tensor<2x2xi8>, tensor<2x3xi8>";
  CHECK(evaluate(types, at("[[2], [0]]")) == Values{{3, 6, 1, 4}, {1, 0, 3, 4, 9, 6}});
  CHECK_THAT(reject(types, at("[[1], [1]]")).message, Contains("not unique"));
  CHECK_THAT(reject(types, at("[[1], [3]]")).message, Contains("out of bounds"));
}

TEST_CASE("atomics, realloc, indirect calls and wide arithmetic survive lowering to LLVM") {
  Program program{R"(
    func.func private @twice(%x: i32) -> i32 {
      %y = arith.addi %x, %x : i32
      return %y : i32
    }
    func.func @main(%m: memref<2xi32>, %x: i32, %big: i64) -> (i32, i32, i32, i64, i1) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %old = memref.atomic_rmw maxs %x, %m[%c0] : (i32, memref<2xi32>) -> i32
      %f = func.constant @twice : (i32) -> i32
      %y = func.call_indirect %f(%x) : (i32) -> i32
      %seen = memref.generic_atomic_rmw %m[%c1] : memref<2xi32> {
      ^bb0(%now: i32):
        %next = arith.muli %now, %y : i32
        memref.atomic_yield %next : i32
      }
      %small = memref.alloc() : memref<2xi32>
      memref.copy %m, %small : memref<2xi32> to memref<2xi32>
      %large = memref.realloc %small : memref<2xi32> to memref<5xi32>
      %any = memref.cast %large : memref<5xi32> to memref<*xi32>
      %back = memref.cast %any : memref<*xi32> to memref<?xi32>
      %kept = memref.load %back[%c1] : memref<?xi32>
      %low, %high = arith.mulsi_extended %big, %big : i64
      %sum, %carry = arith.addui_extended %big, %big : i64, i1
      return %old, %seen, %kept, %high, %carry : i32, i32, i32, i64, i1
    })",
                  {{3, 4}, {5}, {-0x1p40}}};
  std::string passes = GENERATE(as<std::string>(), "finalize-memref-to-llvm", toLlvm);
  CHECK(agreed(program, "expand-realloc," + passes) ==
        Values{{3}, {4}, {40}, {0x1p16}, {1}, {5, 40}});
}

TEST_CASE("affine reductions, vectors and DMAs agree with their lowering") {
  Program program{R"(func.func @main(%m: memref<3x4xi32>) -> (i32, i32, vector<4xi32>) {
      %sum, %any = affine.parallel (%i, %j) = (0, 0) to (3, 4) reduce ("addi", "ori")
          -> (i32, i32) {
        %x = affine.load %m[%i, %j] : memref<3x4xi32>
        affine.yield %x, %x : i32, i32
      }
      %fast = memref.alloc() : memref<4xi32, 1>
      %tag = memref.alloc() : memref<1xi32>
      %two = arith.constant 2 : index
      %four = arith.constant 4 : index
      affine.dma_start %m[1, 1], %fast[0], %tag[0], %four, %four, %two
          : memref<3x4xi32>, memref<4xi32, 1>, memref<1xi32>
      affine.dma_wait %tag[0], %four : memref<1xi32>
      %v = affine.vector_load %fast[0] : memref<4xi32, 1>, vector<4xi32>
      affine.vector_store %v, %m[%two - 2, 0] : memref<3x4xi32>, vector<4xi32>
      return %sum, %any, %v : i32, i32, vector<4xi32>
    })",
                  {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}};
  CHECK(agreed(program, "lower-affine") ==
        Values{{78}, {15}, {6, 7, 10, 11}, {6, 7, 10, 11, 5, 6, 7, 8, 9, 10, 11, 12}});
}

TEST_CASE("a scan agrees with its lowering") {
  auto [attributes, expected] = GENERATE(table<std::string, Values>(
      {{"inclusive = true, reduction_dim = 0", {{1, 2, 4, 6}, {4, 6}}},
       {"inclusive = false, reduction_dim = 1", {{10, 11, 20, 23}, {11, 23}}}}));
  std::string text = R"(!v = vector<2x2xi32> !s = vector<2xi32>
    func.func @main(%v: !v, %start: !s) -> (!v, !s) {
      %r:2 = vector.scan <add>, %v, %start {)" +
                     attributes + "} : !v, !s\nreturn %r#0, %r#1 : !v, !s }" +
                     script(R"("func.func")", R"(transform.apply_patterns to %0 {
      transform.apply_patterns.vector.lower_scan } : !op)");
  CHECK(agreed({text, {{1, 2, 3, 4}, {10, 20}}}, "transform-interpreter") == expected);
}

TEST_CASE("rounding modes and scales agree with their lowering") {
  Program program{R"(!v = vector<3xf32> !h = vector<3xf16>
    func.func @main(%x: !v, %scale: !v) -> (!h, !h, !h, !h, !v) {
      %down = arith.truncf %x downward : !v to !h
      %up = arith.truncf %x upward : !v to !h
      %in = arith.truncf %x toward_zero : !v to !h
      %away = arith.truncf %x to_nearest_away : !v to !h
      %q = arith.scaling_truncf %x, %scale : !v, !v to vector<3xf8E5M2>
      %y = arith.scaling_extf %q, %scale : vector<3xf8E5M2>, !v to !v
      return %down, %up, %in, %away, %y : !h, !h, !h, !h, !v
    })",
                  {{2049, -2049, 70000}, {7, 0.5, 1024}}};
  CHECK(agreed(program, "arith-expand{include-f8e8m0},convert-arith-to-llvm") ==
        Values{{2048, -2050, 65504},
               {2050, -2048, HUGE_VAL},
               {2048, -2048, 65504},
               {2050, -2050, HUGE_VAL},
               {2048, -2048, 65536}});
}

TEST_CASE("integers and floats may be wider than the CPU's") {
  CHECK(evaluate("i64, i64, i1, f64, f32", R"(
    %one = arith.constant 1 : i200
    %by = arith.constant 150 : i200
    %huge = arith.shli %one, %by : i200
    %less = arith.subi %huge, %one : i200
    %three = arith.constant -3 : i200
    %third = arith.floordivsi %less, %three : i200
    %low = arith.trunci %third : i200 to i8
    %byte = arith.extsi %low : i8 to i64
    %ones = math.ctpop %less : i200
    %count = arith.trunci %ones : i200 to i64
    %negative = arith.cmpi slt, %third, %one : i200
    %quad = arith.constant 1.0 : f128
    %tiny = arith.constant 0x3F9B0000000000000000000000000000 : f128
    %more = arith.addf %quad, %tiny : f128
    %rest = arith.subf %more, %quad : f128
    %double = arith.truncf %rest : f128 to f64
    %half = arith.constant 100 : i200
    %part = arith.shrui %huge, %half : i200
    %single = arith.uitofp %part : i200 to f32
    return %byte, %count, %negative, %double, %single)") ==
        Values{{-0x55}, {150}, {1}, {0x1p-100}, {0x1p50}});
}

TEST_CASE("LLVM's intrinsics saturate, rotate and report overflow") {
  CHECK(evaluate("i8, i8, i8, i1, i16", R"(
    %a = arith.constant 100 : i8
    %three = arith.constant 3 : i8
    %sat = llvm.intr.sadd.sat(%a, %a) : (i8, i8) -> i8
    %rotated = llvm.intr.fshl(%a, %a, %three) : (i8, i8, i8) -> i8
    %pair = "llvm.intr.umul.with.overflow"(%a, %three) : (i8, i8) -> !llvm.struct<(i8, i1)>
    %low = llvm.extractvalue %pair[0] : !llvm.struct<(i8, i1)>
    %over = llvm.extractvalue %pair[1] : !llvm.struct<(i8, i1)>
    %word = arith.constant 0x0102 : i16
    %swapped = llvm.intr.bswap(%word) : (i16) -> i16
    return %sat, %rotated, %low, %over, %swapped)") == Values{{127}, {35}, {44}, {1}, {0x0201}});
}

TEST_CASE("a lowered assertion keeps its message") {
  Problem problem =
      Program{"func.func @main(%b: i1) { cf.assert %b, \"too small\"\nreturn }", {{0}}, toLlvm}
          .problem();
  CHECK(problem.kind == ProblemKind::Assertion);
  CHECK(problem.message == "assertion failed: too small");
}

TEST_CASE("stack memory dies with its scope") {
  std::string escape = GENERATE("%m = func.call @leak() : () -> memref<i8>",
                                R"(%m = memref.alloca_scope -> memref<i8> {
      %own = memref.alloca() : memref<i8>
      memref.alloca_scope.return %own : memref<i8> })");
  Problem problem = Program{
      R"(func.func private @leak() -> memref<i8> {
      %own = memref.alloca() : memref<i8>
      return %own : memref<i8>
    }
    func.func @main(%x: i8) { )" +
          escape + "\nmemref.store %x, %m[] : memref<i8>\nreturn }",
      {{1}}}.problem();
  CHECK(problem.op == "memref.store");
  CHECK_THAT(problem.message, Contains("was on the stack"));
}
