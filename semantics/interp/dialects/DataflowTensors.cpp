// The dataflow dialect's ops on whole tensors.
#include "semantics/interp/dialects/Kernel.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::interp {

void slideRows(Frame &f, View to, View from, int64_t dimension, int64_t step) {
  from.offset += step * from.strides[dimension];
  to.sizes[dimension] = from.sizes[dimension] -= step;
  if (!f.machine.failed() && to.sizes[dimension] > 0)
    copyView(f, to, from);
}

static void decodeInstance(Decoder &d, TensorInstanceOp op) { decodeEmpty(d, op, {}); }

static void decodeSlide(Decoder &d, TensorSlideOp op) {
  decodeEmpty(d, op, {});
  d.emit([result = d.reg(op), source = d.reg(op.getSource()),
          dimension = int64_t(op.getDimension()), step = int64_t(op.getStep())](Frame &f) {
    slideRows(f, f.view(result), f.view(source), dimension, step);
  });
}

static void decodeChunk(Decoder &d, TensorChunkOp op) {
  for (Value part : op.getParts())
    decodeEmpty(d, part, {});
  d.emit([parts = d.regs(op.getParts()), source = d.reg(op.getSource()),
          dimension = op.getDimension()](Frame &f) {
    View rest = f.view(source);
    for (Reg part : parts) {
      rest.sizes = f.view(part).sizes;
      copyView(f, f.view(part), rest);
      rest.offset += rest.sizes[dimension] * rest.strides[dimension];
    }
  });
}

void addDataflowTensorOps(OpTable &table) {
  table.addAll(decodeInstance, decodeSlide, decodeChunk);
}

} // namespace lockstep::interp
