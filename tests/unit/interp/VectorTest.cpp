#include "tests/unit/interp/Programs.h"

using namespace lockstep;
using namespace lockstep::testing;

static const std::string prelude = R"(
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %v = arith.constant dense<[7, 8, 9]> : vector<3xi32>
)";

TEST_CASE("each vector op gives its lanes") {
  auto [type, body, expected] = GENERATE(table<std::string, std::string, std::vector<double>>({
      {"vector<3x2xi32>",
       "%r = vector.transpose %m, [1, 0] : vector<2x3xi32> to vector<3x2xi32>",
       {1, 4, 2, 5, 3, 6}},
      {"vector<2x3xi32>",
       "%r = vector.broadcast %v : vector<3xi32> to vector<2x3xi32>",
       {7, 8, 9, 7, 8, 9}},
      {"vector<2xi32>",
       R"(%a = vector.extract %m[%c1] : vector<3xi32> from vector<2x3xi32>
         %r = vector.shuffle %a, %v [5, 0] : vector<3xi32>, vector<3xi32>)",
       {9, 4}},
      {"vector<2x3xi32>",
       "%r = vector.insert %pad, %m[%c1, 1] : i32 into vector<2x3xi32>",
       {1, 2, 3, 4, -1, 6}},
      {"vector<2x3xi32>",
       R"(%a = vector.extract_strided_slice %v
           {offsets = [1], sizes = [2], strides = [1]} : vector<3xi32> to vector<2xi32>
         %r = vector.insert_strided_slice %a, %m {offsets = [1, 1], strides = [1]}
           : vector<2xi32> into vector<2x3xi32>)",
       {1, 2, 3, 4, 8, 9}},
      {"vector<3xindex>", "%r = vector.step : vector<3xindex>", {0, 1, 2}},
      {"vector<1xi6>",
       R"(%a = vector.create_mask %c2, %c2 : vector<2x3xi1>
         %b = vector.shape_cast %a : vector<2x3xi1> to vector<6xi1>
         %r = vector.bitcast %b : vector<6xi1> to vector<1xi6>)",
       {0b011011}},
      {"vector<3x2xi32>",
       R"(%r = vector.transfer_read %t[%c0, %c1], %pad
           {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<2x3xi32>, vector<3x2xi32>)",
       {2, 5, 3, 6, -1, -1}},
      {"vector<3x2xi32>",
       R"(%k = vector.create_mask %c1, %c2 : vector<2x3xi1>
         %r = vector.transfer_read %t[%c0, %c0], %pad, %k
           {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<2x3xi32>, vector<3x2xi32>)",
       {1, -1, 2, -1, -1, -1}},
      {"vector<2x2xi32>",
       R"(%r = vector.transfer_read %t[%c0, %c2], %pad {in_bounds = [true, true],
           permutation_map = affine_map<(i, j) -> (i, 0)>} : tensor<2x3xi32>, vector<2x2xi32>)",
       {3, 3, 6, 6}},
      {"tensor<2x3xi32>",
       "%r = vector.transfer_write %v, %t[%c0, %c1] : vector<3xi32>, tensor<2x3xi32>",
       {1, 7, 8, 4, 5, 6}},
      {"vector<3xi32>",
       R"(%k = vector.constant_mask [2] : vector<3xi1>
         %at = arith.constant dense<[4, 0, 99]> : vector<3xi8>
         %r = vector.gather %t[%c0, %c1] [%at], %k, %v
           : tensor<2x3xi32>, vector<3xi8>, vector<3xi1>, vector<3xi32> into vector<3xi32>)",
       {6, 2, 9}},
      {"i32", "%r = vector.reduction <mul>, %v, %pad : vector<3xi32> into i32", {-504}},
      {"i32",
       R"(%k = vector.constant_mask [2] : vector<3xi1>
         %r = vector.mask %k { vector.reduction <maxsi>, %v : vector<3xi32> into i32 }
           : vector<3xi1> -> i32)",
       {8}},
      {"vector<3xi32>",
       "%r = vector.multi_reduction <add>, %m, %v [0] : vector<2x3xi32> to vector<3xi32>",
       {12, 15, 18}},
      {"vector<2x3xi32>",
       R"(%a = arith.constant dense<[1, 10]> : vector<2xi32>
         %r = vector.outerproduct %a, %v, %m : vector<2xi32>, vector<3xi32>)",
       {8, 10, 12, 74, 85, 96}},
      {"vector<3xi32>",
       R"(%a = arith.constant dense<[-1, 100]> : vector<2xi8>
         %b = arith.trunci %m : vector<2x3xi32> to vector<2x3xi8>
         %r = vector.contract {iterator_types = ["reduction", "parallel"], indexing_maps = [
           affine_map<(k, j) -> (k)>, affine_map<(k, j) -> (k, j)>, affine_map<(k, j) -> (j)>]}
           %a, %b, %v : vector<2xi8>, vector<2x3xi8> into vector<3xi32>)",
       {406, 506, 606}},
  }));
  CAPTURE(body);
  CHECK(evaluate(type, prelude + body + "\nreturn %r") == Values{expected});
}

TEST_CASE("a masked access touches only its lanes, as a vector op and in LLVM") {
  std::string passes = GENERATE(as<std::string>(), "", toLlvm);
  CHECK(Program{R"(func.func @main(%m: memref<3xi32>)
        attributes {lockstep.signature = (memref<3xi32>) -> ()} {
      %c1 = arith.constant 1 : index
      %pad = arith.constant dense<100> : vector<4xi32>
      %k = vector.constant_mask [2] : vector<4xi1>
      %x = vector.maskedload %m[%c1], %k, %pad
          : memref<3xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
      %sum = vector.reduction <add>, %x : vector<4xi32> into i32
      %all = vector.broadcast %sum : i32 to vector<4xi32>
      vector.maskedstore %m[%c1], %k, %all : memref<3xi32>, vector<4xi1>, vector<4xi32>
      return
    })",
                {{1, 2, 3}},
                passes}
            .outputs() == Values{{1, 205, 205}});
}

TEST_CASE("a transfer that wrongly claims to be in bounds is reported") {
  Problem problem = reject("vector<3xi32>", prelude + R"(
    %r = vector.transfer_read %t[%c0, %c1], %pad {in_bounds = [true]}
        : tensor<2x3xi32>, vector<3xi32>
    return %r)");
  CHECK(problem.op == "vector.transfer_read");
  CHECK(problem.message == "out of bounds: index 3 in dimension 1, which has size 3");
}
