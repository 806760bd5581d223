#include "compiler/quantize/forms/Generics.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::quantize {

ArrayRef<int64_t> shapeOf(Value tensor) { return cast<ShapedType>(tensor.getType()).getShape(); }

bool isFloat(Value value) { return isa<FloatType>(getElementTypeOrSelf(value)); }

bool touchesFloats(Operation *op) {
  auto stopAtFloat = [](Operation *inner) {
    return llvm::any_of(inner->getOperands(), isFloat) || llvm::any_of(inner->getResults(), isFloat)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op->walk(stopAtFloat).wasInterrupted();
}

SmallVector<Value> valuesUsedBy(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return {used.begin(), used.end()};
}

Operand Operand::inPlace(Value tensor) {
  return {tensor, AffineMap::getMultiDimIdentityMap(shapeOf(tensor).size(), tensor.getContext())};
}

/// The body is built first, so that `outputFor` can choose the output by what it yields.
static Value buildGeneric(ImplicitLocOpBuilder &builder, ArrayRef<Operand> inputs, Type carried,
                          BodyBuilder body, function_ref<Operand(Type)> outputFor) {
  auto block = std::make_unique<Block>();
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const Operand &input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(input.map);
    block->addArgument(getElementTypeOrSelf(input.tensor), builder.getLoc());
  }
  if (carried)
    block->addArgument(carried, builder.getLoc());
  ImplicitLocOpBuilder inner(builder.getLoc(), builder.getContext());
  inner.setInsertionPointToEnd(block.get());
  Value element = body(inner, SmallVector<Value>(block->getArguments()));
  linalg::YieldOp::create(inner, element);
  if (!carried)
    block->addArgument(element.getType(), builder.getLoc());

  Operand output = outputFor(element.getType());
  maps.push_back(output.map);
  auto kinds = llvm::map_to_vector(llvm::seq(output.map.getNumDims()), [&](unsigned loop) {
    return output.map.isFunctionOfDim(loop) ? utils::IteratorType::parallel
                                            : utils::IteratorType::reduction;
  });
  auto op = linalg::GenericOp::create(builder, output.tensor.getType(), tensors, output.tensor,
                                      maps, kinds);
  op.getRegion().push_back(block.release());
  return op.getResult(0);
}

Value buildMap(ImplicitLocOpBuilder &builder, ArrayRef<int64_t> shape, ArrayRef<Operand> inputs,
               BodyBuilder body) {
  return buildGeneric(builder, inputs, nullptr, body, [&](Type element) {
    return Operand::inPlace(tensor::EmptyOp::create(builder, shape, element));
  });
}

Value buildReduction(ImplicitLocOpBuilder &builder, ArrayRef<Operand> inputs, Operand output,
                     BodyBuilder body) {
  return buildGeneric(builder, inputs, getElementTypeOrSelf(output.tensor), body,
                      [&](Type) { return output; });
}

Value buildZeros(ImplicitLocOpBuilder &builder, ArrayRef<int64_t> shape, Type element) {
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(element));
  Value empty = tensor::EmptyOp::create(builder, shape, element);
  return linalg::FillOp::create(builder, zero, empty).getResult(0);
}

bool isPlain(AffineMap map) {
  llvm::SmallDenseSet<AffineExpr> loops;
  return llvm::all_of(map.getResults(), [&](AffineExpr position) {
    return position == 0 || (isa<AffineDimExpr>(position) && loops.insert(position).second);
  });
}

bool isInPlace(const Operand &operand, ArrayRef<int64_t> shape) {
  if (shapeOf(operand.tensor) != shape)
    return false;
  for (auto [dimension, position] : llvm::enumerate(operand.map.getResults()))
    if (shape[dimension] != 1 && position != getAffineDimExpr(dimension, position.getContext()))
      return false;
  return true;
}

Operand operandOf(OpOperand *use) {
  return {use->get(), cast<linalg::GenericOp>(use->getOwner()).getMatchingIndexingMap(use)};
}

/// The input tensor whose element `scalar` is, or null.
static OpOperand *inputOf(linalg::GenericOp op, Value scalar) {
  auto argument = dyn_cast<BlockArgument>(scalar);
  if (!argument || argument.getOwner() != op.getBody())
    return nullptr;
  OpOperand *use = op.getMatchingOpOperand(argument);
  return op.isDpsInput(use) && isa<RankedTensorType>(use->get().getType()) ? use : nullptr;
}

static Value yieldedBy(linalg::GenericOp op) {
  return op.getBody()->getTerminator()->getOperand(0);
}

/// A generic that writes each element of its one result once.
static linalg::GenericOp asMap(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  return generic && generic.getNumResults() == 1 &&
                 generic.getIndexingMapsArray().back().isPermutation()
             ? generic
             : nullptr;
}

OpOperand *movedOperand(Operation *op) {
  linalg::GenericOp generic = asMap(op);
  if (!generic || !llvm::hasSingleElement(*generic.getBody()))
    return nullptr;
  return inputOf(generic, yieldedBy(generic));
}

std::optional<Elementwise> Elementwise::match(Operation *op) {
  linalg::GenericOp generic = asMap(op);
  if (!generic || !generic.getIndexingMapsArray().back().isIdentity() ||
      !llvm::hasNItems(*generic.getBody(), 2))
    return std::nullopt;
  Elementwise found{&generic.getBody()->front(), {}};
  for (Value scalar : found.scalar->getOperands()) {
    OpOperand *input = inputOf(generic, scalar);
    if (!input || !isPlain(operandOf(input).map))
      return std::nullopt;
    found.operands.push_back(operandOf(input));
  }
  return yieldedBy(generic).getDefiningOp() == found.scalar ? std::optional(found) : std::nullopt;
}

std::optional<Reduction> Reduction::match(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  if (!generic || generic.getNumResults() != 1 || generic.hasDynamicShape() ||
      generic.getNumReductionLoops() == 0 || !isPlain(generic.getIndexingMapsArray().back()))
    return std::nullopt;
  Value carried = generic.getRegionOutputArgs()[0];
  Operation *combiner = yieldedBy(generic).getDefiningOp();
  if (!combiner || combiner->getNumOperands() != 2 || !carried.hasOneUse() ||
      *carried.user_begin() != combiner)
    return std::nullopt;
  return Reduction{generic, combiner, combiner->getOperand(combiner->getOperand(0) == carried)};
}

static Value withoutCasts(Value scalar) {
  while (isa_and_present<arith::ExtFOp, arith::TruncFOp>(scalar.getDefiningOp()))
    scalar = scalar.getDefiningOp()->getOperand(0);
  return scalar;
}

OpOperand *Reduction::inputBehind(Value scalar) const { return inputOf(op, withoutCasts(scalar)); }

Operand Reduction::output() const { return operandOf(linalg::GenericOp(op).getDpsInitOperand(0)); }

int64_t Reduction::termCount() const {
  int64_t count = 1;
  for (auto [loop, extent] : llvm::enumerate(linalg::GenericOp(op).getStaticLoopRanges()))
    count *= output().map.isFunctionOfDim(loop) ? 1 : extent;
  return count;
}

std::optional<Contraction> Contraction::match(Operation *op) {
  std::optional<Reduction> sum = Reduction::match(op);
  if (!sum || !isa<arith::AddFOp>(sum->combiner))
    return std::nullopt;
  auto product = withoutCasts(sum->term).getDefiningOp<arith::MulFOp>();
  OpOperand *left = product ? sum->inputBehind(product.getLhs()) : nullptr;
  OpOperand *right = product ? sum->inputBehind(product.getRhs()) : nullptr;
  // A sum of squares belongs to a norm, for which 8 bits are too few.
  if (!left || !right || left == right || sum->op.getNumDpsInputs() != 2)
    return std::nullopt;
  return Contraction{*sum, left, right};
}

void eraseUnusedOps(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    // A generic's assertions guard only its own reads.
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (generic && generic.hasPureTensorSemantics() ? op.use_empty() : isOpTriviallyDead(&op))
      op.erase();
  }
}

} // namespace lockstep::quantize
