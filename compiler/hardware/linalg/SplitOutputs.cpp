#include "compiler/hardware/linalg/SplitOutputs.h"

#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;

namespace lockstep::hardware {

bool outputsShareLoops(linalg::GenericOp generic) {
  auto loopsOf = [&](OpOperand &output) {
    return getUnusedDimsBitVector(generic.getMatchingIndexingMap(&output));
  };
  return llvm::all_of(generic.getDpsInitsMutable(), [&](OpOperand &output) {
    return isPlain(generic.getMatchingIndexingMap(&output), generic.getShape(&output)) &&
           loopsOf(output) == loopsOf(*generic.getDpsInitOperand(0));
  });
}

/// The other outputs become inputs, since they may be all that gives a loop its extent. Null if
/// the result needs their values.
static Value computeAlone(linalg::GenericOp generic, OpResult result) {
  OpOperand *own = generic.getDpsInitOperand(result.getResultNumber());
  SmallVector<OpOperand *> operands(llvm::make_pointer_range(generic->getOpOperands()));
  llvm::erase(operands, own);
  operands.push_back(own);
  auto values = llvm::map_to_vector(operands, [](OpOperand *operand) { return operand->get(); });
  auto maps = llvm::map_to_vector(
      operands, [&](OpOperand *operand) { return generic.getMatchingIndexingMap(operand); });

  OpBuilder builder(generic);
  auto alone = linalg::GenericOp::create(
      builder, generic.getLoc(), result.getType(), ArrayRef(values).drop_back(), values.back(),
      maps, generic.getIteratorTypesArray(),
      [&](OpBuilder &inner, Location location, ValueRange elements) {
        IRMapping copies;
        for (auto [operand, element] : llvm::zip(operands, elements))
          copies.map(generic.getMatchingBlockArgument(operand), element);
        for (Operation &op : generic.getBody()->without_terminator())
          inner.clone(op, copies);
        Value yielded = generic.getBody()->getTerminator()->getOperand(result.getResultNumber());
        linalg::YieldOp::create(inner, location, copies.lookupOrDefault(yielded));
      });
  eraseDeadOps(alone);
  bool standsAlone = llvm::all_of(alone.getRegionInputArgs().drop_front(generic.getNumDpsInputs()),
                                  [](Value other) { return other.use_empty(); });
  return standsAlone ? alone.getResult(0) : Value();
}

void splitOutputs(linalg::GenericOp generic) {
  if (generic->getNumResults() < 2 || !generic.hasPureTensorSemantics() ||
      generic.hasDynamicShape() || outputsShareLoops(generic))
    return;
  for (OpResult result : generic->getResults())
    if (Value alone = result.use_empty() ? Value() : computeAlone(generic, result))
      result.replaceAllUsesWith(alone);
}

} // namespace lockstep::hardware
