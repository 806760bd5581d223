#include "compiler/quantize/static/Static.h"

#include "compiler/quantize/Interface.h"
#include "compiler/quantize/static/Lowering.h"
#include "compiler/quantize/static/Selection.h"

using namespace mlir;

namespace lockstep::quantize {

static llvm::Error refuse(Operation *op, const Twine &what) {
  return makeProblem(ProblemKind::Unsupported,
                     what + " has no integer form; use per-token activations, which leave it in "
                            "floats, or move it out of the model",
                     op);
}

static llvm::Error lower(Lowering &lowering, Operation *op) {
  lowering.builder.setLoc(op->getLoc());
  if (!touchesFloats(op)) {
    lowering.builder.clone(*op, lowering.integers);
    return llvm::Error::success();
  }
  if (isa<tensor::EmptyOp>(op) || (op->getNumResults() == 1 && isConstant(op->getResult(0))))
    return llvm::Error::success();
  if (std::optional<Contraction> contraction = Contraction::match(op))
    return lowerContraction(lowering, *contraction);

  std::optional<Reduction> sum = Reduction::match(op);
  std::optional<Elementwise> map = Elementwise::match(op);
  if (sum && isa<arith::AddFOp>(sum->combiner) && sum->inputBehind(sum->term)) {
    lowerSum(lowering, *sum);
  } else if (!map || !lowerElementwise(lowering, *map, op->getResult(0))) {
    if (map && !isSelection(op))
      return refuse(op, "'" + map->scalar->getName().getStringRef() + "' of these operands");
    if (sum && !isSelection(op))
      return refuse(op, "a reduction by '" + sum->combiner->getName().getStringRef() + "'");
    if (!isSelection(op))
      return refuse(op, "this '" + op->getName().getStringRef() + "'");
    lowerSelection(lowering, op);
  }
  return llvm::Error::success();
}

/// Logits that are close must stay apart, and larger ones than calibration saw must not clip.
static Grid resultGrid(const Plan &plan, Value value) {
  return Grid::symmetric(headroom * plan.rangeOf(value).magnitude(), 16);
}

llvm::Expected<Rewritten> quantizeStatically(func::FuncOp function, const Scheme &scheme,
                                             const Plan &plan) {
  Operation *end = function.front().getTerminator();
  if (llvm::any_of(llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()),
                   llvm::IsaPred<FloatType>))
    return refuse(function, "a float argument or result that is no tensor");

  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder);
  builder.setInsertionPointToEnd(module->getBody());
  auto quantized =
      func::FuncOp::create(builder, function.getName(), builder.getFunctionType({}, {}));
  Block *body = quantized.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  Lowering lowering(scheme, plan, builder);

  Interface interface;
  for (BlockArgument argument : function.getArguments()) {
    Value taken = body->addArgument(argument.getType(), argument.getLoc());
    std::optional<Grid> &grid = interface.inputs.emplace_back();
    if (isFloat(argument)) {
      grid = plan.narrowGrid(argument);
      taken.setType(cast<ShapedType>(taken.getType()).clone(builder.getIntegerType(narrowBits)));
      lowering.define(argument, Linear::of(lowering.record(argument, taken, *grid)));
    } else {
      lowering.integers.map(argument, taken);
    }
  }
  for (Operation &op : function.front().without_terminator())
    if (llvm::Error error = lower(lowering, &op))
      return error;

  SmallVector<Value> results;
  for (Value value : end->getOperands()) {
    std::optional<Grid> &grid = interface.outputs.emplace_back();
    if (isFloat(value))
      grid = resultGrid(plan, value);
    results.push_back(grid ? lowering.roundedTo(value, *grid).tensor
                           : lowering.integers.lookup(value));
  }
  func::ReturnOp::create(lowering.builder, end->getLoc(), results);
  quantized.setFunctionType(builder.getFunctionType(body->getArgumentTypes(), ValueRange(results)));
  if (llvm::Error error = lowering.finish())
    return error;
  shareEqualWeights(quantized);
  interface.attachTo(*module);
  lowering.result.module = std::move(module);
  return std::move(lowering.result);
}

} // namespace lockstep::quantize
