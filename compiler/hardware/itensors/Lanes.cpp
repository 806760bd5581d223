#include "compiler/hardware/itensors/Lanes.h"

#include "compiler/hardware/Operators.h"
#include "compiler/hardware/instructions/Calls.h"
#include "compiler/hardware/tiles/Pairing.h"
#include "semantics/ir/dataflow/TileOrder.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

Value reshapeVector(OpBuilder &builder, Value vector, VectorType type) {
  if (auto earlier = vector.getDefiningOp<vector::ShapeCastOp>())
    vector = earlier.getSource();
  if (vector.getType() == type)
    return vector;
  return vector::ShapeCastOp::create(builder, vector.getLoc(), type, vector);
}

VectorType flatType(VectorType type) {
  return VectorType::get({type.getNumElements()}, type.getElementType());
}

Value pickLanes(ImplicitLocOpBuilder &builder, Value flat, ArrayRef<int64_t> positions) {
  if (llvm::equal(positions, llvm::seq(laneCount(flat.getType()))))
    return flat;
  return vector::ShuffleOp::create(builder, flat, flat, positions);
}

Value widenToLanes(ImplicitLocOpBuilder &builder, Value value, int64_t count) {
  if (isa<VectorType>(value.getType()))
    return value;
  auto type = VectorType::get({count}, value.getType());
  if (Attribute constant; matchPattern(value, m_Constant(&constant)))
    return arith::ConstantOp::create(builder, DenseElementsAttr::get(type, constant));
  return vector::BroadcastOp::create(builder, type, value);
}

Operation *applyToLanes(ImplicitLocOpBuilder &builder, Operation &op, ValueRange operands,
                        int64_t count) {
  OperationState state(op.getLoc(), op.getName());
  for (Value operand : operands)
    state.addOperands(widenToLanes(builder, operand, count));
  for (Type type : op.getResultTypes())
    state.addTypes(VectorType::get({count}, type));
  state.addAttributes(op.getAttrDictionary().getValue());
  return builder.create(state);
}

Value combineRows(ImplicitLocOpBuilder &builder, Value terms, int64_t rowLanes,
                  function_ref<Value(Value, Value)> combine) {
  auto rows = [&](int64_t first, int64_t count) {
    return pickLanes(builder, terms,
                     llvm::to_vector(llvm::seq(first * rowLanes, (first + count) * rowLanes)));
  };
  // An odd row waits, and all that wait are ready before the tree is.
  Value odd;
  for (int64_t count = laneCount(terms.getType()) / rowLanes; count > 1; count /= 2) {
    if (count % 2 != 0)
      odd = odd ? combine(odd, rows(count - 1, 1)) : rows(count - 1, 1);
    Value low = rows(0, count / 2);
    terms = combine(low, rows(count / 2, count / 2));
  }
  return odd ? combine(terms, odd) : terms;
}

namespace {

/// Reduction loops vary slowest over the lanes, so that a tree combines halves of a vector. A value
/// that is the same in every lane stays a scalar.
class LaneBuilder {
public:
  LaneBuilder(linalg::GenericOp generic, const Nest &nest)
      : generic(generic), nest(nest), builder(generic.getLoc(), generic),
        lanes(computeProduct(nest.extents())) {
    llvm::append_range(laneLoops, nest.reductionLoops());
    llvm::append_range(laneLoops, nest.outputLoops());
    for (unsigned loop : nest.outputLoops())
      outputLanes *= nest.extents()[loop];
  }

  LogicalResult replaceGeneric() {
    SmallVector<Operation *> combiners;
    for (unsigned output = 0; lanes > outputLanes && output < generic->getNumResults(); ++output)
      combiners.push_back(treeCombiner(generic, output));
    if (llvm::is_contained(combiners, nullptr))
      return generic.emitOpError("reduces in a fixed order, so its tile cannot have several steps");

    SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
    size_t inputs = generic.getInputs().size();
    Block *body = generic.getBody();
    for (auto [position, operand, map] : llvm::enumerate(generic->getOperands(), maps)) {
      if (body->getArgument(position).use_empty())
        continue;
      Value value = spread(operand, map, position < inputs ? laneLoops : nest.outputLoops());
      if (!value)
        return generic.emitOpError("needs linear maps on a tile");
      values.map(body->getArgument(position), value);
    }
    for (Operation &op : body->without_terminator()) {
      builder.setLoc(op.getLoc());
      if (llvm::is_contained(combiners, &op))
        values.map(op.getResult(0), reduce(op));
      else if (!multiplyInPairs(op) && failed(translate(op)))
        return failure();
    }
    for (auto [result, yielded, init, map] :
         llvm::zip(generic->getResults(), body->getTerminator()->getOperands(),
                   generic.getOutputs(), ArrayRef(maps).drop_front(inputs))) {
      auto type = cast<VectorType>(init.getType());
      SmallVector<int64_t> order = invertPermutationVector(
          walkOf(map, type.getShape(), nest.outputLoops()).value_or(StridedWalk()).positions());
      Value inOrder = pickLanes(
          builder, widenToLanes(builder, values.lookupOrDefault(yielded), outputLanes), order);
      result.replaceAllUsesWith(reshapeVector(builder, inOrder, type));
    }
    generic->erase();
    return success();
  }

private:
  /// The row-major position in a tile that each lane touches.
  std::optional<StridedWalk> walkOf(AffineMap map, ArrayRef<int64_t> shape,
                                    ArrayRef<unsigned> loops) {
    AffineExpr position = builder.getAffineConstantExpr(0);
    for (auto [index, stride] : llvm::zip(map.getResults(), computeStrides(shape)))
      position = position + index * stride;
    auto form = LinearForm::of(position, map.getNumDims());
    if (!form)
      return std::nullopt;
    StridedWalk walk{.start = form->constant};
    for (unsigned loop : loops)
      walk.addInnerLoop(nest.extents()[loop], form->coefficients[loop]);
    return walk;
  }

  Value spread(Value operand, AffineMap map, ArrayRef<unsigned> loops) {
    auto type = dyn_cast<VectorType>(operand.getType());
    if (!type)
      return operand;
    if (DenseElementsAttr constant = denseConstant(operand); constant && constant.isSplat())
      return arith::ConstantOp::create(builder, constant.getSplatValue<TypedAttr>());
    auto walk = walkOf(map, type.getShape(), loops);
    return walk ? pickLanes(builder, reshapeVector(builder, operand, flatType(type)),
                            walk->positions())
                : Value();
  }

  Value laneIndices(unsigned loop) {
    if (nest.extents()[loop] == 1)
      return indexConstant(builder, builder.getLoc(), 0);
    StridedWalk walk;
    for (unsigned other : laneLoops)
      walk.addInnerLoop(nest.extents()[other], other == loop ? 1 : 0);
    return arith::ConstantOp::create(builder, builder.getIndexVectorAttr(walk.positions()));
  }

  /// False unless `op` is a product whose lanes can share DSP blocks.
  bool multiplyInPairs(Operation &op) {
    std::optional<Pairing> pairing = isa<arith::MulIOp>(op) ? Pairing::of(generic) : std::nullopt;
    auto chosen = pairing ? pairing->within(nest.extents()) : std::nullopt;
    if (!pairing || !chosen)
      return false;
    auto [packed, paired] = *chosen;
    // A lane in the first half of that loop goes with the one that is half the loop further on.
    // `distinct` leaves out the lanes whose packed operand is that of another, and `spread` has the
    // place there of each.
    StridedWalk low;
    StridedWalk distinct;
    AffineExpr place = builder.getAffineConstantExpr(0);
    int64_t distance = 0;
    int64_t stride = lanes;
    SmallVector<int64_t> halved(nest.extents());
    halved[paired] /= 2;
    for (unsigned loop : laneLoops) {
      stride /= nest.extents()[loop];
      distance = loop == paired ? halved[loop] * stride : distance;
      low.addInnerLoop(halved[loop], stride);
      if (pairing->maps[packed].isFunctionOfDim(loop)) {
        distinct.addInnerLoop(halved[loop], stride);
        place = place * halved[loop] + builder.getAffineDimExpr(loop);
      }
    }
    StridedWalk spread;
    LinearForm form = LinearForm::of(place, halved.size()).value_or(LinearForm());
    for (unsigned loop : laneLoops)
      spread.addInnerLoop(halved[loop], form.coefficients[loop]);
    auto factor = [&](unsigned operand, StridedWalk walk, int64_t start) {
      walk.start = start;
      return pickLanes(builder, widenToLanes(builder, values.lookup(op.getOperand(operand)), lanes),
                       walk.positions());
    };
    auto constant = [&](int64_t value, Value like) {
      return widenToLanes(builder,
                          arith::ConstantIntOp::create(builder, op.getResult(0).getType(), value),
                          laneCount(like.getType()));
    };
    unsigned bits = pairing->productBits;
    Value pairs = factor(packed, distinct, distance);
    pairs = arith::ShLIOp::create(builder, pairs, constant(bits, pairs));
    pairs = arith::AddIOp::create(builder, pairs, factor(packed, distinct, 0));
    pairs = pickLanes(builder, pairs, spread.positions());
    Value both = arith::MulIOp::create(builder, pairs, factor(1 - packed, low, 0));
    Value first = arith::TruncIOp::create(
        builder, withElement(both.getType(), builder.getIntegerType(bits)), both);
    first = arith::ExtSIOp::create(builder, both.getType(), first);
    // A negative first product has borrowed from the second, and rounding gives that back.
    Value second = arith::AddIOp::create(builder, both, constant(int64_t{1} << (bits - 1), both));
    second = arith::ShRSIOp::create(builder, second, constant(bits, both));
    SmallVector<int64_t> places = low.positions();
    low.start = distance;
    llvm::append_range(places, low.positions());
    values.map(op.getResult(0),
               vector::ShuffleOp::create(builder, first, second, invertPermutationVector(places)));
    return true;
  }

  LogicalResult translate(Operation &op) {
    SmallVector<Value> operands = llvm::map_to_vector(
        op.getOperands(), [&](Value operand) { return values.lookupOrDefault(operand); });
    if (auto index = dyn_cast<linalg::IndexOp>(op)) {
      values.map(index.getResult(), laneIndices(index.getDim()));
    } else if (llvm::none_of(ValueRange(operands).getTypes(), llvm::IsaPred<VectorType>)) {
      builder.clone(op, values);
    } else if (isa<tensor::ExtractOp>(op) && lanes == 1) {
      for (Value &position : llvm::drop_begin(operands))
        if (isa<VectorType>(position.getType()))
          position = vector::ExtractOp::create(builder, position, int64_t{0});
      builder.clone(op, values)->setOperands(operands);
    } else if (OpTrait::hasElementwiseMappableTraits(&op)) {
      values.map(op.getResults(), applyToLanes(builder, op, operands, lanes)->getResults());
    } else {
      return op.emitOpError("cannot run on several lanes");
    }
    return success();
  }

  Value reduce(Operation &combiner) {
    auto combine = [&](Value left, Value right) {
      return applyToLanes(builder, combiner, {left, right}, laneCount(right.getType()))
          ->getResult(0);
    };
    Value accumulator = combiner.getOperand(0);
    Value term = combiner.getOperand(1);
    if (llvm::is_contained(generic.getBody()->getArguments().drop_front(generic.getInputs().size()),
                           term))
      std::swap(accumulator, term);
    Value terms = widenToLanes(builder, values.lookupOrDefault(term), lanes);
    Value start = values.lookup(accumulator);
    if (!isa<arith::AddFOp>(combiner))
      return combine(start, combineRows(builder, terms, outputLanes, combine));
    // This adds the rows in order, so that the pass is exact.
    auto rows = VectorType::get({lanes / outputLanes, outputLanes}, term.getType());
    return vector::MultiDimReductionOp::create(builder, reshapeVector(builder, terms, rows),
                                               widenToLanes(builder, start, outputLanes),
                                               ArrayRef{true, false}, vector::CombiningKind::ADD);
  }

  linalg::GenericOp generic;
  const Nest &nest;
  ImplicitLocOpBuilder builder;
  SmallVector<unsigned> laneLoops;
  int64_t lanes;
  int64_t outputLanes = 1;
  IRMapping values;
};

} // namespace

LogicalResult spreadOverLanes(linalg::GenericOp generic, const Nest &nest) {
  return nest.instruction() ? spreadOverCalls(generic, nest)
                            : LaneBuilder(generic, nest).replaceGeneric();
}

} // namespace lockstep::hardware
