#include "golden/locate/Locate.h"
#include "golden/judge/Compare.h"
#include "tests/unit/golden/Forms.h"

using namespace lockstep;
using namespace mlir;

namespace {

struct Locating : testing::Forms {
  Outcome locate(const Form &before, const Form &after) {
    std::vector<Tensor> inputs = inputsOf(before);
    Outcome outcome = compareExactly(0, run(before, inputs)[0], run(after, inputs)[0]);
    REQUIRE(outcome.difference);
    locateDifference(before, after, inputs, {}, outcome);
    return outcome;
  }
};

} // namespace

TEST_CASE_METHOD(Locating, "the first differing op is named, not the one that makes the output") {
  std::string text = R"(func.func @main(%x: tensor<4x6xf32>) -> tensor<4x6xf32> {
    %a = math.exp %x : tensor<4x6xf32>
    %part = tensor.extract_slice %x[0, 0] [1, 2] [1, 1] : tensor<4x6xf32> to tensor<1x2xf32>
    %b = tensor.insert_slice %part into %a[2, 1] [1, 2] [1, 1] : tensor<1x2xf32> into tensor<4x6xf32>
    %c = arith.mulf %b, %a : tensor<4x6xf32>
    return %c : tensor<4x6xf32> })";
  Form before = parse(text);
  Outcome outcome = locate(before, parse(text, {{"%a[2, 1]", "%a[2, 2]"}}));
  CHECK(outcome.op == "tensor.insert_slice");
  CHECK(outcome.location == "test.mlir:4:10");
  REQUIRE(outcome.opDifference);
  CHECK(outcome.opDifference->element == std::vector<int64_t>{2, 1});
  CHECK(outcome.opDifference->picture ==
        std::vector<std::string>{"indices that differ in 4x6: [2; 1 to 3]", "......", "......",
                                 ".###..", "......"});

  // Another file has other places.
  outcome = locate(before, parse("\n\n\n\n\n\n\n" + text, {{"%x[0, 0]", "%x[0, 1]"}}));
  CHECK(outcome.op == "tensor.extract_slice");
}

TEST_CASE_METHOD(Locating, "in a buffer the op is the store") {
  std::string text = R"(func.func @main(%x: memref<5xf32>) {
    %copy = memref.alloc() : memref<5xf32>
    affine.for %i = 0 to 5 {
      %v = affine.load %x[%i] : memref<5xf32>
      affine.store %v, %copy[%i] : memref<5xf32>
    }
    memref.copy %copy, %x : memref<5xf32> to memref<5xf32>
    return })";
  Outcome outcome = locate(parse(text), parse(text, {{"%x[%i]", "%x[4 - %i]"}}));
  CHECK(outcome.op == "affine.store");
  CHECK(outcome.location == "test.mlir:5:7");
}

TEST_CASE_METHOD(Locating, "a large tensor's picture is scaled down") {
  Tensor zeros(RankedTensorType::get({2, 16, 128}, Float32Type::get(context.get())));
  std::vector<bool> marks(zeros.size());
  for (size_t position = 0; position < marks.size(); ++position)
    marks[position] = position % 128 >= 125;
  std::vector<std::string> picture = Difference::of(zeros, zeros, marks).picture;
  REQUIRE(picture.size() == 17);
  CHECK(picture[0] ==
        "indices that differ in 2x16x128: [all; all; 125 to 127]; a cell is 2x2, # all, + some");
  CHECK(picture[1] == std::string(62, '.') + "+#");
}
