#include "compiler/quantize/static/Lowering.h"

#include "compiler/quantize/static/Functions.h"
#include "compiler/quantize/static/Tables.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::quantize {

void Lowering::define(Value value, const Linear &linear) {
  constexpr size_t mostTerms = 3;
  linears[value] = linear;
  deferred.erase(value);
  // A sum that several ops read is computed once. The comparison of a ReLU is no reader.
  bool isShared = llvm::count_if(value.getUsers(), [](Operation *user) {
                    return llvm::any_of(user->getResults(), isFloat);
                  }) > 1;
  if (plan.isNarrow(value)) {
    narrowOf(value);
  } else if (linear.terms.size() > (isShared ? 1 : mostTerms)) {
    Stored stored = storedOf(value, wideBits);
    linears[value] = Linear::of(stored);
  }
}

Stored Lowering::record(Value value, Value tensor, const Grid &grid) {
  bool isBroken = !tensor || plan.rangeOf(value).sawNonFinite;
  if (!tensor)
    tensor =
        buildZeros(builder, shapeOf(value), typeHolding(value.getContext(), grid.low, grid.high));
  if (isBroken)
    broken.emplace_back(tensor, value);
  if (!isConstant(value))
    result.probes.push_back({value, tensor, grid.scale, grid.numberOf(0), grid});
  return {tensor, grid};
}

/// The builder, with the location of the op that made `value`, so that its layer keeps the ops.
static ImplicitLocOpBuilder builderFor(Value value, ImplicitLocOpBuilder builder) {
  if (value.getDefiningOp() && !isConstant(value))
    builder.setLoc(value.getLoc());
  return builder;
}

Linear Lowering::linearOf(Value value) {
  if (isConstant(value))
    return {.offset = constantOf(value).compacted()};
  if (isDeferred(value))
    buildTable(value);
  // Only a tensor that was never filled is missing, and any numbers will do for it.
  return linears.lookup(value);
}

Linear Lowering::unclampedOf(Value value) {
  Linear linear = linearOf(value);
  return linear.isClamped() ? Linear::of(storedOf(value, wideBits)) : linear;
}

Stored Lowering::roundedTo(Value value, const Grid &grid) {
  Type element = typeHolding(value.getContext(), grid.low, grid.high);
  if (isConstant(value)) {
    Field codes = constantOf(value).mapped([&](double number) { return grid.codeOf(number); });
    return {buildShaped(builder, codes, shapeOf(value), element), grid};
  }
  Linear linear = linearOf(value);
  if (std::optional<Stored> stored = linear.asStored(shapeOf(value));
      stored && stored->grid == grid && getElementTypeOrSelf(stored->tensor) == element)
    return *stored;
  ImplicitLocOpBuilder placed = builderFor(value, builder);
  return record(value, requantize(placed, linear, shapeOf(value), grid), grid);
}

Stored Lowering::storedOf(Value value, unsigned mostBits, unsigned bits) {
  Linear linear = linearOf(value);
  if (std::optional<Stored> stored = linear.asStored(shapeOf(value));
      stored && stored->grid.fits(mostBits))
    return *stored;
  if (bits != wideBits)
    return roundedTo(value, plan.wideGrid(value, bits));
  if (!wides.contains(value)) {
    Stored stored = roundedTo(value, plan.wideGrid(value));
    wides[value] = stored;
  }
  return wides[value];
}

Stored Lowering::narrowOf(Value value) {
  std::optional<Stored> stored = linearOf(value).asStored(shapeOf(value));
  if (!stored || !stored->grid.fits(narrowBits))
    stored = roundedTo(value, plan.narrowGrid(value));
  linears[value] = Linear::of(*stored);
  origins.erase(value);
  return *stored;
}

Value Lowering::originOf(const Elementwise &map, Value result) const {
  Value origin;
  for (const Operand &operand : map.operands) {
    if (uniformOf(operand.tensor))
      continue;
    Value its = origins.lookup_or(operand.tensor, operand.tensor);
    if (isConstant(its) || !isFloat(its) || !isInPlace(operand, shapeOf(result)) ||
        (origin && origin != its))
      return nullptr;
    origin = its;
  }
  return functionOf(map.scalar) ? origin : nullptr;
}

void Lowering::buildTable(Value value) {
  // The table starts as late as it can, at the last value that all of its ops depend on.
  SetVector<Value> frontier;
  frontier.insert(value);
  while (frontier.size() > 1 || isDeferred(frontier[0]) || !isFloat(frontier[0])) {
    Value last = *llvm::max_element(frontier, [](Value a, Value b) {
      return b.getDefiningOp() &&
             (!a.getDefiningOp() || a.getDefiningOp()->isBeforeInBlock(b.getDefiningOp()));
    });
    frontier.remove(last);
    Elementwise map = *Elementwise::match(last.getDefiningOp());
    for (const Operand &operand : map.operands)
      if (!isConstant(operand.tensor))
        frontier.insert(operand.tensor);
  }
  Value argument = frontier[0];
  Grid grid = plan.wideGrid(value);
  Linear linear = linearOf(argument);
  ImplicitLocOpBuilder placed = builderFor(value, builder);
  Value tensor = buildLookup(placed, {argument, value}, linear, plan.rangeOf(argument), grid);
  define(value, Linear::of(record(value, tensor, grid)));
}

llvm::Error Lowering::finish() {
  Block &body = *builder.getBlock();
  DenseSet<Value> needed;
  for (Operation &op : llvm::reverse(body))
    if (op.getNumResults() == 0 ||
        llvm::any_of(op.getResults(), [&](Value value) { return needed.contains(value); }))
      needed.insert_range(valuesUsedBy(&op));
  for (auto [tensor, value] : broken)
    if (needed.contains(tensor))
      return makeProblem(ProblemKind::Unsupported,
                         "on the calibration data this is infinite or NaN, or spans more than "
                         "64-bit integers can; check the data, or use per-token activations, "
                         "which leave it in floats",
                         value.getDefiningOp() ? value.getDefiningOp()
                                               : value.getParentBlock()->getParentOp());
  llvm::erase_if(result.probes,
                 [&](const Probe &probe) { return !needed.contains(probe.rounded); });
  for (Probe &probe : result.probes)
    probe.maskLimit = plan.maskLimit(probe.source);
  eraseUnusedOps(body);
  return llvm::Error::success();
}

} // namespace lockstep::quantize
