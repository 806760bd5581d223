// Verifiers of kernels, tasks and the ops on itensors.
#include "semantics/ir/dataflow/TileOrder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lockstep::dataflow {

static bool fitsWithin(ArrayRef<int64_t> inner, ArrayRef<int64_t> outer) {
  return inner.size() == outer.size() && llvm::all_of_zip(inner, outer, std::less_equal<>());
}

/// Whether `inside` can stand for `outside` at a kernel's edge.
static bool standsFor(Type inside, Type outside) {
  auto itensor = dyn_cast<ITensorType>(inside);
  if (!itensor)
    return inside == outside;
  auto tensor = dyn_cast<RankedTensorType>(outside);
  return tensor && tensor.getElementType() == itensor.getScalarType() &&
         fitsWithin(itensor.getFullShape(), tensor.getShape());
}

static YieldOp yieldOf(Block *body) {
  return body->empty() ? nullptr : dyn_cast<YieldOp>(body->back());
}

LogicalResult KernelOp::verifyRegions() {
  if (!llvm::all_of_zip(getBody()->getArgumentTypes(), getOperandTypes(), standsFor))
    return emitOpError("needs one argument per input, of its type or an itensor of it [kernel_c1]");
  YieldOp yield = yieldOf(getBody());
  if (!yield || !llvm::all_of_zip(yield.getOperandTypes(), getResultTypes(), standsFor))
    return emitOpError("needs to yield one value per result, of its type or an itensor of it "
                       "[kernel_c2]");
  return success();
}

LogicalResult TaskOp::verifyRegions() {
  YieldOp yield = yieldOf(getBody());
  if (!yield || !llvm::equal(getOperandTypes(), getResultTypes()) ||
      !llvm::equal(getOperandTypes(), getBody()->getArgumentTypes()) ||
      !llvm::equal(getOperandTypes(), yield.getOperandTypes()))
    return emitOpError("needs inits, block arguments, yielded values and results of the same types "
                       "[task_c1]");
  return success();
}

LogicalResult ITensorInstanceOp::verify() {
  if (getResult().hasNUsesOrMore(2))
    return emitOpError("is one FIFO, so it needs at most one use [instance_c1]");
  return success();
}

static LogicalResult verifyAccess(Operation *access, ITensorType type) {
  SmallVector<int64_t> trips;
  SmallVector<int64_t> steps;
  Operation *parent = access->getParentOp();
  for (; auto loop = dyn_cast<scf::ForOp>(parent); parent = parent->getParentOp()) {
    auto count = loop.getStaticTripCount();
    trips.insert(trips.begin(), count ? count->getSExtValue() : -1);
    steps.insert(steps.begin(), getConstantIntValue(loop.getStep()).value_or(-1));
  }
  if (!isa<TaskOp>(parent))
    return access->emitOpError("needs to be in a task, under nothing but 'scf.for' [access_c1]");
  if (type.getTrips() != ArrayRef(trips) || type.getSteps() != ArrayRef(steps))
    return access->emitOpError("needs loops around it with trips [")
           << type.getTrips() << "] and steps [" << type.getSteps() << "], got trips [" << trips
           << "] and steps [" << steps << "] [access_c1]";
  return success();
}

LogicalResult ITensorReadOp::verify() { return verifyAccess(*this, getSource().getType()); }

LogicalResult ITensorWriteOp::verify() { return verifyAccess(*this, getDest().getType()); }

LogicalResult ITensorCastOp::verify() {
  ITensorType source = getSource().getType();
  if (source.getScalarType() != getType().getScalarType() ||
      !TileOrder::of(source).matches(TileOrder::of(getType())))
    return emitOpError("needs the same tiles in the same order on both sides [cast_c1]");
  return success();
}

LogicalResult ITensorReassociateOp::verify() {
  TileOrder from = TileOrder::of(getSource().getType());
  TileOrder to = TileOrder::of(getType());
  auto walk = from.elementWalk(from.fullShape());
  if (getSource().getType().getScalarType() != getType().getScalarType() || !walk ||
      walk != to.elementWalk(to.fullShape()) ||
      computeProduct(from.tile) != computeProduct(to.tile))
    return emitOpError("needs tokens whose elements keep their row-major positions "
                       "[reassociate_c1]");
  return success();
}

LogicalResult ITensorConverterOp::verify() {
  Type scalar = getType().getScalarType();
  SmallVector<int64_t> from = getSource().getType().getFullShape();
  SmallVector<int64_t> to = getType().getFullShape();
  if (scalar != getSource().getType().getScalarType() || from.size() != to.size())
    return emitOpError("needs the same element type and rank on both sides [converter_c1]");
  std::optional<TypedAttr> value = getPadValue();
  std::optional<ArrayRef<int64_t>> low = getPadLow();
  if (!value && !low) {
    if (fitsWithin(to, from))
      return success();
    return emitOpError("needs a result within the source's shape [")
           << from << "], got [" << to << "] [converter_c1]";
  }
  if (!value || !low || value->getType() != scalar || low->size() != from.size() ||
      llvm::any_of(*low, [](int64_t amount) { return amount < 0; }))
    return emitOpError("needs a pad value of the element type, and for each dimension a low "
                       "padding that is not negative [converter_c1]");
  return success();
}

LogicalResult ITensorForkOp::verify() {
  if (llvm::any_of(getResultTypes(), [&](Type copy) { return copy != getSource().getType(); }))
    return emitOpError("needs results of the source's type [fork_c1]");
  return success();
}

} // namespace lockstep::dataflow
