#include "semantics/ir/dataflow/Channels.h"

#include "semantics/ir/Tensor.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lockstep::dataflow {

using Kind = ChannelAccess::Kind;

static std::optional<ChannelAccess> bufferTouch(Operation *op) {
  for (Value operand : op->getOperands())
    if (operand.getDefiningOp<BufferOp>() && op->getNumRegions() == 0)
      return ChannelAccess{Kind::Touch, operand, {}, hasEffect<MemoryEffects::Write>(op, operand)};
  return std::nullopt;
}

std::optional<ChannelAccess> ChannelAccess::of(Operation *op) {
  auto access = [](Kind kind, Value channel, Value guard, bool producer) {
    return ChannelAccess{kind, channel, guard, producer};
  };
  return TypeSwitch<Operation *, std::optional<ChannelAccess>>(op)
      .Case(
          [&](StreamWriteOp op) { return access(Kind::Push, op.getStream(), op.getGuard(), true); })
      .Case(
          [&](StreamReadOp op) { return access(Kind::Pop, op.getStream(), op.getGuard(), false); })
      .Case<ReadRequestOp, WriteRequestOp>(
          [&](auto op) { return access(Kind::Push, op.getPort(), op.getGuard(), true); })
      .Case<ReadResponseOp, WriteResponseOp>(
          [&](auto op) { return access(Kind::Pop, op.getPort(), op.getGuard(), false); })
      .Case<BufferAcquireOp, BufferReleaseOp>([&](auto op) {
        return access(isa<BufferAcquireOp>(op) ? Kind::Acquire : Kind::Release, op.getBuffer(),
                      op.getGuard(), op.getSide() == Side::Write);
      })
      .Default(bufferTouch);
}

StringRef channelName(Value channel) {
  return TypeSwitch<Operation *, StringRef>(channel.getDefiningOp())
      .Case<StreamOp, BufferOp, PortOp>([](auto declaration) { return declaration.getName(); })
      .Default(StringRef());
}

int64_t tokenBits(Type token) {
  auto tile = dyn_cast<ShapedType>(token);
  return (tile ? tile.getNumElements() : 1) * elementBits(getElementTypeOrSelf(token));
}

static LogicalResult verifyEnds(Operation *declaration) {
  if (!isa<KernelOp>(declaration->getParentOp()))
    return declaration->emitOpError("needs to be declared in a kernel's body [channel_c1]");
  std::array<TaskOp, 2> owners;
  for (Operation *user : declaration->getUsers()) {
    auto access = ChannelAccess::of(user);
    auto task = user->getParentOfType<TaskOp>();
    if (!access || !task)
      return user->emitOpError("cannot use a channel; only tasks read and write one [channel_c1]");
    TaskOp &owner = owners[access->producer ? 1 : 0];
    if (owner && owner != task)
      return declaration->emitOpError("needs one task at each end, got \"")
             << owner.getName() << "\" and \"" << task.getName() << "\" at one [channel_c1]";
    owner = task;
  }
  return success();
}

LogicalResult StreamOp::verify() { return verifyEnds(*this); }

LogicalResult BufferOp::verify() { return verifyEnds(*this); }

LogicalResult PortOp::verify() {
  VectorType token = getType().getTokenType();
  if (token.getRank() != 1 || token.getElementType() != getMemory().getType().getElementType() ||
      !getMemory().getType().getLayout().isIdentity())
    return emitOpError("needs row-major memory and a one-dimensional token of its elements, got ")
           << token << " [port_c1]";
  if (llvm::any_of((*this)->getUsers(), llvm::IsaPred<ReadRequestOp, ReadResponseOp>) &&
      llvm::any_of((*this)->getUsers(), llvm::IsaPred<WriteRequestOp, WriteResponseOp>))
    return emitOpError("needs to be either read or written [port_c1]");
  return verifyEnds(*this);
}

} // namespace lockstep::dataflow
