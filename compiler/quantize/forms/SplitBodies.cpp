#include "compiler/quantize/forms/Generics.h"
#include "compiler/quantize/forms/Prepare.h"
#include "compiler/quantize/static/Selection.h"

using namespace mlir;

namespace lockstep::quantize {

namespace {

/// Turns the scalars of one generic's body into tensors over its loops.
class Splitter {
public:
  explicit Splitter(linalg::GenericOp op)
      : op(op), builder(op.getLoc(), op), extents(op.getStaticLoopRanges()) {}

  /// A tensor of `scalar` that is indexed by `map`, a permutation of the loops.
  Value tensorOf(Value scalar, AffineMap map) {
    Operand found = operandFor(scalar);
    found.map = found.map.compose(inversePermutation(map));
    SmallVector<int64_t> shape = applyPermutationMap<int64_t>(map, extents);
    return isInPlace(found, shape) ? found.tensor : copy(found, shape);
  }

  void splitReduction(const Reduction &reduction) {
    Value terms = tensorOf(reduction.term, builder.getMultiDimIdentityMap(extents.size()));
    op.getResult(0).replaceAllUsesWith(
        buildReduction(builder, Operand::inPlace(terms), reduction.output(),
                       [&](ImplicitLocOpBuilder &inner, ValueRange elements) {
                         IRMapping scalars;
                         scalars.map(reduction.term, elements[0]);
                         scalars.map(op.getRegionOutputArgs()[0], elements[1]);
                         return inner.clone(*reduction.combiner, scalars)->getResult(0);
                       }));
  }

private:
  Value copy(Operand source, ArrayRef<int64_t> shape) {
    return buildMap(builder, shape, source,
                    [](ImplicitLocOpBuilder &, ValueRange elements) { return elements[0]; });
  }

  bool isInside(Value scalar) { return scalar.getParentBlock() == op.getBody(); }

  Operand operandFor(Value scalar) {
    if (!operands.contains(scalar)) {
      Operand built = build(scalar);
      operands[scalar] = built;
    }
    return operands[scalar];
  }

  Operand build(Value scalar) {
    if (!isInside(scalar))
      return {tensor::FromElementsOp::create(builder, RankedTensorType::get({}, scalar.getType()),
                                             scalar),
              AffineMap::get(extents.size(), 0, builder.getContext())};
    auto argument = dyn_cast<BlockArgument>(scalar);
    if (!argument)
      return buildPiece(scalar);
    Operand given = operandOf(op.getMatchingOpOperand(argument));
    if (!isa<ShapedType>(given.tensor.getType()))
      return operandFor(given.tensor);
    return isPlain(given.map) ? given : Operand::inPlace(copy(given, extents));
  }

  /// Adds `user` and the integer ops that lead to it. `leaves` gets what they take from others.
  void collect(Operation *user, DenseSet<Operation *> &ops, SetVector<Value> &leaves) {
    if (!ops.insert(user).second)
      return;
    bool takesIntegerOps = isa<tensor::ExtractOp>(user) || !touchesFloats(user);
    for (Value operand : valuesUsedBy(user)) {
      Operation *maker = operand.getDefiningOp();
      if (takesIntegerOps && !isInside(operand))
        continue;
      if (takesIntegerOps && maker && !touchesFloats(maker))
        collect(maker, ops, leaves);
      else
        leaves.insert(operand);
    }
  }

  Operand buildPiece(Value scalar) {
    Operation *last = scalar.getDefiningOp();
    DenseSet<Operation *> ops;
    SetVector<Value> leaves;
    collect(last, ops, leaves);
    if (isa<tensor::ExtractOp>(last))
      for (auto guard : op.getBody()->getOps<cf::AssertOp>())
        if (guard->isBeforeInBlock(last))
          collect(guard, ops, leaves);
    auto inputs = llvm::map_to_vector(leaves, [&](Value leaf) { return operandFor(leaf); });

    // A piece runs over only the loops that it depends on.
    bool readsIndices = llvm::any_of(ops, llvm::IsaPred<linalg::IndexOp>);
    llvm::SmallBitVector idle(extents.size());
    for (auto [loop, extent] : llvm::enumerate(extents))
      idle[loop] = !readsIndices && extent != 1 && llvm::none_of(inputs, [&](const Operand &input) {
        return input.map.isFunctionOfDim(loop);
      });
    AffineMap kept = builder.getMultiDimIdentityMap(extents.size()).dropResults(idle);
    SmallVector<int64_t> shape = applyPermutationMap<int64_t>(kept, extents);
    bool needsTable = isa<math::MathDialect>(last->getDialect()) || isa<arith::RemFOp>(last);
    for (Operand &input : inputs) {
      input.map = compressDims(input.map, idle);
      // A table's argument is read in place.
      if (needsTable && !isInPlace(input, shape))
        input = Operand::inPlace(copy(input, shape));
    }

    auto body = [&](ImplicitLocOpBuilder &inner, ValueRange elements) {
      IRMapping scalars;
      scalars.map(leaves, elements);
      for (Operation &each : *op.getBody())
        if (ops.contains(&each))
          inner.clone(each, scalars);
      return scalars.lookup(scalar);
    };
    return {buildMap(builder, shape, inputs, body), kept};
  }

  linalg::GenericOp op;
  ImplicitLocOpBuilder builder;
  SmallVector<int64_t> extents;
  DenseMap<Value, Operand> operands;
};

} // namespace

static void split(linalg::GenericOp op) {
  if (!touchesFloats(op) || movedOperand(op) || Contraction::match(op))
    return;
  auto maps = llvm::map_to_vector(op.getDpsInitsMutable(),
                                  [](OpOperand &output) { return operandOf(&output).map; });
  Splitter splitter(op);
  if (llvm::all_of(maps, [](AffineMap map) { return map.isPermutation(); })) {
    for (auto [result, yielded, map] :
         llvm::zip(op.getResults(), op.getBody()->getTerminator()->getOperands(), maps))
      result.replaceAllUsesWith(splitter.tensorOf(yielded, map));
  } else if (std::optional<Reduction> reduction = Reduction::match(op)) {
    if (!reduction->inputBehind(reduction->term) && !isSelection(op))
      splitter.splitReduction(*reduction);
  }
}

void splitBodies(func::FuncOp function) {
  for (auto op : llvm::to_vector(function.getOps<linalg::GenericOp>()))
    split(op);
  eraseUnusedOps(function.front());
}

} // namespace lockstep::quantize
