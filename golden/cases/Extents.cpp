#include "golden/cases/Extents.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;

namespace lockstep {

SmallVector<Dimension> dimensionsOf(Value value) {
  SmallVector<Dimension> dimensions;
  if (auto type = dyn_cast<ShapedType>(value.getType()); type && type.hasRank())
    for (unsigned axis = 0; axis < type.getRank(); ++axis)
      dimensions.emplace_back(value, axis);
  return dimensions;
}

int64_t extentOf(Dimension dimension) {
  return cast<ShapedType>(dimension.first.getType()).getDimSize(dimension.second);
}

SmallVector<Value> valuesAround(Operation *op) {
  SmallVector<Value> values(op->getOperands());
  llvm::append_range(values, op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(values, block.getArguments());
  return values;
}

/// The dimension whose extent `value` is, if it is one's.
static std::optional<Dimension> measuredBy(Value value) {
  while (auto conversion = value.getDefiningOp<arith::IndexCastOp>())
    value = conversion.getIn();
  auto measure = value.getDefiningOp<ShapedDimOpInterface>();
  std::optional<int64_t> axis =
      measure ? getConstantIntValue(measure.getDimension()) : std::nullopt;
  if (!axis || *axis < 0 || *axis >= std::ssize(dimensionsOf(measure.getShapedValue())))
    return std::nullopt;
  return Dimension(measure.getShapedValue(), *axis);
}

void ExtentClasses::joinValues(ValueRange left, ValueRange right) {
  for (auto [one, other] : llvm::zip(left, right))
    for (auto [first, second] : llvm::zip(dimensionsOf(one), dimensionsOf(other)))
      classes.unionSets(first, second);
}

void ExtentClasses::joinEqual(Operation *op) {
  std::map<int64_t, Dimension> first;
  for (Value value : valuesAround(op))
    for (Dimension dimension : dimensionsOf(value))
      classes.unionSets(first.try_emplace(extentOf(dimension), dimension).first->second, dimension);
}

/// Exporters guard broadcasts and contractions with assertions that two extents are equal.
void ExtentClasses::visitAssertion(Value condition) {
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison || comparison.getPredicate() != arith::CmpIPredicate::eq)
    return;
  std::optional<Dimension> left = measuredBy(comparison.getLhs());
  std::optional<Dimension> right = measuredBy(comparison.getRhs());
  if (left && right) {
    classes.unionSets(*left, *right);
  } else if (left || right) {
    Dimension dimension = left ? *left : *right;
    classes.insert(dimension);
    if (auto extent = getConstantIntValue(left ? comparison.getRhs() : comparison.getLhs()))
      asserted[dimension] = *extent;
  }
}

/// False if the op's meaning is not known.
bool ExtentClasses::visit(Operation *op) {
  if (auto destined = dyn_cast<DestinationStyleOpInterface>(op))
    joinValues(destined.getDpsInits(), op->getResults());
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    llvm::DenseMap<AffineExpr, Dimension> first;
    for (auto [operand, map] : llvm::zip(op->getOperands(), structured.getIndexingMapsArray()))
      for (auto [dimension, index] : llvm::zip(dimensionsOf(operand), map.getResults()))
        if (isa<AffineDimExpr>(index))
          classes.unionSets(first.try_emplace(index, dimension).first->second, dimension);
  } else if (op->hasTrait<OpTrait::Elementwise>() ||
             isa<tensor::CastOp, memref::CastOp, memref::CopyOp, linalg::SoftmaxOp,
                 bufferization::ToTensorOp, bufferization::ToBufferOp>(op)) {
    for (Value value : valuesAround(op))
      if (op->getNumOperands() > 0)
        joinValues(op->getOperands().back(), value);
  } else if (isa<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>(op)) {
    auto size = op->operand_begin();
    for (Dimension dimension : dimensionsOf(op->getResult(0)))
      if (ShapedType::isDynamic(extentOf(dimension)))
        classes.unionSets(dimension, measuredBy(*size++).value_or(dimension));
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    for (Value input : concat.getInputs())
      for (Dimension dimension : dimensionsOf(input))
        if (dimension.second != concat.getDim())
          classes.unionSets(dimension, {concat.getResult(), dimension.second});
  } else if (auto call = dyn_cast<CallOpInterface>(op)) {
    auto callee = dyn_cast_or_null<FunctionOpInterface>(call.resolveCallable());
    if (!callee || callee.isExternal())
      return false;
    joinValues(call.getArgOperands(), callee.getArguments());
    for (Block &block : callee.getFunctionBody())
      if (!block.empty() && block.back().hasTrait<OpTrait::ReturnLike>())
        joinValues(block.back().getOperands(), op->getResults());
  } else if (isa<scf::ForOp, affine::AffineForOp>(op)) {
    auto loop = cast<LoopLikeOpInterface>(op);
    joinValues(loop.getInits(), loop.getRegionIterArgs());
    joinValues(loop.getYieldedValues(), op->getResults());
    joinValues(loop.getInits(), op->getResults());
  } else if (isa<scf::IfOp, affine::AffineIfOp, scf::ExecuteRegionOp>(op)) {
    for (Region &region : op->getRegions())
      if (!region.empty())
        joinValues(region.back().back().getOperands(), op->getResults());
  } else if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    visitAssertion(assertion.getArg());
  } else {
    // These have one array, whose dimensions they leave apart.
    return isa<FunctionOpInterface, func::ReturnOp, arith::ConstantOp, tensor::ExtractOp,
               tensor::InsertOp, memref::LoadOp, memref::StoreOp, memref::DeallocOp,
               affine::AffineLoadOp, affine::AffineStoreOp, ShapedDimOpInterface>(op);
  }
  return true;
}

ExtentClasses::ExtentClasses(ModuleOp module, Unknown unknown) {
  module.walk([&](Operation *op) {
    if (!visit(op) && unknown == Unknown::Joins)
      joinEqual(op);
  });
}

Dimension ExtentClasses::leader(Dimension dimension) const {
  return classes.contains(dimension) ? classes.getLeaderValue(dimension) : dimension;
}

std::optional<int64_t> ExtentClasses::fixedExtent(Dimension dimension) const {
  for (Dimension member : classes.members(dimension)) {
    if (ShapedType::isStatic(extentOf(member)))
      return extentOf(member);
    if (auto found = asserted.find(member); found != asserted.end() && found->second >= 0)
      return found->second;
  }
  return std::nullopt;
}

} // namespace lockstep
