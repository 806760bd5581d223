// Verifiers of kernels, tasks and the ops on itensors.
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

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

static bool dependsOn(Value value, Value index) {
  Operation *op = value.getDefiningOp();
  return value == index || (op && llvm::any_of(op->getOperands(), [&](Value operand) {
                              return operand.getType().isIntOrIndex() && dependsOn(operand, index);
                            }));
}

static LogicalResult verifyAccess(Operation *access, ITensorType type, Value guard) {
  SmallVector<int64_t> trips;
  SmallVector<int64_t> steps;
  SmallVector<bool> isGuarded;
  Operation *parent = access->getParentOp();
  for (; auto loop = dyn_cast<scf::ForOp>(parent); parent = parent->getParentOp()) {
    auto count = loop.getStaticTripCount();
    trips.insert(trips.begin(), count ? count->getSExtValue() : -1);
    steps.insert(steps.begin(), getConstantIntValue(loop.getStep()).value_or(-1));
    isGuarded.insert(isGuarded.begin(), guard && dependsOn(guard, loop.getInductionVar()));
  }
  if (!isa<TaskOp>(parent))
    return access->emitOpError("needs to be in a task, under nothing but 'scf.for' [access_c1]");
  if (!llvm::is_contained(isGuarded, true)) {
    if (type.getTrips() != ArrayRef(trips) || type.getSteps() != ArrayRef(steps))
      return access->emitOpError("needs loops around it with trips [")
             << type.getTrips() << "] and steps [" << type.getSteps() << "], got trips [" << trips
             << "] and steps [" << steps << "] [access_c1]";
    return success();
  }
  size_t outside = llvm::find(isGuarded, true) - isGuarded.begin();
  size_t inside = llvm::find(llvm::reverse(isGuarded), true) - isGuarded.rbegin();
  auto agree = [&](ArrayRef<int64_t> wanted, ArrayRef<int64_t> found) {
    return wanted.size() >= outside + inside &&
           wanted.take_front(outside) == found.take_front(outside) &&
           wanted.take_back(inside) == found.take_back(inside);
  };
  if (!agree(type.getTrips(), trips) || !agree(type.getSteps(), steps))
    return access->emitOpError("needs the loops outside and inside those of its guard to begin and "
                               "end trips [")
           << type.getTrips() << "] and steps [" << type.getSteps() << "], got trips [" << trips
           << "] and steps [" << steps << "] [access_c2]";
  return success();
}

LogicalResult ITensorReadOp::verify() {
  return verifyAccess(*this, getSource().getType(), getGuard());
}

LogicalResult ITensorWriteOp::verify() {
  return verifyAccess(*this, getDest().getType(), getGuard());
}

/// Whether two tokens hold the same elements, whatever their shapes.
static bool areAlike(Type first, Type second) {
  return getElementTypeOrSelf(first) == getElementTypeOrSelf(second) &&
         tokenBits(first) == tokenBits(second);
}

LogicalResult ITensorRepackOp::verify() {
  ITensorType source = getSource().getType();
  if (!areAlike(source.getTokenType(), getType().getTokenType()) ||
      source.getTokenCount() != getType().getTokenCount())
    return emitOpError("needs as many tokens of as many elements on both sides [repack_c1]");
  return success();
}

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

static LogicalResult verifyParts(Operation *op, ITensorType whole, TypeRange parts, uint64_t loop) {
  bool fits = loop < whole.getTrips().size() && !parts.empty();
  int64_t total = 0;
  for (Type type : parts) {
    auto part = cast<ITensorType>(type);
    fits = fits && part.getTokenType() == whole.getTokenType() && part.getMap() == whole.getMap() &&
           part.getSteps() == whole.getSteps() &&
           part.getTrips().take_front(loop) == whole.getTrips().take_front(loop) &&
           part.getTrips().drop_front(loop + 1) == whole.getTrips().drop_front(loop + 1);
    total += fits ? part.getTrips()[loop] : 0;
  }
  if (!fits || total != whole.getTrips()[loop])
    return op->emitOpError("needs parts that differ from the whole only in the trips of loop ")
           << loop << ", which add up to the whole's [parts_c1]";
  return success();
}

LogicalResult ITensorChunkOp::verify() {
  return verifyParts(*this, getSource().getType(), getResultTypes(), getLoop());
}

LogicalResult ITensorConcatOp::verify() {
  return verifyParts(*this, getType(), getOperandTypes(), getLoop());
}

LogicalResult ITensorJoinOp::verify() {
  ArrayRef<int64_t> trips = getType().getTrips();
  auto fits = [&](Type type) {
    auto part = cast<ITensorType>(type);
    return part.getTokenType() == getType().getTokenType() &&
           part.getTrips() == trips.drop_back() &&
           part.getSteps() == getType().getSteps().drop_back();
  };
  if (trips.empty() || trips.back() != getNumOperands() || !llvm::all_of(getOperandTypes(), fits))
    return emitOpError("needs a result with its operands' token and loops, and inside them a loop "
                       "with a trip for each operand [join_c1]");
  return success();
}

static LogicalResult verifyBridge(Operation *op, Type from, Type to) {
  if (from != to)
    return op->emitOpError("needs the same token on both sides, got ")
           << from << " and " << to << " [bridge_c1]";
  return success();
}

LogicalResult ITensorToStreamOp::verify() {
  if (!llvm::hasSingleElement(getResult().getUsers()) ||
      !isa<StreamReadOp>(*getResult().user_begin()))
    return emitOpError("needs one 'stream_read' as its only use [bridge_c2]");
  return verifyBridge(*this, getSource().getType().getTokenType(), getType().getTokenType());
}

static bool onlyWrites(Operation *user) {
  return isa<StreamWriteOp>(user) ||
         (isa<StreamCastOp>(user) && llvm::all_of(user->getUsers(), onlyWrites));
}

LogicalResult StreamToITensorOp::verify() {
  if (!getSource().getDefiningOp<StreamOp>() ||
      llvm::count_if(getSource().getUsers(), std::not_fn(onlyWrites)) != 1)
    return emitOpError("needs a declared stream that is otherwise only written [bridge_c2]");
  return verifyBridge(*this, getSource().getType().getTokenType(), getType().getTokenType());
}

LogicalResult StreamCastOp::verify() {
  StreamType source = getSource().getType();
  if (!isa<VectorType>(source.getTokenType()) || !isa<VectorType>(getType().getTokenType()) ||
      !areAlike(source.getTokenType(), getType().getTokenType()) ||
      source.getDepth() != getType().getDepth())
    return emitOpError("needs vectors of the same elements, and the same depth [stream_cast_c1]");
  return success();
}

} // namespace lockstep::dataflow
