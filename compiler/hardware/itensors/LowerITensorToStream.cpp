#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Lanes.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_LOWERITENSORTOSTREAM
#include "compiler/hardware/TensorPasses.h.inc"

static bool isITensor(Type type) { return isa<ITensorType>(type); }

/// The reads and writes of an itensor, through every change of its type.
static void findAccesses(Value itensor, SmallVector<Operation *> &accesses) {
  for (Operation *user : itensor.getUsers()) {
    if (isa<ITensorCastOp, ITensorReassociateOp>(user))
      findAccesses(user->getResult(0), accesses);
    else
      accesses.push_back(user);
  }
}

static LogicalResult lowerInstance(ITensorInstanceOp instance, UniqueNames &names) {
  SmallVector<Operation *> accesses;
  findAccesses(instance, accesses);
  ITensorWriteOp write;
  ITensorReadOp read;
  for (Operation *access : accesses) {
    write = isa<ITensorWriteOp>(access) ? cast<ITensorWriteOp>(access) : write;
    read = isa<ITensorReadOp>(access) ? cast<ITensorReadOp>(access) : read;
  }
  if (accesses.size() != 2 || !write || !read)
    return instance.emitOpError("needs one writer and one reader; run "
                                "'streamtensor-ensure-itensor-single-use' first");

  // Flat tokens let both ends see their own shape of tile.
  Type token = write.getToken().getType();
  auto flat = isa<VectorType>(token) ? flatType(cast<VectorType>(token)) : nullptr;
  if (flat ? !isa<VectorType>(read.getType()) : token != read.getType())
    return instance.emitOpError("has different tokens at its ends; run "
                                "'streamtensor-vectorize-itensor' first");
  ImplicitLocOpBuilder builder(instance.getLoc(), instance);
  Value stream = StreamOp::create(
      builder,
      StreamType::get(builder.getContext(), flat ? flat : token, instance.getType().getDepth()),
      names.take(write->getParentOfType<TaskOp>().getName() + "_to_" +
                 read->getParentOfType<TaskOp>().getName()));

  builder.setInsertionPoint(write);
  StreamWriteOp::create(builder,
                        flat ? reshapeVector(builder, write.getToken(), flat) : write.getToken(),
                        stream, /*guard=*/Value());
  write.erase();
  builder.setInsertionPoint(read);
  Value popped = StreamReadOp::create(builder, stream, /*guard=*/Value());
  read.replaceAllUsesWith(flat ? reshapeVector(builder, popped, cast<VectorType>(read.getType()))
                               : popped);
  read.erase();
  return success();
}

static LogicalResult lower(KernelOp kernel) {
  constexpr StringLiteral materialize = "streamtensor-materialize-kernel";
  if (failed(requireNone<ITensorConverterOp, ITensorForkOp>(kernel, materialize)) ||
      failed(requireNone<ITensorEmptyOp>(kernel, "streamtensor-convert-itensor-empty-to-instance")))
    return failure();
  if (llvm::any_of(kernel.getBody()->getArgumentTypes(), isITensor) ||
      llvm::any_of(kernel.getBody()->getTerminator()->getOperandTypes(), isITensor))
    return kernel.emitOpError("has DMAs at its edge; run '") << materialize << "' first";

  kernel.walk([](ITensorWriteOp write) { write.getResult().replaceAllUsesWith(write.getDest()); });
  stopCarrying(kernel, isITensor);
  UniqueNames names;
  if (failed(forEach<ITensorInstanceOp>(
          kernel, [&](ITensorInstanceOp instance) { return lowerInstance(instance, names); })))
    return failure();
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
