#include "compiler/quantize/static/Functions.h"

#include <cmath>

using namespace mlir;

namespace lockstep::quantize {

using Unary = double (*)(double);
using Binary = double (*)(double, double);

static Unary unaryOf(StringRef name) {
  static const llvm::StringMap<Unary> functions = {
      {"arith.negf", [](double x) { return -x; }},
      {"arith.extf", [](double x) { return x; }},
      {"arith.truncf", [](double x) { return x; }},
      {"math.rsqrt", [](double x) { return 1 / std::sqrt(x); }},
      {"math.absf", ::fabs},
      {"math.acos", ::acos},
      {"math.acosh", ::acosh},
      {"math.asin", ::asin},
      {"math.asinh", ::asinh},
      {"math.atan", ::atan},
      {"math.atanh", ::atanh},
      {"math.cbrt", ::cbrt},
      {"math.ceil", ::ceil},
      {"math.cos", ::cos},
      {"math.cosh", ::cosh},
      {"math.erf", ::erf},
      {"math.erfc", ::erfc},
      {"math.exp", ::exp},
      {"math.exp2", ::exp2},
      {"math.expm1", ::expm1},
      {"math.floor", ::floor},
      {"math.log", ::log},
      {"math.log10", ::log10},
      {"math.log1p", ::log1p},
      {"math.log2", ::log2},
      {"math.round", ::round},
      {"math.roundeven", ::nearbyint},
      {"math.sin", ::sin},
      {"math.sinh", ::sinh},
      {"math.sqrt", ::sqrt},
      {"math.tan", ::tan},
      {"math.tanh", ::tanh},
      {"math.trunc", ::trunc}};
  return functions.lookup(name);
}

static Binary binaryOf(StringRef name) {
  static const llvm::StringMap<Binary> functions = {
      {"arith.addf", [](double a, double b) { return a + b; }},
      {"arith.subf", [](double a, double b) { return a - b; }},
      {"arith.mulf", [](double a, double b) { return a * b; }},
      {"arith.divf", [](double a, double b) { return a / b; }},
      {"arith.remf", ::fmod},
      {"arith.maximumf", ::fmax},
      {"arith.maxnumf", ::fmax},
      {"arith.minimumf", ::fmin},
      {"arith.minnumf", ::fmin},
      {"math.atan2", ::atan2},
      {"math.copysign", ::copysign},
      {"math.powf", ::pow},
      {"math.fpowi", ::pow}};
  return functions.lookup(name);
}

ScalarFunction functionOf(Operation *op) {
  using Operands = ArrayRef<double>;
  if (Unary unary = unaryOf(op->getName().getStringRef()))
    return [unary](Operands x) { return unary(x[0]); };
  if (Binary binary = binaryOf(op->getName().getStringRef()))
    return [binary](Operands x) { return binary(x[0], x[1]); };
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return [predicate = compare.getPredicate()](Operands x) -> double {
      return arith::applyCmpPredicate(predicate, APFloat(x[0]), APFloat(x[1]));
    };
  if (isa<arith::SelectOp>(op))
    return [](Operands x) { return x[0] != 0 ? x[1] : x[2]; };
  if (isa<math::FmaOp>(op))
    return [](Operands x) { return std::fma(x[0], x[1], x[2]); };
  if (isa<math::ClampFOp>(op))
    return [](Operands x) { return std::fmin(std::fmax(x[0], x[1]), x[2]); };
  return nullptr;
}

} // namespace lockstep::quantize
