// Code for each kind of vector unit, run on the values where instructions differ.
#include "compiler/Target.h"
#include "golden/Context.h"
#include "semantics/interp/Interpreter.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Manifest.h"
#include "sim/Runner.h"

#include "mlir/Parser/Parser.h"

#include <catch2/catch.hpp>

using namespace lockstep;
using llvm::APFloat;

template <typename T>
static T valueOf(llvm::Expected<T> result) {
  if (!result)
    FAIL(llvm::toString(result.takeError()));
  return std::move(*result);
}

static void succeed(llvm::Error error) {
  std::string message = llvm::toString(std::move(error));
  REQUIRE(message.empty());
}

static void compile(mlir::ModuleOp source, const char *path, const char *cpu,
                    llvm::StringRef folder) {
  mlir::OwningOpRef<mlir::ModuleOp> module = source.clone();
  const Target &target = *findTarget(path);
  CompileOptions options{.cpu = cpu};
  for (const Step &step : valueOf(target.steps(*module, options)))
    succeed(runStep(*module, step));
  succeed(target.emit(*module, options, folder));
}

static std::vector<APFloat> edgeValues(const llvm::fltSemantics &format) {
  APFloat aboveOne = APFloat::getOne(format);
  aboveOne.next(/*nextDown=*/false);
  std::vector<APFloat> values = {APFloat::getQNaN(format), APFloat::getSNaN(format),
                                 APFloat(format, 3)};
  for (const APFloat &value : {APFloat::getZero(format), APFloat::getSmallest(format), aboveOne,
                               APFloat::getLargest(format), APFloat::getInf(format)})
    llvm::append_values(values, value, -value);
  return values;
}

/// One result for each op, on every pair of 13 values.
static std::string pairwiseProgram(llvm::ArrayRef<const char *> ops, llvm::StringRef element) {
  std::string type = ("tensor<169x" + element + ">").str();
  std::string body;
  std::vector<std::string> names;
  for (const char *op : ops) {
    names.push_back(std::string("%") + op);
    body += llvm::formatv("%{0} = arith.{0} %a, %b : {1}\n", op, type);
  }
  return llvm::formatv("func.func @main(%a: {0}, %b: {0}) -> ({1}) {{\n{2} return {3} : {1}\n}",
                       type, llvm::join(std::vector(ops.size(), type), ", "), body,
                       llvm::join(names, ", "));
}

TEST_CASE("floating edge values come out as the interpreter has them", "[cpu]") {
  auto [path, cpu] =
      GENERATE(std::pair("x86", "x86-64"), std::pair("x86", ""), std::pair("aarch64", ""),
               std::pair("armv7", ""), std::pair("armv7", "cortex-a53"));
  const char *element = GENERATE("f16", "bf16", "f32", "f64");
  std::array ops = {"addf", "mulf", "divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf"};
  auto context = createContext();
  auto module =
      mlir::parseSourceString<mlir::ModuleOp>(pairwiseProgram(ops, element), context.get());
  REQUIRE(module);

  mlir::RankedTensorType type = valueOf(signatureOf(valueOf(findEntry(*module, "")))).inputs[0];
  const llvm::fltSemantics &format =
      cast<mlir::FloatType>(type.getElementType()).getFloatSemantics();
  std::vector<APFloat> values = edgeValues(format);
  std::vector<Tensor> inputs(2, Tensor(type));
  for (int64_t pair = 0; pair < type.getNumElements(); ++pair) {
    inputs[0].setBits(pair, values[pair / values.size()].bitcastToAPInt());
    inputs[1].setBits(pair, values[pair % values.size()].bitcastToAPInt());
  }

  ScratchFolder folder = valueOf(ScratchFolder::create());
  compile(*module, path, cpu, folder.path());
  auto executable = valueOf(findRunner(path)->load(folder.path(), context.get(), {}));
  std::vector<Tensor> actual = valueOf(executable->run(inputs, 1, {})).outputs;
  std::vector<Tensor> expected = valueOf(interpret(*module, inputs, {}));
  for (auto [op, got, wanted] : llvm::zip_equal(ops, actual, expected)) {
    for (int64_t pair = 0; pair < type.getNumElements(); ++pair) {
      CAPTURE(path, cpu, element, op, pair);
      if (APFloat(format, wanted.bits(pair)).isNaN())
        REQUIRE(APFloat(format, got.bits(pair)).isNaN());
      else
        REQUIRE(got.bits(pair).getZExtValue() == wanted.bits(pair).getZExtValue());
    }
  }
}

static constexpr const char *matmul = R"(
  func.func @main(%a: tensor<13x7xf32>, %b: tensor<7x101xf32>, %c: tensor<13x101xf32>) -> tensor<13x101xf32> {
    %d = linalg.matmul ins(%a, %b : tensor<13x7xf32>, tensor<7x101xf32>) outs(%c : tensor<13x101xf32>) -> tensor<13x101xf32>
    return %d : tensor<13x101xf32>
  })";

TEST_CASE("the schedule follows the processor's vector unit", "[cpu]") {
  auto [cpu, bits, fuses] =
      GENERATE(std::tuple("x86-64", 128, false), std::tuple("sandybridge", 256, false),
               std::tuple("x86-64-v3", 256, true), std::tuple("x86-64-v4", 512, true));
  auto context = createContext();
  auto module = mlir::parseSourceString<mlir::ModuleOp>(matmul, context.get());
  std::vector<Step> steps = valueOf(findTarget("x86")->steps(*module, {.cpu = cpu}));
  CHECK(llvm::any_of(steps, [](const Step &step) {
          return step.pipeline == "lockstep-fuse-multiply-adds" && step.kind == PassKind::Reorders;
        }) == fuses);

  ScratchFolder folder = valueOf(ScratchFolder::create());
  compile(*module, "x86", cpu, folder.path());
  CHECK(valueOf(Manifest::read(folder.path())).details.getInteger("vector_bits") == bits);
}

TEST_CASE("a processor of another kind is refused", "[cpu]") {
  auto context = createContext();
  auto module = mlir::parseSourceString<mlir::ModuleOp>(matmul, context.get());
  auto [path, cpu, kind] = GENERATE(std::tuple("x86", "cortex-a72", ProblemKind::Unsupported),
                                    std::tuple("x86", "i486", ProblemKind::BadInput),
                                    std::tuple("aarch64", "cortex-a7", ProblemKind::Unsupported),
                                    std::tuple("armv7", "cortex-m4", ProblemKind::BadInput));
  auto steps = findTarget(path)->steps(*module, {.cpu = cpu});
  REQUIRE(!steps);
  CHECK(takeProblem(steps.takeError()).kind == kind);
}
