#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Lanes.h"
#include "compiler/hardware/itensors/Links.h"
#include "compiler/hardware/itensors/Preparation.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_LOWERITENSORTOSTREAM
#include "compiler/hardware/TensorPasses.h.inc"

static bool isITensor(Type type) { return isa<ITensorType>(type); }

/// The ops at the ends of an itensor, through every change of its type.
static void findEnds(Value itensor, SmallVector<Operation *> &ends) {
  for (Operation *user : itensor.getUsers()) {
    if (isRetype(user))
      findEnds(user->getResult(0), ends);
    else
      ends.push_back(user);
  }
}

static Value reshapeToken(OpBuilder &builder, Value token, Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? reshapeVector(builder, token, vector) : token;
}

/// `reader` is an `itensor_read`, or the `stream_read` behind a bridge.
static LogicalResult readFrom(Value stream, Operation *reader) {
  Type token = cast<StreamType>(stream.getType()).getTokenType();
  Type wanted = reader->getResult(0).getType();
  if (isa<VectorType>(token) ? !isa<VectorType>(wanted) : token != wanted)
    return reader->emitOpError(
        "has another token than its writer; run 'streamtensor-vectorize-itensor' first");
  ImplicitLocOpBuilder builder(reader->getLoc(), reader);
  Value guard = reader->getNumOperands() > 1 ? reader->getOperand(1) : Value();
  reader->getResult(0).replaceAllUsesWith(
      reshapeToken(builder, StreamReadOp::create(builder, stream, guard), wanted));
  Operation *bridge = reader->getOperand(0).getDefiningOp<ITensorToStreamOp>();
  reader->erase();
  if (bridge)
    bridge->erase();
  return success();
}

/// Lowers the itensor that an instance starts, or that a bridge makes of a stream.
static LogicalResult lowerFifo(Operation *start, UniqueNames &names) {
  SmallVector<Operation *> ends;
  findEnds(start->getResult(0), ends);
  ITensorWriteOp write;
  Operation *read = nullptr;
  for (Operation *end : ends) {
    if (isa<ITensorWriteOp>(end))
      write = cast<ITensorWriteOp>(end);
    else
      read = isa<ITensorToStreamOp>(end) ? *end->user_begin() : end;
  }
  bool isBridge = isa<StreamToITensorOp>(start);
  if (ends.empty() && !isBridge)
    return success();
  if (ends.size() != (isBridge ? 1 : 2) || !read || isBridge == bool(write))
    return start->emitOpError(
        "needs one writer and one reader; run 'streamtensor-ensure-itensor-single-use' first");
  if (isBridge)
    return readFrom(start->getOperand(0), read);

  // Flat tokens let both ends see their own shape of tile.
  Type token = write.getToken().getType();
  if (auto vector = dyn_cast<VectorType>(token))
    token = flatType(vector);
  ImplicitLocOpBuilder builder(start->getLoc(), start);
  auto reader = read->getParentOfType<TaskOp>();
  Value stream = StreamOp::create(
      builder, StreamType::get(builder.getContext(), token, write.getType().getDepth()),
      names.take(write->getParentOfType<TaskOp>().getName() + "_to_" +
                 (reader ? reader.getName() : "kernel")));
  builder.setInsertionPoint(write);
  StreamWriteOp::create(builder, reshapeToken(builder, write.getToken(), token), stream,
                        write.getGuard());
  write.erase();
  return readFrom(stream, read);
}

static LogicalResult lower(KernelOp kernel) {
  if (failed(requireTasksOnly(kernel)) ||
      failed(requireNone<linalg::GenericOp, tensor::ExtractSliceOp, tensor::InsertSliceOp>(
          kernel, "streamtensor-vectorize-itensor")))
    return failure();
  kernel.walk([](ITensorWriteOp write) { write.getResult().replaceAllUsesWith(write.getDest()); });
  stopCarrying(kernel, isITensor);
  UniqueNames names;
  for (auto stream : kernel.getOps<StreamOp>())
    names.take(stream.getName());
  auto starts = llvm::filter_to_vector(collect<Operation *>(kernel),
                                       llvm::IsaPred<ITensorInstanceOp, StreamToITensorOp>);
  for (Operation *start : starts)
    if (failed(lowerFifo(start, names)))
      return failure();
  eraseDeadOps(kernel);
  for (StreamToITensorOp bridge : collect<StreamToITensorOp>(kernel))
    bridge.erase();
  kernel.walk([](vector::ShapeCastOp cast) {
    OpBuilder builder(cast);
    if (cast.getSource().getDefiningOp<vector::ShapeCastOp>())
      cast.replaceAllUsesWith(reshapeVector(builder, cast.getSource(), cast.getType()));
  });
  eraseDeadOps(kernel);
  return success();
}

namespace {

struct LowerITensorToStream : impl::LowerITensorToStreamBase<LowerITensorToStream> {
  using LowerITensorToStreamBase::LowerITensorToStreamBase;

  void runOnOperation() override {
    if (failed(forEach<KernelOp>(getOperation(), lower)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
