#include "compiler/Passes.h"
#include "compiler/Rewriting.h"
#include "compiler/math/Functions.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep {

#define GEN_PASS_DEF_EXPANDMATH
#include "compiler/Passes.h.inc"

using numerics::Real;

/// Null if there is no such function of one operand.
static auto unaryFunction(StringRef name) -> Real (*)(Real) {
  using namespace numerics;
  static const llvm::StringMap<Real (*)(Real)> functions = {
      {"acos", acos},   {"acosh", acosh}, {"asin", asin}, {"asinh", asinh}, {"atan", atan},
      {"atanh", atanh}, {"cbrt", cbrt},   {"cos", cos},   {"cosh", cosh},   {"erf", erf},
      {"erfc", erfc},   {"exp", exp},     {"exp2", exp2}, {"expm1", expm1}, {"log", log},
      {"log10", log10}, {"log1p", log1p}, {"log2", log2}, {"rsqrt", rsqrt}, {"sin", sin},
      {"sinh", sinh},   {"tan", tan},     {"tanh", tanh}};
  return functions.lookup(name);
}

/// The C name of what a math op, an LLVM intrinsic or a call to the C library computes.
static StringRef functionName(Operation *op) {
  if (isa<math::PowFOp, math::FPowIOp, LLVM::PowIOp>(op))
    return "pow";
  auto call = dyn_cast<CallOpInterface>(op);
  if (!call) {
    StringRef name = op->getName().getStringRef();
    return name.consume_front("math.") || name.consume_front("llvm.intr.") ? name : "";
  }
  auto callee = dyn_cast_or_null<FunctionOpInterface>(call.resolveCallable());
  if (!callee || !callee.isExternal() || op->getNumResults() != 1)
    return "";
  Type type = op->getResult(0).getType();
  StringRef name = callee.getName();
  bool fits = type.isF64() || (type.isF32() && name.consume_back("f"));
  return fits && llvm::count(op->getOperandTypes(), type) == op->getNumOperands() ? name : "";
}

bool isApproximatedMath(Operation *op) {
  StringRef name = functionName(op);
  bool isKnown = op->getNumOperands() == 2 ? name == "pow" || name == "atan2"
                                           : op->getNumOperands() == 1 &&
                                                 (unaryFunction(name) || isa<math::SincosOp>(op));
  return isKnown && isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
                        getElementTypeOrSelf(op->getResult(0)));
}

/// Small constant powers are a few multiplications.
static std::optional<Real> smallPower(Real x, Value exponent) {
  APFloat real(0.0);
  APInt integer;
  double power = 0;
  if (matchPattern(exponent, m_ConstantFloat(&real)))
    power = real.convertToDouble();
  else if (matchPattern(exponent, m_ConstantInt(&integer)))
    power = integer.signedRoundToDouble();
  if (power == 2)
    return x * x;
  if (power == 3)
    return x * x * x;
  return power == -1 ? std::optional(x.like(1) / x) : std::nullopt;
}

/// The operand in at least 32 bits, and in the shape of `like`.
static numerics::Node widen(Value operand, const numerics::Node &like) {
  numerics::Node node{like.builder, operand};
  if (isa<VectorType>(like.value.getType()) && !isa<VectorType>(operand.getType()))
    node = node.build<vector::BroadcastOp>(like.shaped(operand.getType()), operand);
  if (node.bits() >= 32)
    return node;
  if (isa<FloatType>(getElementTypeOrSelf(operand)))
    return node.build<arith::ExtFOp>(node.shaped(like.builder->getF32Type()), node.value);
  return node.build<arith::ExtSIOp>(node.shaped(like.builder->getI32Type()), node.value);
}

static Real compute(StringRef name, Real x, ValueRange operands) {
  if (operands.size() == 1)
    return unaryFunction(name)(x);
  if (name == "atan2")
    return atan2(x, Real{widen(operands[1], x)});
  if (std::optional<Real> power = smallPower(x, operands[1]))
    return *power;
  numerics::Node exponent = widen(operands[1], x);
  return isa<FloatType>(getElementTypeOrSelf(operands[1])) ? pow(x, Real{exponent})
                                                           : powi(x, numerics::Integer{exponent});
}

static LogicalResult expand(Operation *op) {
  if (auto type = dyn_cast<TensorType>(op->getResult(0).getType()); type && !type.hasStaticShape())
    return op->emitOpError("needs a static shape; run 'convert-elementwise-to-linalg' first");
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Real x{widen(op->getOperand(0), {&builder, op->getOperand(0)})};
  for (OpResult result : op->getResults()) {
    StringRef name = functionName(op);
    if (isa<math::SincosOp>(op))
      name = result.getResultNumber() == 0 ? "sin" : "cos";
    Value value = compute(name, x, op->getOperands()).value;
    result.replaceAllUsesWith(value.getType() == result.getType()
                                  ? value
                                  : arith::TruncFOp::create(builder, result.getType(), value));
  }
  op->erase();
  return success();
}

namespace {

struct ExpandMath : impl::ExpandMathBase<ExpandMath> {
  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation()))
      if (isApproximatedMath(op) && failed(expand(op)))
        return signalPassFailure();
    // Each method builds its constants afresh, and a sine and a cosine share their reduction.
    removeRedundantOps(getOperation());
  }
};

} // namespace

} // namespace lockstep
