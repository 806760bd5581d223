#include "tests/unit/interp/Programs.h"

#include "llvm/Support/FormatVariadic.h"

using namespace lockstep;
using namespace lockstep::testing;

TEST_CASE("a matmul is bit-exact with the plain loop nest, whatever the length of its rows") {
  auto [m, n, k] = GENERATE(table<int64_t, int64_t, int64_t>(
      {{1, 1, 50}, {7, 5, 33}, {300, 7, 9}, {3, 100, 20}, {2, 2500, 5}}));
  Values in{noise(m * k), noise(k * n), noise(m * n)};
  std::vector<double> expected = in[2];
  for (int64_t i = 0; i < m; ++i)
    for (int64_t j = 0; j < n; ++j)
      for (int64_t p = 0; p < k; ++p)
        expected[i * n + j] =
            float(expected[i * n + j]) + float(in[0][i * k + p]) * float(in[1][p * n + j]);
  std::string text = llvm::formatv(R"(
    !a = tensor<{0}x{2}xf32> !b = tensor<{2}x{1}xf32> !c = tensor<{0}x{1}xf32>
    func.func @main(%a: !a, %b: !b, %c: !c) -> (!c, !c) {{
      %r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
      return %r, %c : !c, !c
    })",
                                   m, n, k);
  CHECK(Program{text, in}.outputs() == Values{expected, in[2]});
}

TEST_CASE("a strided convolution is bit-exact with the plain loop nest") {
  Values in{noise(3L * 9 * 11), noise(4L * 3 * 3 * 3), noise(4L * 4 * 5)};
  std::vector<double> expected = in[2];
  for (int out = 0; out < 4 * 4 * 5; ++out)
    for (int tap = 0; tap < 27; ++tap) {
      int y = out / 5 % 4 * 2 + tap / 3 % 3;
      int x = out % 5 * 2 + tap % 3;
      expected[out] = float(expected[out]) +
                      float(in[0][(tap / 9 * 9 + y) * 11 + x]) * float(in[1][out / 20 * 27 + tap]);
    }
  CHECK(Program{R"(!x = tensor<1x3x9x11xf32> !w = tensor<4x3x3x3xf32> !y = tensor<1x4x4x5xf32>
    func.func @main(%x: !x, %w: !w, %y: !y) -> !y {
      %r = linalg.conv_2d_nchw_fchw {strides = dense<2> : vector<2xi64>}
          ins(%x, %w : !x, !w) outs(%y : !y) -> !y
      return %r : !y
    })",
                in}
            .outputs() == Values{expected});
}

TEST_CASE("a map may reverse, divide and take remainders") {
  auto [index, expected] = GENERATE(table<std::string, std::vector<double>>(
      {{"3 - i", {40, 30, 20, 10}}, {"i floordiv 2 + (i mod 2) * 2", {10, 30, 20, 40}}}));
  CHECK(evaluate("tensor<4xi32>", R"(
    %x = arith.constant dense<[10, 20, 30, 40]> : tensor<4xi32>
    %r = linalg.generic {indexing_maps = [affine_map<(i) -> ()" +
                                      index + R"()>,
                         affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<4xi32>
    return %r)") == Values{expected});
}

TEST_CASE("a body can use its indices and read other tensors") {
  CHECK(evaluate("tensor<2x3xi32>", R"(
    %table = arith.constant dense<[1, 2, 4, 8, 16]> : tensor<5xi32>
    %e = tensor.empty() : tensor<2x3xi32>
    %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
                         iterator_types = ["parallel", "parallel"]} outs(%e : tensor<2x3xi32>) {
    ^bb0(%out: i32):
      %i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %at = affine.apply affine_map<(i, j) -> (2 * i + j)>(%i, %j)
      %v = tensor.extract %table[%at] : tensor<5xi32>
      linalg.yield %v : i32
    } -> tensor<2x3xi32>
    return %r)") == Values{{1, 2, 4, 4, 8, 16}});
}

TEST_CASE("overlapping memref operands see each other's writes in loop order") {
  CHECK(Program{R"(!low = memref<4xi32, strided<[1]>> !high = memref<4xi32, strided<[1], offset: 1>>
    func.func @main(%m: memref<5xi32>) {
      %low = memref.subview %m[0] [4] [1] : memref<5xi32> to !low
      %high = memref.subview %m[1] [4] [1] : memref<5xi32> to !high
      linalg.add ins(%low, %high : !low, !high) outs(%high : !high)
      return
    })",
                {{1, 2, 3, 4, 5}}}
            .outputs() == Values{{1, 3, 6, 10, 15}});
}

TEST_CASE("pack pads and permutes, and unpack undoes it") {
  CHECK(evaluate("tensor<2x2x2xi8>, tensor<2x3xi8>", R"(
    %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
    %pad = arith.constant 9 : i8
    %e = tensor.empty() : tensor<2x2x2xi8>
    %p = linalg.pack %x padding_value(%pad : i8) outer_dims_perm = [1, 0] inner_dims_pos = [1]
        inner_tiles = [2] into %e : tensor<2x3xi8> -> tensor<2x2x2xi8>
    %f = tensor.empty() : tensor<2x3xi8>
    %u = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %f
        : tensor<2x2x2xi8> -> tensor<2x3xi8>
    return %p, %u)") == Values{{1, 2, 4, 5, 3, 9, 6, 9}, {1, 2, 3, 4, 5, 6}});
}
