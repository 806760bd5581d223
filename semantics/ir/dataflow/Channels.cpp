#include "semantics/ir/dataflow/Channels.h"

#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Ports.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lockstep::dataflow {

using Kind = ChannelAccess::Kind;

static bool isBuffer(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return value.getDefiningOp<BufferOp>() != nullptr;
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return function && argument.getOwner()->isEntryBlock() &&
         function.getArgAttr(argument.getArgNumber(), bufferAttribute);
}

static std::optional<ChannelAccess> touchOf(Operation *op, Value operand) {
  if (!isBuffer(operand) || isa<PragmaOp>(op) ||
      (op->getNumRegions() != 0 && !isa<DestinationStyleOpInterface>(op)))
    return std::nullopt;
  return ChannelAccess{Kind::Touch, operand, {}, hasEffect<MemoryEffects::Write>(op, operand)};
}

static std::optional<ChannelAccess> bufferTouch(Operation *op) {
  const auto *buffer =
      llvm::find_if(op->getOpOperands(), [](OpOperand &use) { return isBuffer(use.get()); });
  return buffer == op->getOpOperands().end() ? std::nullopt : touchOf(op, buffer->get());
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

SmallVector<ChannelUse> usesOf(Value channel) {
  SmallVector<ChannelUse> uses;
  auto add = [&](OpOperand &use, Operation *task) {
    std::optional<ChannelAccess> access = ChannelAccess::of(use.getOwner());
    // A copy touches two buffers.
    if (access && access->kind == Kind::Touch)
      access = touchOf(use.getOwner(), use.get());
    uses.push_back({use.getOwner(), task, access});
  };
  for (OpOperand &use : channel.getUses()) {
    Operation *user = use.getOwner();
    std::optional<Process> call = isa<func::CallOp>(user) ? Process::of(user) : std::nullopt;
    if (call)
      for (OpOperand &inner : call->body->getArgument(use.getOperandNumber()).getUses())
        add(inner, user);
    else if (isa<StreamCastOp>(user))
      llvm::append_range(uses, usesOf(user->getResult(0)));
    else if (!isa<StreamToITensorOp>(user))
      add(use, user->getParentOfType<TaskOp>());
  }
  llvm::erase_if(uses, [](const ChannelUse &use) { return isa<PragmaOp>(use.op); });
  return uses;
}

static LogicalResult verifyEnds(Operation *declaration) {
  if (!isKernel(declaration->getParentOp()))
    return declaration->emitOpError("needs to be declared in a kernel's body [channel_c1]");
  std::array<std::optional<Process>, 2> owners;
  for (auto [user, task, access] : usesOf(declaration->getResult(0))) {
    std::optional<Process> process = task ? Process::of(task) : std::nullopt;
    if (!access || !process)
      return user->emitOpError("cannot use a channel; only tasks read and write one [channel_c1]");
    std::optional<Process> &owner = owners[access->producer ? 1 : 0];
    if (owner && owner->op != task)
      return declaration->emitOpError("needs one task at each end, got \"")
             << owner->name << "\" and \"" << process->name << "\" at one [channel_c1]";
    owner = process;
  }
  return success();
}

LogicalResult StreamOp::verify() { return verifyEnds(*this); }

LogicalResult BufferOp::verify() {
  ArrayRef<int64_t> shape = getType().getShape();
  if (std::optional<ArrayRef<int64_t>> slide = getSlide()) {
    ArrayRef<int64_t> given = *slide;
    if (getSingle() || given.size() != 3 || given[0] < 0 || given[0] >= std::ssize(shape) ||
        given[1] < 1 || given[1] > shape[given[0]] || given[2] < shape[given[0]] + given[1])
      return emitOpError("needs to slide along one of its dimensions, by a step within it, in a "
                         "ring that is at least a step longer [buffer_c1]");
  }
  return verifyEnds(*this);
}

LogicalResult PortOp::verify() {
  VectorType token = getType().getTokenType();
  if (token.getRank() != 1 || token.getElementType() != getMemory().getType().getElementType() ||
      !getMemory().getType().getLayout().isIdentity())
    return emitOpError("needs row-major memory and a one-dimensional token of its elements, got ")
           << token << " [port_c1]";
  SmallVector<ChannelUse> uses = usesOf(getPort());
  auto users = llvm::map_range(uses, [](const ChannelUse &use) { return use.op; });
  if (llvm::any_of(users, llvm::IsaPred<ReadRequestOp, ReadResponseOp>) &&
      llvm::any_of(users, llvm::IsaPred<WriteRequestOp, WriteResponseOp>))
    return emitOpError("needs to be either read or written [port_c1]");
  if (failed(PortTraits::verify(*this)))
    return failure();
  return verifyEnds(*this);
}

} // namespace lockstep::dataflow
