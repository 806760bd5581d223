#include "compiler/hardware/instructions/Calls.h"

#include "compiler/hardware/Operators.h"
#include "compiler/hardware/itensors/Lanes.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {
namespace {

/// A port's vector has the elements of each copy in turn. Copies along reduction loops vary
/// slowest, so that a tree folds halves of the result.
class CallBuilder {
public:
  CallBuilder(linalg::GenericOp generic, const Nest &nest, const Instruction &instruction)
      : generic(generic), nest(nest), instruction(instruction), builder(generic.getLoc(), generic),
        copies(computeProduct(nest.extents()) / instruction.iterations()) {}

  LogicalResult replaceGeneric() {
    for (Operation &op : generic.getBody()->without_terminator())
      if (!OpTrait::hasElementwiseMappableTraits(&op) && !isa<arith::ConstantOp>(op))
        return op.emitOpError("cannot be part of an intrinsic in hardware");
    SmallVector<Value> inputs;
    for (int64_t port : llvm::seq(resultPort()))
      inputs.push_back(wire(port));
    Value results = instruction.module ? instantiate(inputs) : computeMeaning(inputs);
    generic->getResult(0).replaceAllUsesWith(finishTile(results));
    generic->erase();
    return success();
  }

private:
  int64_t resultPort() const { return std::ssize(instruction.ports) - 1; }

  /// Adds the iterations of one call along `loops`.
  template <typename Loops>
  void addCall(StridedWalk &walk, const LinearForm &form, const Loops &loops) const {
    for (auto loop : loops)
      walk.addInnerLoop(instruction.tile[loop], form.coefficients[loop]);
  }

  /// Adds the first iterations of the copies along `loops`.
  void addCopies(StridedWalk &walk, const LinearForm &form, ArrayRef<unsigned> loops) const {
    for (unsigned loop : loops)
      walk.addInnerLoop(nest.extents()[loop] / instruction.tile[loop],
                        form.coefficients[loop] * instruction.tile[loop]);
  }

  /// The row-major position that an iteration touches in the operand's tile.
  LinearForm positionIn(OpOperand &operand) {
    AffineExpr position = builder.getAffineConstantExpr(0);
    if (auto type = dyn_cast<VectorType>(operand.get().getType()))
      for (auto [index, stride] : llvm::zip(nest.maps()[operand.getOperandNumber()].getResults(),
                                            computeStrides(type.getShape())))
        position = position + index * stride;
    return LinearForm::of(position, instruction.tile.size()).value_or(LinearForm());
  }

  Value pickFrom(Value tile, ArrayRef<int64_t> positions) {
    auto type = dyn_cast<VectorType>(tile.getType());
    if (DenseElementsAttr constant = denseConstant(tile); constant && constant.isSplat())
      tile = arith::ConstantOp::create(builder, constant.getSplatValue<TypedAttr>());
    else if (type)
      return pickLanes(builder, reshapeVector(builder, tile, flatType(type)), positions);
    return widenToLanes(builder, tile, std::ssize(positions));
  }

  Value wire(int64_t port) {
    OpOperand &operand = instruction.operandOf(generic, port);
    auto [elements, element] = instruction.ports[port];
    if (!generic.payloadUsesValueFromOperand(&operand))
      return arith::ConstantOp::create(
          builder, builder.getZeroAttr(
                       VectorType::get({copies * elements}, getElementTypeOrSelf(operand.get()))));
    LinearForm position = positionIn(operand);
    StridedWalk inPort{.start = element.constant};
    StridedWalk inTile;
    addCall(inPort, element, nest.order());
    addCall(inTile, position, nest.order());
    // Any element will do for one that no iteration reads.
    SmallVector<int64_t> offsets(elements, 0);
    for (auto [to, from] : llvm::zip(inPort.positions(), inTile.positions()))
      offsets[to] = from;

    StridedWalk corners{.start = position.constant};
    addCopies(corners, position, nest.reductionLoops());
    addCopies(corners, position, nest.outputLoops());
    SmallVector<int64_t> positions;
    for (int64_t corner : corners.positions())
      for (int64_t offset : offsets)
        positions.push_back(corner + offset);
    return pickFrom(operand.get(), positions);
  }

  /// The lanes of a port for each copy and each of its outputs, once for each step along `steps`.
  SmallVector<int64_t> lanesOf(int64_t port, ArrayRef<int64_t> steps = {}) const {
    const auto &[elements, element] = instruction.ports[port];
    StridedWalk walk{.start = element.constant};
    addCall(walk, element, steps);
    walk.addInnerLoop(copies, elements);
    addCall(walk, element, nest.outputLoops());
    return walk.positions();
  }

  /// A value of the body. A constant is built anew, since a region sees nothing around it.
  Value valueOf(Value original) {
    if (TypedAttr constant; matchPattern(original, m_Constant(&constant)))
      return arith::ConstantOp::create(builder, constant);
    return values.lookupOrDefault(original);
  }

  void apply(Operation &op, int64_t lanes, function_ref<Value(Value)> find) {
    SmallVector<Value> operands = llvm::map_to_vector(op.getOperands(), find);
    values.map(op.getResults(), applyToLanes(builder, op, operands, lanes)->getResults());
  }

  /// Takes the steps of the reduction in the meaning's order, since its arithmetic may round.
  Value reduce(ArrayRef<Operation *> ops, Value start, int64_t columns) {
    Value accumulator = generic.getRegionOutputArgs().front();
    Value yielded = generic.getBody()->getTerminator()->getOperand(0);
    if (Operation *combiner = commutativeCombiner(generic, 0)) {
      auto combine = [&](Value left, Value right) {
        return applyToLanes(builder, *combiner, {left, right}, laneCount(right.getType()))
            ->getResult(0);
      };
      Value term = valueOf(combiner->getOperand(combiner->getOperand(0) == accumulator ? 1 : 0));
      Value terms = widenToLanes(builder, term, columns * instruction.stepCount());
      Value folded = combineRows(builder, terms, columns, combine);
      return instruction.fold ? folded : combine(start, folded);
    }
    for (int64_t step : llvm::seq(instruction.stepCount())) {
      auto inStep = [&](Value original) {
        Value value = valueOf(original);
        if (original == accumulator || llvm::is_contained(ops, original.getDefiningOp()))
          return value;
        return pickFrom(value, llvm::to_vector(llvm::seq(step * columns, (step + 1) * columns)));
      };
      values.map(accumulator, start);
      for (Operation *op : ops)
        apply(*op, columns, inStep);
      start = inStep(yielded);
    }
    return start;
  }

  /// From the vectors of the operands' ports to that of the result's.
  Value computeMeaning(ValueRange inputs) {
    SmallVector<int64_t> outputs = lanesOf(resultPort());
    int64_t columns = std::ssize(outputs);
    Value start =
        instruction.start ? arith::ConstantOp::create(builder, instruction.start) : Value();
    for (int64_t port : llvm::seq(resultPort()))
      if (port == instruction.accumulator)
        start = pickFrom(inputs[port], lanesOf(port));
      else
        values.map(generic.getMatchingBlockArgument(&instruction.operandOf(generic, port)),
                   pickFrom(inputs[port], lanesOf(port, instruction.steps)));

    // What does not wait for the accumulator is done for all steps at once.
    SmallVector<Operation *> waiting;
    auto waits = [&](Value value) {
      return value == generic.getRegionOutputArgs().front() ||
             llvm::is_contained(waiting, value.getDefiningOp());
    };
    for (Operation &op : generic.getBody()->without_terminator())
      if (llvm::any_of(op.getOperands(), waits))
        waiting.push_back(&op);
      else if (!isa<arith::ConstantOp>(op))
        apply(op, columns * instruction.stepCount(), [&](Value value) { return valueOf(value); });

    SmallVector<int64_t> positions(copies * instruction.ports.back().elements, 0);
    for (auto [column, lane] : llvm::enumerate(outputs))
      positions[lane] = static_cast<int64_t>(column);
    return pickFrom(reduce(waiting, start, columns), positions);
  }

  Value instantiate(ValueRange inputs) {
    auto type = VectorType::get({copies * instruction.ports.back().elements},
                                generic.getRegionOutputArgs().front().getType());
    auto op = InstructionOp::create(builder, type, instruction.module.getValue(), inputs, copies,
                                    instruction.latency,
                                    instruction.cost.toAttribute(builder.getContext()));
    if (instruction.digest)
      op->setAttr(declarationAttribute, instruction.digest);
    OpBuilder::InsertionGuard restore(builder);
    Block *meaning = builder.createBlock(&op.getRegion(), {}, inputs.getTypes(),
                                         SmallVector<Location>(inputs.size(), op.getLoc()));
    YieldOp::create(builder, computeMeaning(meaning->getArguments()));
    return op.getOutput();
  }

  /// From the vector of the result's port to the generic's result.
  Value finishTile(Value results) {
    OpOperand &output = *generic.getDpsInitOperand(0);
    LinearForm position = positionIn(output);
    StridedWalk walk;
    addCopies(walk, position, nest.outputLoops());
    addCall(walk, position, nest.outputLoops());
    SmallVector<int64_t> positions = walk.positions();
    Value tile = pickFrom(results, lanesOf(resultPort()));
    if (instruction.fold) {
      auto fold = [&](Value left, Value right) {
        return builder.create(builder.getLoc(), instruction.fold, {left, right}, left.getType())
            ->getResult(0);
      };
      tile = combineRows(builder, tile, std::ssize(positions), fold);
      tile = fold(pickFrom(output.get(), positions), tile);
    }
    return reshapeVector(builder, pickFrom(tile, invertPermutationVector(positions)),
                         cast<VectorType>(output.get().getType()));
  }

  linalg::GenericOp generic;
  const Nest &nest;
  const Instruction &instruction;
  ImplicitLocOpBuilder builder;
  int64_t copies;
  IRMapping values;
};

} // namespace

LogicalResult spreadOverCalls(linalg::GenericOp generic, const Nest &nest) {
  return CallBuilder(generic, nest, *nest.instruction()).replaceGeneric();
}

} // namespace lockstep::hardware
