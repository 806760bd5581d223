// Puts the sources of a selection on one grid.
#include "compiler/quantize/static/Lowering.h"
#include "compiler/quantize/static/Selection.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::quantize {

/// A constant with rows that is only gathered from, as an embedding is.
static bool isEmbedding(Value source, Operation *op) {
  auto type = dyn_cast<RankedTensorType>(source.getType());
  return type && type.getRank() > 1 && isConstant(source) && !uniformOf(source) &&
         !llvm::is_contained(op->getOperands(), source);
}

/// Stores it in 8 bits, with a whole number of the grid's steps as each row's scale.
static void roundEmbedding(Lowering &lowering, Value source, const Grid &grid, IRMapping &integers,
                           IRMapping &rowScales) {
  constexpr double most = 127;
  ImplicitLocOpBuilder &builder = lowering.builder;
  Field exact = constantOf(source);
  Field steps = exact
                    .reduced(exact.shape.size() - 1,
                             [](double a, double number) { return std::max(a, std::abs(number)); })
                    .mapped([&](double largest) { return std::ceil(largest / most / grid.scale); });
  Field scales = steps * grid.scale;
  Field codes = codesOf(exact, scales, -most, most);
  Value table =
      buildWeight(builder, weightName(source) + ".i8", tensorOf(codes, builder.getI8Type()));
  steps.shape.pop_back();
  integers.map(source, table);
  rowScales.map(table, buildWeight(builder, weightName(source) + ".scales",
                                   tensorOf(steps, builder.getI32Type())));
  lowering.result.weights.push_back(
      {layerName(builder.getLoc()), "int8", relativeError(exact, codes * scales)});
}

/// Whether the constants lie on `grid`, or only have to lose against all that does.
static bool holdsConstants(const Plan &plan, Operation *op, const Grid &grid) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  bool needsMask = plan.isMasked(op->getResult(0));
  return llvm::all_of(sourcesOf(op), [&](Value source) {
    if (!isConstant(source))
      return true;
    bool isStart = generic && llvm::is_contained(generic.getOutputs(), source);
    return llvm::all_of(constantOf(source).values, [&](double number) {
      bool isExtreme = !(std::abs(number) < -plan.maskLimit(source));
      return grid.holds(number) || (isExtreme && (isStart || !needsMask));
    });
  });
}

static Grid sharedGrid(const Plan &plan, Operation *op) {
  Value result = op->getResult(0);
  auto isGathered = [&](Value source) { return isEmbedding(source, op); };
  SmallVector<Value> sources = sourcesOf(op);
  if (op->getNumResults() == 1 && isFloat(result) && plan.isNarrow(result) &&
      llvm::none_of(sources, isGathered))
    return plan.narrowGrid(result);
  if (plan.isMasked(result))
    return plan.wideGrid(result);
  double magnitude = 0;
  for (Value source : sources)
    magnitude = std::max(magnitude, plan.rangeOf(source).magnitude());
  return Grid::symmetric(headroom * magnitude, wideBits);
}

void lowerSelection(Lowering &lowering, Operation *op) {
  constexpr unsigned anyBits = 52;
  ImplicitLocOpBuilder &builder = lowering.builder;
  SmallVector<Value> sources = sourcesOf(op);
  auto variables = llvm::filter_to_vector(sources, std::not_fn(isConstant));
  // A lone variable keeps its grid, and is not rounded again.
  std::optional<Stored> lone;
  if (variables.size() == 1)
    lone = lowering.storedOf(variables[0], anyBits);
  if (lone && (!holdsConstants(lowering.plan, op, lone->grid) ||
               llvm::any_of(sources, [&](Value source) { return isEmbedding(source, op); })))
    lone.reset();
  Grid grid = lone ? lone->grid : sharedGrid(lowering.plan, op);
  Type element = lone ? getElementTypeOrSelf(lone->tensor)
                      : typeHolding(op->getContext(), grid.low, grid.high);

  IRMapping integers;
  IRMapping rowScales;
  for (Value value : valuesUsedBy(op)) {
    if (!isFloat(value)) {
      integers.map(value, lowering.integers.lookup(value));
    } else if (isEmbedding(value, op) && !lowering.scheme.excludes(op)) {
      roundEmbedding(lowering, value, grid, integers, rowScales);
    } else if (isConstant(value)) {
      Field codes = constantOf(value).mapped([&](double number) { return grid.codeOf(number); });
      integers.map(value, isa<ShapedType>(value.getType())
                              ? buildShaped(builder, codes, shapeOf(value), element)
                              : arith::ConstantIntOp::create(builder, element, codes.values[0]));
    } else if (llvm::is_contained(variables, value)) {
      integers.map(value, (lone ? *lone : lowering.roundedTo(value, grid)).tensor);
    }
  }

  Operation *copy = buildSelection(builder, op, integers, grid, element, rowScales);
  for (auto [result, tensor] : llvm::zip(op->getResults(), copy->getResults())) {
    if (!isFloat(result)) {
      lowering.integers.map(result, tensor);
      continue;
    }
    // A mere change of shape would only repeat its operand's row in the report.
    if (isa<linalg::GenericOp, tensor::ConcatOp>(op) && !movedOperand(op))
      lowering.result.probes.push_back({result, tensor, grid.scale, grid.numberOf(0)});
    lowering.define(result, Linear::of(Stored{tensor, grid}));
  }
}

} // namespace lockstep::quantize
