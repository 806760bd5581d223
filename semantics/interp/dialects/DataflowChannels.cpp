// Streams, ping-pong buffers and ports.
#include "semantics/interp/dialects/Kernel.h"
#include "semantics/ir/dataflow/Ports.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::interp {

static constexpr const char *notHeld = "is in a buffer of which the task holds no half";

static void declare(Decoder &d, Operation *op, StringRef name, int64_t depth) {
  if (!d.kernel)
    return d.unsupported("it is outside a kernel");
  Queue &queue = *(d.kernel->queues[op->getResult(0)] = std::make_unique<Queue>());
  queue.description = (op->getName().stripDialect() + " '" + name + "'").str();
  queue.depth = depth;
  queue.op = op;
  queue.mayDeepen = isa<StreamOp>(op);
  d.emit([&queue](Frame &f) {
    queue.used = queue.ready = queue.head = 0;
    queue.views.clear();
    queue.lastBlock = View();
    queue.ring = f.machine.allocate(0, 0);
  });
}

static void push(Machine &machine, Queue &queue, Lanes token, int64_t bytes) {
  int64_t size = queue.ring->size();
  if (queue.used * bytes == size) {
    BufferRef larger = machine.allocate(2 * size + bytes, 0);
    if (machine.failed())
      return;
    larger->write(0, queue.ring->lanes() + queue.head, size - queue.head);
    larger->write(size - queue.head, queue.ring->lanes(), queue.head);
    queue.ring = larger;
    queue.head = 0;
  }
  queue.ring->write((queue.head + queue.used * bytes) % queue.ring->size(), token, bytes);
}

/// Emits an op that does nothing if its guard is false, and otherwise waits until it can `act`.
template <typename Op, typename Act>
static void emitChannelOp(Decoder &d, Op op, Value channel, bool needsRoom, const Act &act) {
  while (auto cast = channel.getDefiningOp<StreamCastOp>())
    channel = cast.getSource();
  Queue *declared = d.kernel ? d.kernel->queueOf(channel) : nullptr;
  if (!declared)
    return d.unsupported("its channel is not declared in the kernel's body");
  (needsRoom ? declared->writer : declared->reader) = d.kernel->taskCount;
  Label *skip = d.label();
  Label *end = d.label();
  if (op.getGuard())
    d.emitJumpIf(skip, [guard = d.reg(op.getGuard())](Frame &f) { return !f.condition(guard); });
  d.emitControl([&scheduler = d.kernel->scheduler, &queue = *declared, needsRoom,
                 act](Frame &f, Instruction &self) -> Instruction * {
    constexpr bool waits = !std::is_same_v<Op, BufferReleaseOp>;
    if (waits && !(needsRoom ? scheduler.hasRoom(queue) : scheduler.hasToken(queue))) {
      f.waitingAt = &self;
      return nullptr;
    }
    scheduler.noteProgress();
    act(f, queue);
    return self.next;
  });
  if (!op.getGuard() || op->getNumResults() == 0)
    return d.place(skip);
  d.emitJump(end);
  d.place(skip);
  Value result = op->getResult(0);
  if (d.reg(result).isView)
    decodeEmpty(d, result, {});
  else
    d.emit([to = d.reg(result), mark = d.mark()](Frame &f) { f.setUndefined(to, mark); });
  d.place(end);
}

template <typename Op>
static void decodePop(Decoder &d, Op op) {
  Reg token = op->getNumResults() ? d.reg(op->getResult(0)) : Reg();
  emitChannelOp(d, op, op->getOperand(0), false, [token](Frame &f, Queue &queue) {
    --queue.used;
    --queue.ready;
    if (token.isView) {
      f.view(token) = std::move(queue.views.front());
      queue.views.pop_front();
    } else if (token.bytes &&
               f.machine.checkAccess(queue.ring.get(), queue.head, token.bytes, false)) {
      f.set(token, queue.ring->lanes() + queue.head);
      queue.head = (queue.head + token.bytes) % queue.ring->size();
    }
  });
}

static void decodeStream(Decoder &d, StreamOp op) {
  declare(d, op, op.getName(), op.getStream().getType().getDepth());
}

static void decodeStreamWrite(Decoder &d, StreamWriteOp op) {
  emitChannelOp(d, op, op.getStream(), true,
                [token = d.reg(op.getToken())](Frame &f, Queue &queue) {
                  if (token.isView)
                    queue.views.push_back(f.view(token));
                  else
                    push(f.machine, queue, f.lanes(token), token.bytes);
                  queue.ready = ++queue.used;
                });
}

// Ports. Memory is accessed at the request.

static void decodePort(Decoder &d, PortOp op) {
  declare(d, op, op.getName(), int64_t(op.getOutstanding()));
}

/// The offset counts the tiles that cut the memory, in row-major order.
template <typename Op>
static void decodeTileRequest(Decoder &d, Op op, PortOp port, ArrayRef<int64_t> tile) {
  constexpr bool writes = std::is_same_v<Op, WriteRequestOp>;
  ArrayRef<int64_t> shape = port.getMemory().getType().getShape();
  StridedWalk tiles;
  StridedWalk rows;
  for (auto [size, extent, stride] : llvm::zip(tile, shape, computeStrides(shape))) {
    tiles.addInnerLoop(extent / size, size * stride);
    rows.addInnerLoop(size, stride);
  }
  if (!rows.loops.empty() && rows.loops.back().stride == 1)
    rows.loops.pop_back();
  emitChannelOp(d, op, op.getPort(), true,
                [memory = d.reg(port.getMemory()), offset = d.reg(op.getOffset()),
                 token = writes ? d.reg(op->getOperand(0)) : Reg(), corners = tiles.positions(),
                 starts = rows.positions(),
                 bytes = bytesOf(op.getPort().getType().getTokenType())](Frame &f, Queue &queue) {
                  const View &view = f.view(memory);
                  int64_t number = f.integer(offset);
                  int64_t rowBytes = bytes / std::ssize(starts);
                  BufferRef gathered = f.machine.allocate(writes ? 0 : bytes, 0);
                  if (f.machine.failed() ||
                      !f.machine.checkRange(number, 1, 1, std::ssize(corners), 0))
                    return;
                  int64_t done = 0;
                  for (int64_t start : starts) {
                    int64_t at = view.firstByte() + (corners[number] + start) * view.elementBytes;
                    if (!f.machine.checkAccess(view.buffer.get(), at, rowBytes, writes))
                      return;
                    if (writes)
                      view.buffer->write(at, f.lanes(token) + done, rowBytes);
                    else
                      gathered->write(done, view.buffer->lanes() + at, rowBytes);
                    done += rowBytes;
                  }
                  if (!writes)
                    push(f.machine, queue, gathered->lanes(), bytes);
                  queue.ready = ++queue.used;
                });
}

template <typename Op>
static void decodeRequest(Decoder &d, Op op) {
  constexpr bool writes = std::is_same_v<Op, WriteRequestOp>;
  Queue *declared = d.kernel ? d.kernel->queueOf(op.getPort()) : nullptr;
  auto port = declared ? dyn_cast<PortOp>(declared->op) : nullptr;
  if (!port || !port.getMemory().getType().getLayout().isIdentity())
    return d.unsupported("its port must be declared in the kernel, on row-major memory");
  if (PortTraits traits = PortTraits::of(port); traits.kind == PortKind::OnChip)
    return decodeTileRequest(d, op, port, traits.tile);
  emitChannelOp(d, op, op.getPort(), true,
                [memory = d.reg(port.getMemory()), offset = d.reg(op.getOffset()),
                 token = writes ? d.reg(op->getOperand(0)) : Reg(),
                 bytes = bytesOf(op.getPort().getType().getTokenType())](Frame &f, Queue &queue) {
                  const View &view = f.view(memory);
                  int64_t first = f.integer(offset);
                  int64_t at = view.firstByte() + first * view.elementBytes;
                  if (!f.machine.checkRange(first, bytes / view.elementBytes, 1,
                                            elementCount(view.sizes), 0) ||
                      !f.machine.checkAccess(view.buffer.get(), at, bytes, writes))
                    return;
                  if (writes)
                    view.buffer->write(at, f.lanes(token), bytes);
                  else
                    push(f.machine, queue, view.buffer->lanes() + at, bytes);
                  queue.ready = ++queue.used;
                });
}

// Buffers. A half's contents are swapped into the task's own view while it holds that half.

static void emitUnheldView(Decoder &d, Value buffer) {
  d.emit([to = d.reg(buffer), type = cast<MemRefType>(buffer.getType())](Frame &f) {
    f.view(to) = allocateMemRef(f.machine, type, type.getShape(), 0);
    f.view(to).buffer->release(notHeld);
  });
}

void emitBufferView(Decoder &d, Value buffer) {
  d.bind(buffer, d.scratch(buffer.getType()));
  emitUnheldView(d, buffer);
}

void emitBufferViews(Decoder &d, TaskOp task) {
  for (Value channel : d.kernel->queues.keys()) {
    if (!channel.getDefiningOp<BufferOp>() ||
        llvm::none_of(channel.getUsers(), [&](Operation *user) { return task->isAncestor(user); }))
      continue;
    emitBufferView(d, channel);
  }
}

static void decodeBuffer(Decoder &d, BufferOp op) {
  declare(d, op, op.getName(), op.getSingle() ? 1 : 2);
  emitUnheldView(d, op);
}

static void decodeAcquire(Decoder &d, BufferAcquireOp op) {
  bool writes = op.getSide() == Side::Write;
  emitChannelOp(d, op, op.getBuffer(), writes,
                [writes, own = d.reg(op.getBuffer()), type = op.getBuffer().getType(),
                 mark = d.mark()](Frame &f, Queue &queue) {
                  Buffer &held = *f.view(own).buffer;
                  bool isHeld = !held.whyReleased;
                  auto slide = cast<BufferOp>(queue.op).getSlide();
                  if (isHeld && !(writes && slide))
                    return f.machine.fail(ProblemKind::Undefined,
                                          "the task already holds a half of " + queue.description);
                  if (writes) {
                    View fresh = allocateMemRef(f.machine, type, type.getShape(), mark);
                    if (const View &last = isHeld ? f.view(own) : queue.lastBlock;
                        slide && last.buffer)
                      slideRows(f, fresh, last, (*slide)[0], (*slide)[1]);
                    held.swapContents(*fresh.buffer);
                    // A half that is acquired again must not count against its own writer.
                    queue.used += slide ? 0 : 1;
                    return;
                  }
                  held.swapContents(*queue.views.front().buffer);
                  queue.views.pop_front();
                  --queue.ready;
                });
}

static void decodeRelease(Decoder &d, BufferReleaseOp op) {
  bool writes = op.getSide() == Side::Write;
  emitChannelOp(d, op, op.getBuffer(), writes,
                [writes, own = d.reg(op.getBuffer())](Frame &f, Queue &queue) {
                  Buffer &held = *f.view(own).buffer;
                  if (held.whyReleased)
                    return f.machine.fail(ProblemKind::Undefined,
                                          "the task holds no half of " + queue.description);
                  if (writes) {
                    if (cast<BufferOp>(queue.op).getSlide()) {
                      queue.lastBlock = f.copyOf(f.view(own));
                      ++queue.used;
                    }
                    queue.views.push_back(f.machine.allocate({0}, 1, 0));
                    held.swapContents(*queue.views.back().buffer);
                    ++queue.ready;
                  } else {
                    --queue.used;
                  }
                  held.release(notHeld);
                });
}

void addChannelOps(OpTable &table) {
  table.addAll(decodeStream, decodeStreamWrite, decodePop<StreamReadOp>, decodePort,
               decodeRequest<ReadRequestOp>, decodeRequest<WriteRequestOp>,
               decodePop<ReadResponseOp>, decodePop<WriteResponseOp>, decodeBuffer, decodeAcquire,
               decodeRelease);
}

} // namespace lockstep::interp
