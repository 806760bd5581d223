#include "tests/unit/interp/Programs.h"

#include "golden/Context.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

#include <random>

using namespace mlir;

namespace lockstep::testing {

const char *const toLlvm =
    "convert-linalg-to-loops,convert-vector-to-scf,expand-strided-metadata,lower-affine,"
    "convert-scf-to-cf,convert-vector-to-llvm,finalize-memref-to-llvm,convert-math-to-llvm,"
    "convert-math-to-libm,convert-arith-to-llvm,convert-ub-to-llvm,"
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv},convert-cf-to-llvm,"
    "reconcile-unrealized-casts";

std::vector<double> noise(int64_t count) {
  std::mt19937 random(count);
  std::vector<double> values(count);
  for (double &value : values)
    value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

static Tensor makeTensor(RankedTensorType type, const std::vector<double> &values) {
  SmallVector<int64_t> shape(type.getShape());
  if (type.getRank() == 1)
    shape[0] = int64_t(values.size());
  Tensor tensor(type.clone(shape));
  for (auto [position, value] : llvm::enumerate(values)) {
    Type element = type.getElementType();
    tensor.setBits(int64_t(position),
                   isa<FloatType>(element)
                       ? FloatAttr::get(element, value).getValue().bitcastToAPInt()
                       : APInt(64, int64_t(value)).sextOrTrunc(elementBits(element)));
  }
  return tensor;
}

static std::vector<double> valuesOf(const Tensor &tensor) {
  std::vector<double> values;
  auto real = dyn_cast<FloatType>(tensor.elementType());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    APInt bits = tensor.bits(i);
    values.push_back(
        real ? FloatAttr::getValueAsDouble(APFloat(real.getFloatSemantics(), bits))
             : bits.trunc(std::min(bits.getBitWidth(), 64U)).roundToDouble(bits.getBitWidth() > 1));
  }
  return values;
}

static llvm::Expected<Values> run(const Program &program) {
  static const std::unique_ptr<MLIRContext> context = createContext();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(program.text, context.get(), "p");
  REQUIRE(bool(module));
  FunctionOpInterface entry = llvm::cantFail(findEntry(*module, ""));
  Signature signature = llvm::cantFail(signatureOf(entry));
  InterpreterOptions options = program.options;
  options.signature = dyn_cast<FunctionType>(entry.getFunctionType());
  std::vector<Tensor> inputs;
  for (auto [type, values] : llvm::zip(signature.inputs, program.inputs))
    inputs.push_back(makeTensor(type, values));
  PassManager passes(context.get(), "builtin.module", PassManager::Nesting::Implicit);
  REQUIRE(succeeded(parsePassPipeline(program.passes, passes)));
  REQUIRE(succeeded(passes.run(*module)));

  llvm::Expected<std::vector<Tensor>> outputs = interpret(*module, inputs, options);
  if (!outputs)
    return outputs.takeError();
  Values values;
  for (const Tensor &output : *outputs)
    values.push_back(valuesOf(output));
  return values;
}

Values Program::outputs() const {
  llvm::Expected<Values> values = run(*this);
  if (!values)
    FAIL(llvm::toString(values.takeError()));
  return *values;
}

Problem Program::problem() const {
  llvm::Expected<Values> values = run(*this);
  if (values)
    FAIL("the program ran to its end");
  return takeProblem(values.takeError());
}

static Program wrap(const std::string &types, const std::string &body) {
  return {"func.func @main() -> (" + types + ") { " + body + " : " + types + "\n}"};
}

Values evaluate(const std::string &types, const std::string &body) {
  return wrap(types, body).outputs();
}

Problem reject(const std::string &types, const std::string &body) {
  return wrap(types, body).problem();
}

} // namespace lockstep::testing
