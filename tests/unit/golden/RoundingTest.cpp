#include "golden/judge/Compare.h"
#include "golden/judge/RoundingJudge.h"
#include "golden/rounding/Contractions.h"
#include "golden/rounding/Widen.h"
#include "tests/unit/golden/Forms.h"

using namespace lockstep;
using namespace mlir;

namespace {

using Edits = std::vector<std::pair<std::string, std::string>>;

/// Row sums of products, each then put through a tail. The loop runs from FIRST in steps of STRIDE,
/// modulo 97, so any stride adds the same terms.
constexpr const char *rowSums = R"(
  func.func @main(%a: tensor<200x97xTYPE>, %b: tensor<97xTYPE>) -> tensor<200xRESULT> {
    %zero = arith.constant 0.0 : TYPE
    %one = arith.constant 1.0 : TYPE
    %first = arith.constant FIRST : index
    %step = arith.constant 1 : index
    %end = arith.constant 97 : index
    %y = tensor.generate {
    ^bb0(%row: index):
      %dot = scf.for %i = %first to %end step %step iter_args(%sum = %zero) -> TYPE {
        %k = affine.apply affine_map<(i) -> ((i * STRIDE) mod 97)>(%i)
        %x = tensor.extract %a[%row, %k] : tensor<200x97xTYPE>
        %w = tensor.extract %b[%k] : tensor<97xTYPE>
        %p = arith.mulf %x, %w : TYPE
        %next = arith.addf %sum, %p : TYPE
        scf.yield %next : TYPE
      }
      TAIL
      tensor.yield %r : RESULT
    } : tensor<200xRESULT>
    return %y : tensor<200xRESULT>
  })";

struct Judging : testing::Forms {
  std::string type = "f32";
  std::string result = "TYPE";
  std::string tail = "%r = arith.negf %dot : TYPE";

  Form sums(int stride, int first = 0, Edits edits = {}) {
    edits.insert(edits.end(), {{"STRIDE", std::to_string(stride)},
                               {"FIRST", std::to_string(first)},
                               {"TAIL", tail},
                               {"RESULT", result},
                               {"TYPE", type}});
    return parse(rowSums, edits);
  }

  /// With `showForms` off, the judge has only the two results, as for a back end.
  static Outcome judge(const Form &before, const Form &after, ArrayRef<Tensor> inputs,
                       bool showForms) {
    std::vector<Tensor> accepted = run(before, inputs);
    std::vector<Tensor> actual = run(after, inputs);
    if (!compareExactly(0, accepted[0], actual[0]).difference)
      return {};
    Leeway leeway = Leeway::Rounding;
    if (showForms)
      std::tie(leeway.before, leeway.after) = std::pair(before, after);
    return RoundingJudge(before, inputs, accepted, [] { return InterpreterOptions(); })
        .judge(0, accepted[0], actual[0], leeway);
  }
};

} // namespace

TEST_CASE_METHOD(Judging, "another order of summation is rounding, whatever follows the sum") {
  std::tie(tail, result) = GENERATE(table<std::string, std::string>({
      {"%r = arith.divf %one, %dot : TYPE", "TYPE"},
      {"%r = arith.maximumf %dot, %zero : TYPE", "TYPE"},
      {"%r = math.exp %dot : TYPE", "TYPE"},
      {"%r = math.atan2 %dot, %one : TYPE", "TYPE"},
      {"%big = arith.constant 1.0e5 : TYPE\n%s = arith.mulf %dot, %big : TYPE\n%r = arith.fptosi "
       "%s : TYPE to i32",
       "i32"},
  }));
  INFO(tail);
  Form source = sums(1);
  Outcome outcome = judge(source, sums(35), inputsOf(source), /*showForms=*/false);
  CHECK(outcome.status == Status::Agree);
  CHECK_FALSE(outcome.exact);
}

TEST_CASE_METHOD(Judging, "a dropped term is found in every type, though rounding is as large") {
  type = GENERATE("f64", "f32", "f16", "bf16");
  INFO(type);
  Form source = sums(1);
  std::vector<Tensor> inputs =
      inputsOf(source, [&] { return 1 + (static_cast<double>(random()) * 0x1p-32); });
  CHECK(judge(source, sums(35), inputs, /*showForms=*/true).status == Status::Agree);
  CHECK(judge(source, sums(35, 1), inputs, /*showForms=*/true).status == Status::Disagree);
}

TEST_CASE_METHOD(Judging, "a product that passes through f16 is a fault, though f64 hides it") {
  Form source = sums(1);
  Form narrowed =
      sums(1, 0,
           {{"%p = arith.mulf %x, %w : TYPE", "%q = arith.mulf %x, %w : f32\n%h = arith.truncf %q "
                                              ": f32 to f16\n%p = arith.extf %h : f16 to f32"}});
  CHECK(judge(source, narrowed, inputsOf(source), /*showForms=*/true).status == Status::Disagree);
}

TEST_CASE_METHOD(Judging, "sums of small integers have to be exact") {
  Form source = sums(1);
  std::vector<Tensor> inputs = inputsOf(source, [&] { return 1 + (random() % 7); });
  std::vector<Tensor> own = run(source, inputs);
  Tensor stored = own[0];
  stored.setBits(5, stored.bits(5) + 1);
  Outcome outcome = RoundingJudge(source, inputs, own, [] {
                      return InterpreterOptions();
                    }).judge(0, stored, own[0], Leeway::Stored);
  CHECK(outcome.status == Status::Disagree);
  CHECK(outcome.difference->bound == 0);
}

TEST_CASE_METHOD(Judging, "an order that rounds more than the source's is not blamed") {
  // In order these cancel at once. Every second one first piles up.
  int position = 0;
  Form source = sums(1);
  std::vector<Tensor> inputs = inputsOf(source, [&] {
    bool isWeight = position >= 200 * 97;
    int term = position++ % 97;
    return isWeight ? 1
                    : (term % 2 == 0 ? 1 : -1) * (1 + (static_cast<double>(random()) * 0x1p-40));
  });
  CHECK(judge(source, sums(2), inputs, /*showForms=*/true).status == Status::Agree);
}

TEST_CASE_METHOD(Judging, "OpenBLAS gives what the loop nest does, for any linear maps") {
  auto [op, a, b, c] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"matmul", "5x7", "7x3", "5x3"},
      {"batch_matmul", "2x5x7", "2x7x3", "2x5x3"},
      {"matvec", "2100x3", "3", "2100"},
      {"conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>, dilations = dense<[1, 2]> : "
       "tensor<2xi64>}",
       "2x3x7x9", "5x3x3x3", "2x5x3x3"},
      {"depthwise_conv_2d_nhwc_hwc", "1x5x6x3", "2x3x3", "1x4x4x3"},
  }));
  INFO(op);
  Form form = parse(
      R"(func.func @main(%a: tensor<Axf64>, %b: tensor<Bxf64>, %c: tensor<Cxf64>) -> tensor<Cxf64> {
    %d = linalg.OP ins(%a, %b : tensor<Axf64>, tensor<Bxf64>) outs(%c : tensor<Cxf64>) -> tensor<Cxf64>
    return %d : tensor<Cxf64> })",
      {{"A", a}, {"B", b}, {"C", c}, {"OP", op}});
  std::vector<Tensor> inputs = inputsOf(form, [&] { return random() % 100; });
  std::vector<Tensor> expected = run(form, inputs);
  InterpreterOptions options;
  offloadContractions(form.module, std::nullopt, options);
  CHECK(options.hostFunctions.size() == 1);
  CHECK(llvm::cantFail(interpret(form.module, inputs, options))[0].bytes() == expected[0].bytes());
}

TEST_CASE_METHOD(Judging, "widening keeps constants and bit casts in their own types") {
  Form form = parse(R"(func.func @main(%x: f16) -> (f16, i16) {
    %tenth = arith.constant 0.1 : f16
    %y = arith.addf %x, %tenth : f16
    %bits = arith.bitcast %x : f16 to i16
    return %y, %bits : f16, i16 })");
  std::optional<std::vector<Tensor>> wide = runInF64(form, inputsOf(form, [] { return 1024; }), {});
  REQUIRE(wide);
  CHECK(floatAt((*wide)[0], 0) == 1024.0999755859375);
  CHECK((*wide)[1].bits(0) == 0x6400);
}

TEST_CASE_METHOD(Judging, "an exact comparison ignores NaN payloads, and not the sign of zero") {
  auto floats = [&](ArrayRef<double> values) {
    return tensorOf(RankedTensorType::get({2}, Float32Type::get(context.get())), values);
  };
  Tensor otherNan = floats({NAN, 0});
  otherNan.setBits(0, APInt(32, 0xFFC01234));
  CHECK(compareExactly(0, floats({NAN, 0}), otherNan).status == Status::Agree);
  Outcome outcome = compareExactly(0, floats({NAN, 0}), floats({NAN, -0.0}));
  REQUIRE(outcome.difference);
  CHECK(outcome.difference->element == std::vector<int64_t>{1});
  CHECK(outcome.difference->actual == "-0");
}

TEST_CASE_METHOD(Judging, "a new constant may be off by its own rounding, and no more") {
  type = "f16";
  auto scaledBy = [&](int stride, const std::string &factors) {
    tail = "%w = arith.extf %dot : f16 to f32\n" + factors + "\n%r = arith.truncf %s : f32 to f16";
    return sums(stride);
  };
  Form source = scaledBy(1, "%c = arith.constant 0.1 : f32\n%d = arith.constant 0.7 : f32\n%t = "
                            "arith.mulf %w, %c : f32\n%s = arith.mulf %t, %d : f32");
  auto merged = [&](const std::string &value) {
    return scaledBy(35, "%c = arith.constant " + value + " : f32\n%s = arith.mulf %w, %c : f32");
  };
  std::vector<Tensor> inputs = inputsOf(source);
  CHECK(judge(source, merged("0.07"), inputs, /*showForms=*/true).status == Status::Agree);
  CHECK(judge(source, merged("0.07001"), inputs, /*showForms=*/true).status == Status::Disagree);
}

TEST_CASE_METHOD(Judging, "a poor approximation is not excused as the new form's own noise") {
  auto times = [&](const std::string &factor) {
    tail = factor + "\n%r = arith.mulf %dot, %c : f32";
    return sums(1);
  };
  Form source = times("%c = math.exp %one : f32");
  std::vector<Tensor> inputs =
      inputsOf(source, [&] { return 1 + (static_cast<double>(random()) * 0x1p-32); });
  CHECK(judge(source, times("%c = arith.constant 2.718282 : f32"), inputs, true).status ==
        Status::Agree);
  CHECK(judge(source, times("%c = arith.constant 2.71835 : f32"), inputs, true).status ==
        Status::Disagree);
}
