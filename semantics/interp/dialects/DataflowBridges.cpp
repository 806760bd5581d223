// The bridges between itensors, which exist whole, and streams, which pass a token at a time.
#include "semantics/interp/dialects/Kernel.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::interp {

static int64_t tokenBytesOf(ITensorType type) {
  return elementCount(type.getTileShape()) * bytesOf(type.getScalarType());
}

static void decodeToStream(Decoder &d, ITensorToStreamOp op) {
  Queue &queue = *(d.kernel->queues[op] = std::make_unique<Queue>());
  queue.description = "the stream of an itensor";
  queue.op = op;
  ITensorType type = op.getSource().getType();
  d.emit([&queue, source = d.reg(op.getSource()), tile = type.getTileShape(),
          bytes = tokenBytesOf(type), element = bytesOf(type.getScalarType()),
          hasViews = isa<TensorType>(type.getTokenType())](Frame &f) {
    const View &tokens = f.view(source);
    queue.used = queue.ready = tokens.sizes[0];
    queue.head = 0;
    queue.ring = tokens.buffer;
    queue.views.clear();
    for (int64_t number = 0; hasViews && number < queue.ready; ++number) {
      View &token = queue.views.emplace_back(f.machine.allocate(tile, element, 0));
      if (f.machine.failed())
        return;
      token.buffer->write(0, tokens.buffer->lanes() + number * bytes, bytes);
    }
  });
}

static void decodeToITensor(Decoder &d, StreamToITensorOp op) {
  Queue &queue = *d.kernel->queues[op.getSource()];
  queue.depth = 0; // Nothing is taken until the writer has ended.
  d.emit([&queue, &scheduler = d.kernel->scheduler, result = d.reg(op),
          count = op.getType().getTokenCount(), bytes = tokenBytesOf(op.getType())](Frame &f) {
    scheduler.finishAll(f);
    int64_t taken = std::min(count, queue.ready);
    View &tokens = f.view(result) = f.machine.allocate({taken}, bytes, 0);
    if (f.machine.failed())
      return;
    for (int64_t number = 0; number < taken; ++number)
      tokens.buffer->write(number * bytes,
                           queue.views.empty() ? queue.ring->lanes() + number * bytes
                                               : queue.views[number].buffer->lanes(),
                           bytes);
    queue.used = queue.ready -= taken;
  });
}

void addBridgeOps(OpTable &table) {
  table.addAll(decodeToStream, decodeToITensor);
  table.add("dataflow.stream_cast", decodeNothing);
}

} // namespace lockstep::interp
