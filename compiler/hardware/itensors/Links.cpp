#include "compiler/hardware/itensors/Links.h"

#include "compiler/hardware/itensors/Tasks.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

bool isRetype(Operation *op) {
  return isa_and_present<ITensorCastOp, ITensorReassociateOp, ITensorRepackOp>(op);
}

Value writtenITensor(ITensorWriteOp write) {
  Value itensor = write;
  while (itensor.hasOneUse() && isa<scf::YieldOp, YieldOp>(*itensor.user_begin())) {
    OpOperand &yielded = *itensor.use_begin();
    itensor = yielded.getOwner()->getParentOp()->getResult(yielded.getOperandNumber());
    if (itensor.getDefiningOp<TaskOp>())
      return itensor;
  }
  return {};
}

Operation *readerOf(Operation *write) {
  if (auto push = dyn_cast<StreamWriteOp>(write)) {
    auto users = push.getStream().getUsers();
    auto read = llvm::find_if(users, llvm::IsaPred<StreamReadOp>);
    return llvm::hasNItems(users, 2) && read != users.end() ? *read : nullptr;
  }
  Value itensor = writtenITensor(cast<ITensorWriteOp>(write));
  while (itensor && itensor.hasOneUse() && isRetype(*itensor.user_begin()))
    itensor = itensor.user_begin()->getResult(0);
  return itensor && itensor.hasOneUse() ? dyn_cast<ITensorReadOp>(*itensor.user_begin()) : nullptr;
}

void unthread(ITensorWriteOp write) {
  while (auto carried = dyn_cast<BlockArgument>(write.getDest())) {
    Operation *carrier = carried.getOwner()->getParentOp();
    unsigned position =
        carried.getArgNumber() + carrier->getNumResults() - carried.getOwner()->getNumArguments();
    stopCarryingIn(carrier, [&](OpResult result) { return result.getResultNumber() == position; });
  }
}

/// A loop or task that also carries `inits`, and does not yet yield them.
static Operation *carryMore(Operation *op, ValueRange inits) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrDictionary().getValue());
  state.addOperands(inits);
  state.addTypes(inits.getTypes());
  state.addRegion()->takeBody(op->getRegion(0));
  Operation *wider = OpBuilder(op).create(state);
  for (Value init : inits)
    wider->getRegion(0).addArgument(init.getType(), init.getLoc());
  op->replaceAllUsesWith(wider->getResults().drop_back(inits.size()));
  op->erase();
  return wider;
}

Values writeBeside(ITensorWriteOp beside, ValueRange tokens, TypeRange types) {
  SmallVector<Operation *> carriers{beside->getParentOfType<TaskOp>()};
  llvm::append_range(carriers, loopsAround(beside));
  ImplicitLocOpBuilder builder(beside.getLoc(), carriers.front());
  Values carried;
  for (Type type : types)
    carried.push_back(ITensorInstanceOp::create(builder, type));
  auto yieldAfter = [](Operation *op, ValueRange values) {
    Operation *yield = op->getBlock()->getTerminator();
    yield->insertOperands(yield->getNumOperands(), values);
  };
  Values results;
  for (Operation *carrier : carriers) {
    Operation *wider = carryMore(carrier, carried);
    ValueRange added = wider->getResults().take_back(types.size());
    if (isa<TaskOp>(wider))
      results = added;
    else
      yieldAfter(wider, added);
    carried = ValueRange(wider->getRegion(0).getArguments().take_back(types.size()));
  }
  builder.setInsertionPoint(beside);
  for (auto [token, itensor] : llvm::zip(tokens, carried))
    itensor = ITensorWriteOp::create(builder, token, itensor, beside.getGuard());
  yieldAfter(beside, carried);
  return results;
}

} // namespace lockstep::hardware
