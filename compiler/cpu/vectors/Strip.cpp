#include "compiler/cpu/vectors/Strip.h"

#include "compiler/cpu/tiles/LoopNest.h"
#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace lockstep::cpu {

static bool hasLanes(Value value) { return isa<VectorType>(value.getType()); }

/// The distance between the lanes' elements, if one vector access can span them.
static std::optional<int64_t> laneDistance(MemRefType type, AffineMap map, unsigned laneLoop) {
  // A vector packs odd-sized elements such as i1 tighter than a buffer does.
  Type element = type.getElementType();
  if (elementBits(element) != 8 * elementBytes(element) || !type.isStrided() ||
      !type.isLastDimUnitStride() ||
      map.dropResult(map.getNumResults() - 1).isFunctionOfDim(laneLoop))
    return std::nullopt;
  return stepAlong(map.getResults().back(), laneLoop);
}

Value addOffset(OpBuilder &builder, Location loc, Value index, int64_t offset) {
  if (offset == 0)
    return index;
  return builder.createOrFold<arith::AddIOp>(loc, index,
                                             arith::ConstantIndexOp::create(builder, loc, offset));
}

SmallVector<Value> Strip::elementIndices(AffineMap map, int64_t lane) {
  SmallVector<Value> point = indices;
  if (lane != 0)
    point[laneLoop] = addOffset(builder, loc, point[laneLoop], lane);
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr index) {
    return affine::expandAffineExpr(builder, loc, index, point, {});
  });
}

Value Strip::spread(Value value) {
  if (width == 1 || hasLanes(value))
    return value;
  return vector::BroadcastOp::create(builder, loc, VectorType::get({vectorWidth}, value.getType()),
                                     value);
}

Value Strip::laneOf(Value value, int64_t lane) {
  return hasLanes(value) ? builder.createOrFold<vector::ExtractOp>(loc, value, lane) : value;
}

Value Strip::fromLanes(function_ref<Value(int64_t)> lane) {
  SmallVector<Value> lanes = llvm::map_to_vector(llvm::seq(width), lane);
  lanes.resize(vectorWidth, Value(lanes.back()));
  return vector::FromElementsOp::create(builder, loc,
                                        VectorType::get({vectorWidth}, lanes[0].getType()), lanes);
}

SmallVector<int64_t> Strip::laneOffsets(int64_t distance) const {
  return llvm::map_to_vector(llvm::seq(vectorWidth),
                             [&](int64_t lane) { return std::min(lane, width - 1) * distance; });
}

Value Strip::load(OpOperand &operand) {
  Value buffer = operand.get();
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!type)
    return buffer;
  AffineMap map = op.getMatchingIndexingMap(&operand);
  auto loadLane = [&](int64_t lane) -> Value {
    return memref::LoadOp::create(builder, loc, buffer, elementIndices(map, lane));
  };
  if (width == 1 || !map.isFunctionOfDim(laneLoop))
    return loadLane(0);

  // Up to this distance, loading the gaps too and dropping them beats a load per lane.
  constexpr int64_t farthest = 4;
  int64_t distance = laneDistance(type, map, laneLoop).value_or(0);
  if (distance < 1 || distance > farthest)
    return fromLanes(loadLane);
  auto spanType = VectorType::get({(width - 1) * distance + 1}, type.getElementType());
  Value span = vector::LoadOp::create(builder, loc, spanType, buffer, elementIndices(map, 0));
  if (distance == 1 && width == vectorWidth)
    return span;
  return vector::ShuffleOp::create(builder, loc, span, span, laneOffsets(distance));
}

void Strip::store(Value value, OpOperand &output) {
  Value buffer = output.get();
  AffineMap map = op.getMatchingIndexingMap(&output);
  if (width > 1 && laneDistance(cast<MemRefType>(buffer.getType()), map, laneLoop) == 1) {
    if (width != vectorWidth)
      value =
          vector::ShuffleOp::create(builder, loc, value, value, llvm::to_vector(llvm::seq(width)));
    vector::StoreOp::create(builder, loc, value, buffer, elementIndices(map, 0));
    return;
  }
  for (int64_t lane = 0; lane < width; ++lane) {
    Value element = laneOf(value, lane);
    memref::StoreOp::create(builder, loc, element, buffer, elementIndices(map, lane));
  }
}

Value Strip::loopIndex(unsigned loop) {
  if (width == 1 || loop != laneLoop)
    return indices[loop];
  Value steps = arith::ConstantOp::create(
      builder, loc,
      DenseIntElementsAttr::get(VectorType::get({vectorWidth}, builder.getIndexType()),
                                laneOffsets(1)));
  return arith::AddIOp::create(builder, loc, spread(indices[loop]), steps);
}

Value Strip::widen(Operation &scalarOp, ArrayRef<Value> operands) {
  auto cloneOn = [&](function_ref<Value(Value)> adapt) {
    SmallVector<Value> adapted = llvm::map_to_vector(operands, adapt);
    Operation *clone = builder.clone(scalarOp);
    clone->setOperands(adapted);
    return clone->getResult(0);
  };
  if (llvm::none_of(operands, hasLanes))
    return cloneOn([](Value operand) { return operand; });
  if (!scalarOp.hasTrait<OpTrait::Vectorizable>())
    return fromLanes([&](int64_t lane) {
      return cloneOn([&](Value operand) { return laneOf(operand, lane); });
    });
  Value result = cloneOn([&](Value operand) { return spread(operand); });
  result.setType(VectorType::get({vectorWidth}, result.getType()));
  return result;
}

SmallVector<Value> Strip::compute(ValueRange current) {
  IRMapping values;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    BlockArgument argument = op.getMatchingBlockArgument(operand);
    if (argument.use_empty())
      continue;
    values.map(argument, op.isDpsInit(operand)
                             ? current[operand->getOperandNumber() - op.getNumDpsInputs()]
                             : load(*operand));
  }
  auto operandsOf = [&](Operation *user) {
    return llvm::map_to_vector(user->getOperands(),
                               [&](Value operand) { return values.lookupOrDefault(operand); });
  };
  for (Operation &inner : op.getBlock()->without_terminator()) {
    auto index = dyn_cast<linalg::IndexOp>(inner);
    values.map(inner.getResult(0),
               index ? loopIndex(index.getDim()) : widen(inner, operandsOf(&inner)));
  }
  return llvm::map_to_vector(operandsOf(op.getBlock()->getTerminator()),
                             [&](Value next) { return spread(next); });
}

} // namespace lockstep::cpu
