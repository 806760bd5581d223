#include "compiler/cpu/Passes.h"
#include "compiler/cpu/Rewriting.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_CALLLIBM
#include "compiler/cpu/Passes.h.inc"

bool isLibmFunction(StringRef name) {
  static constexpr std::array names = {"acos",  "acosh", "asin",  "asinh", "atan",  "atan2",
                                       "atanh", "cbrt",  "cos",   "cosh",  "erf",   "erfc",
                                       "exp",   "exp2",  "expm1", "log",   "log10", "log1p",
                                       "log2",  "pow",   "sin",   "sinh",  "tan",   "tanh"};
  return llvm::is_contained(names, name);
}

static StringRef libmName(Operation *op) {
  return isa<math::PowFOp, math::FPowIOp>(op) ? "pow" : op->getName().stripDialect();
}

bool isApproximatedMath(Operation *op) {
  return isa_and_nonnull<math::MathDialect>(op->getDialect()) &&
         (isa<math::RsqrtOp, math::SincosOp>(op) || isLibmFunction(libmName(op)));
}

static Value toF64(OpBuilder &builder, Location loc, Value value) {
  Type wide = withElement(value.getType(), builder.getF64Type());
  if (isa<IntegerType>(getElementTypeOrSelf(value)))
    return arith::SIToFPOp::create(builder, loc, wide, value);
  return value.getType() == wide ? value : arith::ExtFOp::create(builder, loc, wide, value);
}

static Value reciprocalRoot(OpBuilder &builder, Location loc, Value value) {
  Value one = arith::ConstantOp::create(builder, loc, builder.getOneAttr(value.getType()));
  return arith::DivFOp::create(builder, loc, one, math::SqrtOp::create(builder, loc, value));
}

/// Null if the program has something else of that name.
static func::FuncOp declare(ModuleOp module, StringRef name, size_t arity) {
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  FunctionType type =
      builder.getFunctionType(SmallVector<Type>(arity, builder.getF64Type()), builder.getF64Type());
  if (Operation *symbol = module.lookupSymbol(name)) {
    auto function = dyn_cast<func::FuncOp>(symbol);
    return function && function.isExternal() && function.getFunctionType() == type ? function
                                                                                   : nullptr;
  }
  auto function = func::FuncOp::create(builder, module.getLoc(), name, type);
  function.setPrivate();
  return function;
}

static Value callPerLane(OpBuilder &builder, Location loc, func::FuncOp callee,
                         ValueRange operands) {
  auto type = dyn_cast<VectorType>(operands.front().getType());
  if (!type)
    return func::CallOp::create(builder, loc, callee, operands).getResult(0);
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  SmallVector<Value> results;
  for (int64_t lane = 0; lane < type.getNumElements(); ++lane) {
    auto scalars = llvm::map_to_vector(operands, [&](Value operand) -> Value {
      return vector::ExtractOp::create(builder, loc, operand, delinearize(lane, strides));
    });
    results.push_back(callPerLane(builder, loc, callee, scalars));
  }
  return vector::FromElementsOp::create(builder, loc, type, results);
}

static LogicalResult replaceWithCalls(ModuleOp module, Operation *op) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  // In f32, `rsqrt` needs only instructions that every processor has.
  bool staysNarrow = isa<math::RsqrtOp>(op) && getElementTypeOrSelf(op->getResult(0)).isF32();
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return staysNarrow ? operand : toF64(builder, loc, operand);
  });
  for (OpResult result : op->getResults()) {
    StringRef name = libmName(op);
    if (isa<math::SincosOp>(op))
      name = result.getResultNumber() == 0 ? "sin" : "cos";
    Value wide;
    if (isa<math::RsqrtOp>(op))
      wide = reciprocalRoot(builder, loc, operands.front());
    else if (func::FuncOp callee = declare(module, name, operands.size()))
      wide = callPerLane(builder, loc, callee, operands);
    else
      return emitError(loc) << "'" << op->getName() << "' needs the C library's '" << name
                            << "', and the program has its own; rename that";
    result.replaceAllUsesWith(wide.getType() == result.getType()
                                  ? wide
                                  : arith::TruncFOp::create(builder, loc, result.getType(), wide));
  }
  op->erase();
  return success();
}

namespace {

struct CallLibm : impl::CallLibmBase<CallLibm> {
  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation()))
      if (isApproximatedMath(op) && !isa<TensorType>(op->getResult(0).getType()) &&
          failed(replaceWithCalls(getOperation(), op)))
        return signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cpu
