#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/ConverterPlan.h"
#include "compiler/hardware/itensors/Lanes.h"
#include "compiler/hardware/itensors/Preparation.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/linalg/Generics.h"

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
    if (!isEmptyTensor(tensor) && !tensor.getDefiningOp<TensorSlideOp>())
      return write.emitOpError("needs to fill a tensor that starts empty");
  }
  kernel.walk([](vector::TransferWriteOp write) {
    if (write->getNumResults() != 0)
      write->getResult(0).replaceAllUsesWith(write.getBase());
  });
  stopCarrying(kernel, isTensor);
  return success();
}

/// Whether one of the loops runs more than once.
static bool repeats(ArrayRef<scf::ForOp> loops) {
  return llvm::any_of(loops, [](scf::ForOp loop) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    return !trips || !trips->isOne();
  });
}

/// A buffer needs a second half only if a second block passes, and not all of it if blocks overlap.
static void chooseLayout(BufferOp buffer, StreamWriteOp write) {
  SmallVector<scf::ForOp> loops = loopsAround(write);
  Operation *outermost = loops.empty() ? write.getOperation() : loops.front();
  bool isPlain = isa<TaskOp>(outermost->getParentOp());
  auto slide = write.getToken().getDefiningOp<TensorSlideOp>();
  if (!slide || loops.empty())
    return buffer.setSingle(isPlain && !repeats(loops));
  auto dimension = static_cast<int64_t>(slide.getDimension());
  auto step = static_cast<int64_t>(slide.getStep());
  buffer.setSlide(ArrayRef{dimension, step,
                           ringRows(buffer.getType().getDimSize(dimension), step,
                                    !isPlain || repeats(ArrayRef(loops).drop_back()))});
}

static LogicalResult makePingPong(StreamOp stream) {
  if (!isTensor(stream.getType().getTokenType()))
    return success();
  ImplicitLocOpBuilder builder(stream.getLoc(), stream);
  auto buffer =
      BufferOp::create(builder, memoryFor(stream.getType().getTokenType()), stream.getName());
  for (Operation *user : llvm::make_early_inc_range(stream->getUsers())) {
    auto write = dyn_cast<StreamWriteOp>(user);
    Operation *start = write ? write.getToken().getDefiningOp() : user;
    Value guard = write ? write.getGuard() : cast<StreamReadOp>(user).getGuard();
    if (!start || start->getBlock() != user->getBlock() || (guard && !isa<TensorSlideOp>(start)) ||
        (write && !isa<tensor::EmptyOp, TensorInstanceOp, TensorSlideOp>(start)))
      return user->emitOpError("needs a block that is filled in every iteration; run "
                               "'streamtensor-vectorize-itensor' first");
    if (write)
      chooseLayout(buffer, write);
    Side side = write ? Side::Write : Side::Read;
    builder.setInsertionPoint(start);
    BufferAcquireOp::create(builder, side, buffer, /*guard=*/Value());
    builder.setInsertionPoint(write ? user : user->getBlock()->getTerminator());
    BufferReleaseOp::create(builder, side, buffer, guard);
    start->getResult(0).replaceAllUsesWith(buffer);
    user->erase();
  }
  stream.erase();
  return success();
}

/// The constant's value as memory, just after it.
static Value makeGlobal(arith::ConstantOp constant, StringRef owner, SymbolTable &symbols) {
  MemRefType type = memoryFor(constant.getType());
  auto *module = symbols.getOp();
  OpBuilder builder(constant);
  // Every DMA of one external constant reads the same memory.
  if (auto earlier = dyn_cast_if_present<memref::GetGlobalOp>(constant->getNextNode());
      earlier && earlier.getType() == type &&
      symbols.lookup<memref::GlobalOp>(earlier.getName()).getConstantInitValue() ==
          constant.getValue())
    return earlier;
  OpBuilder detached(constant.getContext());
  auto global = memref::GlobalOp::create(detached, constant.getLoc(), (owner + "_constant").str(),
                                         detached.getStringAttr("private"), type,
                                         constant.getValue(), /*constant=*/true, nullptr);
  StringAttr name = symbols.insert(global, module->getRegion(0).front().begin());
  builder.setInsertionPointAfter(constant);
  return memref::GetGlobalOp::create(builder, constant.getLoc(), type, name.getValue());
}

static FailureOr<KernelOp> moveEdgeToMemory(KernelOp kernel, SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  Block *body = kernel.getBody();
  SmallVector<Value> memories(kernel.getInputs());
  for (auto [memory, argument] : llvm::zip(memories, body->getArguments())) {
    if (!isTensor(memory.getType()))
      continue;
    argument.setType(memoryFor(memory.getType()));
    if (auto constant = memory.getDefiningOp<arith::ConstantOp>())
      memory = makeGlobal(constant, "external", symbols);
    else
      memory = bufferization::ToBufferOp::create(builder, argument.getType(), memory,
                                                 /*read_only=*/true);
  }
  for (Value yielded : llvm::to_vector(body->getTerminator()->getOperands())) {
    if (!isEmptyTensor(yielded) || yielded.use_empty())
      return kernel.emitOpError("needs each result to be filled by a DMA task of its own");
    memories.push_back(memref::AllocOp::create(builder, memoryFor(yielded.getType())));
    yielded.replaceAllUsesWith(body->addArgument(memories.back().getType(), kernel.getLoc()));
  }
  body->getTerminator()->setOperands({});
  auto replacement = KernelOp::create(builder, TypeRange(), memories);
  replacement->setDiscardableAttrs(kernel->getDiscardableAttrDictionary());
  replacement->removeAttr(fusedAttribute);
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

/// Lets the users of a cast use its source, and reshape their tokens themselves.
static void foldCast(StreamCastOp cast) {
  auto token = llvm::cast<VectorType>(cast.getSource().getType().getTokenType());
  for (Operation *user : llvm::make_early_inc_range(cast->getUsers())) {
    ImplicitLocOpBuilder builder(user->getLoc(), user);
    if (auto write = dyn_cast<StreamWriteOp>(user)) {
      write.getTokenMutable().set(reshapeVector(builder, write.getToken(), token));
    } else if (auto read = dyn_cast<StreamReadOp>(user)) {
      Value popped = StreamReadOp::create(builder, cast.getSource(), read.getGuard());
      read.replaceAllUsesWith(
          reshapeVector(builder, popped, llvm::cast<VectorType>(read.getType())));
      read.erase();
    }
  }
  cast.replaceAllUsesWith(cast.getSource());
  cast.erase();
}

static LogicalResult bufferize(KernelOp kernel, SymbolTable &symbols) {
  llvm::for_each(collect<StreamCastOp>(kernel), foldCast);
  if (!findOp(kernel, hasTensors))
    return success();
  sinkIntoTasks(kernel);
  restoreWholeTransfers(kernel);
  if (failed(requireNone<ITensorReadOp, ITensorWriteOp, ITensorToStreamOp, StreamToITensorOp>(
          kernel, "streamtensor-lower-itensor-to-stream")) ||
      failed(requireTasksOnly(kernel)) ||
      failed(requireNone<linalg::GenericOp, tensor::ExtractSliceOp, tensor::InsertSliceOp>(
          kernel, "streamtensor-vectorize-itensor")) ||
      failed(writeInPlace(kernel)) || failed(forEach<StreamOp>(kernel, makePingPong)))
    return failure();
  for (arith::ConstantOp constant : collect<arith::ConstantOp>(kernel))
    if (auto task = constant->getParentOfType<TaskOp>(); task && isTensor(constant.getType()))
      constant.replaceAllUsesWith(makeGlobal(constant, task.getName(), symbols));
  FailureOr<KernelOp> onMemory = moveEdgeToMemory(kernel, symbols);
  if (failed(onMemory))
    return failure();
  llvm::for_each(collect<Operation *>(*onMemory), accessMemory);
  eraseDeadOps(*onMemory);
  if (Operation *empty = findOp(*onMemory, llvm::IsaPred<tensor::EmptyOp, TensorInstanceOp>))
    return empty->emitError("this tensor is read, but nothing fills it");
  return success();
}

namespace {

struct ComprehensiveBufferize : impl::ComprehensiveBufferizeBase<ComprehensiveBufferize> {
  using ComprehensiveBufferizeBase::ComprehensiveBufferizeBase;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    if (failed(forEach<KernelOp>(getOperation(),
                                 [&](KernelOp kernel) { return bufferize(kernel, symbols); })))
      return signalPassFailure();
    // One kernel reads the memory that another wrote.
    for (auto reader : collect<bufferization::ToBufferOp>(getOperation()))
      if (auto writer = reader.getTensor().getDefiningOp<bufferization::ToTensorOp>();
          writer && reader.getReadOnly() && writer.getBuffer().getType() == reader.getType()) {
        reader.replaceAllUsesWith(writer.getBuffer());
        reader.erase();
        if (writer.use_empty())
          writer.erase();
      }
    for (auto constant : collect<arith::ConstantOp>(getOperation()))
      if (constant.use_empty())
        constant.erase();
  }
};

} // namespace
} // namespace lockstep::hardware
