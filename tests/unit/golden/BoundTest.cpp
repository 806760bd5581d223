#include "golden/rounding/Bound.h"
#include "golden/Context.h"
#include "golden/Elements.h"
#include "golden/judge/Compare.h"

#include "mlir/Parser/Parser.h"

#include <catch2/catch.hpp>
#include <random>

using namespace lockstep;
using namespace mlir;

namespace {

struct Bounds {
  std::unique_ptr<MLIRContext> context = createContext();

  Tensor floats(ArrayRef<float> values) const {
    Tensor tensor(RankedTensorType::get({std::ssize(values)}, Float32Type::get(context.get())));
    for (int64_t position = 0; position < tensor.size(); ++position)
      setFloat(tensor, position, values[position]);
    return tensor;
  }

  /// `tail` takes %dot, the dot product of the arguments, to %r of type `result`.
  llvm::Expected<std::vector<OutputBound>>
  afterDot(ArrayRef<float> a, ArrayRef<float> b, StringRef tail, StringRef result = "f32") const {
    std::string text = llvm::formatv(R"(
      func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> {1} {{
        %zero = arith.constant 0.0 : f32
        %one = arith.constant 1.0 : f32
        %start = tensor.from_elements %zero : tensor<f32>
        %sum = linalg.dot ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%start : tensor<f32>) -> tensor<f32>
        %dot = tensor.extract %sum[] : tensor<f32>
        {0}
        return %r : {1}
      })",
                                     tail, result);
    auto module = parseSourceString<ModuleOp>(text, context.get());
    REQUIRE(module);
    return deriveBounds(*module, {floats(a), floats(b)}, {});
  }

  double errorOfDot(ArrayRef<float> a, ArrayRef<float> b) const {
    return llvm::cantFail(afterDot(a, b, "%r = arith.addf %dot, %zero : f32"))[0].error[0];
  }
};

} // namespace

TEST_CASE_METHOD(Bounds, "every order of summation stays inside the bound, through each rule") {
  using Function = float (*)(float);
  auto [tail, function] = GENERATE(table<const char *, Function>({
      {"%r = arith.negf %dot : f32", [](float x) { return -x; }},
      {"%r = arith.mulf %dot, %dot : f32", [](float x) { return x * x; }},
      {"%r = arith.divf %one, %dot : f32", [](float x) { return 1 / x; }},
      {"%r = arith.maximumf %dot, %zero : f32", [](float x) { return std::max(x, 0.0F); }},
      {"%r = math.exp %dot : f32", [](float x) { return std::exp(x); }},
      {"%r = math.sin %dot : f32", [](float x) { return std::sin(x); }},
  }));
  std::mt19937 random(1);
  std::uniform_real_distribution<float> draw(-1, 1);
  for (size_t length : {1, 2, 3, 50}) {
    std::vector<float> a(length);
    std::vector<float> b(length);
    std::ranges::generate(a, [&] { return draw(random); });
    std::ranges::generate(b, [&] { return draw(random); });
    OutputBound bound = llvm::cantFail(afterDot(a, b, tail))[0];
    auto order = llvm::to_vector(llvm::seq(length));
    double worst = 0;
    for (int trial = 0; trial < 200; ++trial) {
      llvm::shuffle(order.begin(), order.end(), random);
      float sum = 0;
      for (size_t at : order)
        sum = trial % 2 == 0 ? sum + (a[at] * b[at]) : std::fma(a[at], b[at], sum);
      worst = std::max(worst, std::abs(function(sum) - bound.value[0]));
    }
    INFO(tail << " over " << length);
    CHECK(worst <= bound.error[0]);
    CHECK(bound.error[0] < 1e-3 * std::max(1.0, std::abs(bound.value[0])));
  }
}

TEST_CASE_METHOD(Bounds, "sums of integers are exact while their magnitudes fit the type") {
  CHECK(errorOfDot({4096, -4096, 0}, {2048, 2048, 0.3F}) == 0);
  CHECK(errorOfDot({4096, -4096, 1}, {2048, 2048, 1}) > 0);
  CHECK(errorOfDot({0.5, 0.5}, {1, 1}) > 0);
}

TEST_CASE_METHOD(Bounds, "a sum that overflows in some order has no finite bound") {
  CHECK(errorOfDot({3e38F, -3e38F, 3e38F}, {1, 1, 1}) == HUGE_VAL);
}

TEST_CASE_METHOD(Bounds, "a decision that rounding could tip is bounded both ways, or not at all") {
  std::vector<float> ones = {1, 1, 1};
  std::vector<float> nearTie = {0.1F, 0.2F, -0.3F};
  std::vector<float> clear = {0.1F, 0.2F, 0.3F};
  StringRef step =
      "%c = arith.cmpf ogt, %dot, %zero : f32\n%r = arith.select %c, %one, %zero : f32";
  CHECK(llvm::cantFail(afterDot(nearTie, ones, step))[0].error[0] >= 1);
  CHECK(llvm::cantFail(afterDot(clear, ones, step))[0].error[0] == 0);

  StringRef sign = "%r = arith.cmpf ogt, %dot, %zero : f32";
  CHECK(llvm::errorToBool(afterDot(nearTie, ones, sign, "i1").takeError()));
  CHECK_FALSE(llvm::errorToBool(afterDot(clear, ones, sign, "i1").takeError()));
}

TEST_CASE_METHOD(Bounds, "an exact comparison ignores NaN payloads, and not the sign of zero") {
  Tensor otherNan = floats({NAN, 0});
  otherNan.setBits(0, APInt(32, 0xFFC01234));
  CHECK(compareExactly(0, floats({NAN, 0}), otherNan).status == Status::Agree);
  Outcome outcome = compareExactly(0, floats({NAN, 0}), floats({NAN, -0.0F}));
  REQUIRE(outcome.difference);
  CHECK(outcome.difference->element == std::vector<int64_t>{1});
  CHECK(outcome.difference->actual == "-0");
}

TEST_CASE_METHOD(Bounds, "a difference is rounding, a fault, or beyond telling") {
  Tensor source = floats({10});
  auto judge = [&](float actual, double error) {
    Tensor result = floats({actual});
    return compareWithinBound(0, source, result, result, source, {{10}, {error}}).status;
  };
  CHECK(judge(10.25, 0.5) == Status::Agree);
  CHECK(judge(10.75, 0.5) == Status::Disagree);
  CHECK(judge(NAN, 0.5) == Status::Disagree);
  CHECK(judge(10.25, 10) == Status::Inconclusive);
  CHECK(judge(10.25, NAN) == Status::Inconclusive);
  CHECK(judge(25, 10) == Status::Disagree);
}
