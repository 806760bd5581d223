#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_COMPREHENSIVEBUFFERIZE
#include "compiler/hardware/TensorPasses.h.inc"

static bool isTensor(Type type) { return isa<RankedTensorType>(type); }

static MemRefType memoryFor(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

/// Lets every write update its tensor in place, which is right if nothing reads the old value.
static LogicalResult writeInPlace(KernelOp kernel) {
  for (vector::TransferWriteOp write : collect<vector::TransferWriteOp>(kernel)) {
    if (write->getNumResults() == 0)
      continue;
    Value tensor = write.getBase();
    for (;;) {
      if (!tensor.hasOneUse())
        return write.emitOpError("needs to be the only use of the tensor that it updates");
      auto carried = dyn_cast<BlockArgument>(tensor);
      Operation *carrier = carried ? carried.getOwner()->getParentOp() : nullptr;
      if (!isa_and_present<scf::ForOp, TaskOp>(carrier))
        break;
      unsigned fromEnd = carried.getOwner()->getNumArguments() - carried.getArgNumber();
      tensor = carrier->getOperand(carrier->getNumOperands() - fromEnd);
    }
    if (!tensor.getDefiningOp<tensor::EmptyOp>())
      return write.emitOpError("needs to fill a tensor that starts empty");
  }
  kernel.walk([](vector::TransferWriteOp write) {
    if (write->getNumResults() != 0)
      write->getResult(0).replaceAllUsesWith(write.getBase());
  });
  stopCarrying(kernel, isTensor);
  return success();
}

static LogicalResult makePingPong(StreamOp stream) {
  if (!isTensor(stream.getType().getTokenType()))
    return success();
  ImplicitLocOpBuilder builder(stream.getLoc(), stream);
  Value buffer =
      BufferOp::create(builder, memoryFor(stream.getType().getTokenType()), stream.getName());
  for (Operation *user : llvm::make_early_inc_range(stream->getUsers())) {
    auto write = dyn_cast<StreamWriteOp>(user);
    Operation *start = write ? write.getToken().getDefiningOp<tensor::EmptyOp>() : user;
    if (!start || start->getBlock() != user->getBlock())
      return user->emitOpError("needs a block that was filled in the same iteration; run "
                               "'streamtensor-vectorize-itensor' first");
    Side side = write ? Side::Write : Side::Read;
    builder.setInsertionPoint(start);
    BufferAcquireOp::create(builder, side, buffer, /*guard=*/Value());
    builder.setInsertionPoint(write ? user : user->getBlock()->getTerminator());
    BufferReleaseOp::create(builder, side, buffer, /*guard=*/Value());
    start->getResult(0).replaceAllUsesWith(buffer);
    user->erase();
  }
  stream.erase();
  return success();
}

static void makeGlobal(arith::ConstantOp constant, SymbolTable &symbols) {
  auto task = constant->getParentOfType<TaskOp>();
  if (!task || !isTensor(constant.getType()))
    return;
  MemRefType type = memoryFor(constant.getType());
  OpBuilder detached(constant.getContext());
  auto global = memref::GlobalOp::create(
      detached, constant.getLoc(), (task.getName() + "_constant").str(),
      detached.getStringAttr("private"), type, constant.getValue(), /*constant=*/true, nullptr);
  StringAttr name = symbols.insert(global, symbols.getOp()->getRegion(0).front().begin());
  OpBuilder builder(constant);
  constant->replaceAllUsesWith(
      memref::GetGlobalOp::create(builder, constant.getLoc(), type, name.getValue()));
  constant.erase();
}

static FailureOr<KernelOp> moveEdgeToMemory(KernelOp kernel) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  Block *body = kernel.getBody();
  SmallVector<Value> memories(kernel.getInputs());
  for (auto [memory, argument] : llvm::zip(memories, body->getArguments())) {
    if (!isTensor(memory.getType()))
      continue;
    argument.setType(memoryFor(memory.getType()));
    memory = bufferization::ToBufferOp::create(builder, argument.getType(), memory,
                                               /*read_only=*/true);
  }
  for (Value yielded : llvm::to_vector(body->getTerminator()->getOperands())) {
    if (!yielded.getDefiningOp<tensor::EmptyOp>() || yielded.use_empty())
      return kernel.emitOpError("needs each result to be filled by a DMA task of its own");
    memories.push_back(memref::AllocOp::create(builder, memoryFor(yielded.getType())));
    yielded.replaceAllUsesWith(body->addArgument(memories.back().getType(), kernel.getLoc()));
  }
  body->getTerminator()->setOperands({});
  auto replacement = KernelOp::create(builder, TypeRange(), memories);
  replacement.getRegion().takeBody(kernel.getRegion());
  for (auto [result, memory] :
       llvm::zip(kernel.getResults(), ArrayRef(memories).take_back(kernel.getNumResults())))
    result.replaceAllUsesWith(bufferization::ToTensorOp::create(builder, result.getType(), memory,
                                                                /*restrict=*/true));
  kernel.erase();
  return replacement;
}

/// Rebuilds the ops whose tensor has become a memref under them.
static void accessMemory(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    op->replaceAllUsesWith(
        memref::LoadOp::create(builder, op->getOperand(0), extract.getIndices()));
    op->erase();
  } else if (auto write = dyn_cast<vector::TransferWriteOp>(op)) {
    vector::TransferWriteOp::create(builder, write.getValueToStore(), op->getOperand(1),
                                    write.getIndices(), write.getPermutationMapAttr(),
                                    write.getMask(), write.getInBoundsAttr());
    op->erase();
  }
}

static LogicalResult bufferize(KernelOp kernel, SymbolTable &symbols) {
  if (failed(requireNone<ITensorReadOp, ITensorWriteOp>(kernel,
                                                        "streamtensor-lower-itensor-to-stream")) ||
      failed(requireNone<linalg::GenericOp, tensor::ExtractSliceOp, tensor::InsertSliceOp>(
          kernel, "streamtensor-vectorize-itensor")) ||
      failed(writeInPlace(kernel)) || failed(forEach<StreamOp>(kernel, makePingPong)))
    return failure();
  for (arith::ConstantOp constant : collect<arith::ConstantOp>(kernel))
    makeGlobal(constant, symbols);
  FailureOr<KernelOp> onMemory = moveEdgeToMemory(kernel);
  if (failed(onMemory))
    return failure();
  for (tensor::EmptyOp empty : collect<tensor::EmptyOp>(*onMemory))
    if (!empty.use_empty())
      return empty.emitError("this tensor is read, but nothing fills it");
  llvm::for_each(collect<Operation *>(*onMemory), accessMemory);
  eraseDeadOps(*onMemory);
  return success();
}

namespace {

struct ComprehensiveBufferize : impl::ComprehensiveBufferizeBase<ComprehensiveBufferize> {
  using ComprehensiveBufferizeBase::ComprehensiveBufferizeBase;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    if (failed(forEach<KernelOp>(getOperation(),
                                 [&](KernelOp kernel) { return bufferize(kernel, symbols); })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
