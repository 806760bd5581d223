#include "semantics/ir/dataflow/Memories.h"

#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/DueTimes.h"
#include "semantics/ir/dataflow/Functions.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace lockstep::dataflow {

/// Negative unless the type is static and row-major.
static int64_t lengthOf(Type type) {
  if (auto pointer = dyn_cast<PointerType>(type))
    return pointer.getLength();
  auto shaped = dyn_cast<ShapedType>(type);
  auto memory = dyn_cast<MemRefType>(type);
  bool isPlain = shaped && shaped.hasStaticShape() && (!memory || memory.getLayout().isIdentity());
  return isPlain ? shaped.getNumElements() : -1;
}

bool isAlias(Operation *op) {
  if (!isa<PointerOfOp, ViewOp, bufferization::ToBufferOp, bufferization::ToTensorOp,
           memref::CollapseShapeOp, memref::ExpandShapeOp, memref::ReinterpretCastOp,
           tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op))
    return false;
  int64_t length = lengthOf(op->getOperand(0).getType());
  return length >= 0 && length == lengthOf(op->getResult(0).getType());
}

Value rootMemory(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto kernel = dyn_cast<KernelOp>(argument.getOwner()->getParentOp());
    return kernel ? rootMemory(kernel.getOperand(argument.getArgNumber())) : value;
  }
  Operation *op = value.getDefiningOp();
  return isAlias(op) ? rootMemory(op->getOperand(0)) : value;
}

static int64_t timesRun(Operation *op) {
  if (auto pipeline = dyn_cast<PipelineOp>(op->getParentOp()))
    return DueTimes(pipeline, op).count();
  int64_t times = 1;
  for (auto loop = op->getParentOfType<LoopLikeOpInterface>(); loop;
       loop = loop->getParentOfType<LoopLikeOpInterface>())
    if (std::optional<APInt> trips = loop.getStaticTripCount())
      times = llvm::SaturatingMultiply<uint32_t>(times, trips->getLimitedValue(UINT32_MAX));
  return times;
}

static void addAccess(OpOperand &use, Traffic &traffic) {
  Operation *op = use.getOwner();
  if (auto port = dyn_cast<PortOp>(op)) {
    for (const ChannelUse &request : usesOf(port))
      if (isa<ReadRequestOp, WriteRequestOp>(request.op))
        (isa<ReadRequestOp>(request.op) ? traffic.read : traffic.written) +=
            timesRun(request.op) * port.getType().getTokenType().getNumElements();
    return;
  }
  int64_t elements = std::max<int64_t>(1, lengthOf(use.get().getType()));
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
    elements = timesRun(op) * transfer.getVectorType().getNumElements();
  else if (isa<memref::LoadOp, memref::StoreOp, affine::AffineLoadOp, affine::AffineStoreOp>(op))
    elements = timesRun(op);
  // A subview has no effect of its own, and whatever uses it may have any.
  bool isKnown = isa<MemoryEffectOpInterface>(op) &&
                 llvm::none_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
  if (!isKnown || hasEffect<MemoryEffects::Read>(op, use.get()))
    traffic.read += elements;
  if (!isKnown || hasEffect<MemoryEffects::Write>(op, use.get()))
    traffic.written += elements;
}

/// `open` holds the values on the way here, so that recursion ends.
static void addTraffic(Value memory, Traffic &traffic, DenseSet<Value> &open) {
  if (!open.insert(memory).second)
    return;
  for (OpOperand &use : memory.getUses()) {
    Operation *op = use.getOwner();
    if (isAlias(op))
      addTraffic(op->getResult(0), traffic, open);
    else if (auto kernel = dyn_cast<KernelOp>(op))
      addTraffic(kernel.getBody()->getArgument(use.getOperandNumber()), traffic, open);
    else if (func::FuncOp callee = calleeOf(op))
      addTraffic(callee.getArgument(use.getOperandNumber()), traffic, open);
    else if (!isa<PragmaOp, func::ReturnOp>(op))
      addAccess(use, traffic);
  }
  open.erase(memory);
}

Traffic trafficOf(Value memory) {
  Traffic traffic;
  DenseSet<Value> open;
  addTraffic(memory, traffic, open);
  return traffic;
}

} // namespace lockstep::dataflow
