// The bufferization dialect. Crossing between a tensor and a memref takes a copy.
#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

using namespace mlir;
using namespace mlir::bufferization;

namespace lockstep::interp {

static void decodeCopy(Decoder &d, Operation *op) {
  auto toBuffer = dyn_cast<ToBufferOp>(op);
  d.emit([result = d.reg(op->getResult(0)), from = d.reg(op->getOperand(0)),
          memref = dyn_cast<MemRefType>(op->getResult(0).getType()), isClone = isa<CloneOp>(op),
          isReadOnly = toBuffer && toBuffer.getReadOnly()](Frame &f) {
    const View &source = f.view(from);
    View &copy = f.view(result) = memref ? allocateMemRef(f.machine, memref, source.sizes, 0)
                                         : f.machine.allocate(source.sizes, source.elementBytes, 0);
    copyView(f, copy, source);
    copy.buffer->isFreeable = isClone;
    copy.buffer->isConstant = isReadOnly;
  });
}

static void decodeAllocTensor(Decoder &d, AllocTensorOp op) {
  if (op.getCopy())
    return d.emitMove(d.reg(op), d.reg(op.getCopy()));
  decodeEmpty(d, op, op.getDynamicSizes());
}

static void decodeMaterialize(Decoder &d, MaterializeInDestinationOp op) {
  if (op->getNumResults())
    return d.emitMoves(d.reg(op->getResult(0)), d.source(op.getSourceMutable()));
  d.emit([from = d.reg(op.getSource()), to = d.reg(op.getDest())](Frame &f) {
    copyView(f, f.view(to), f.view(from));
  });
}

static void decodeDealloc(Decoder &d, DeallocOp op) {
  d.emit([memrefs = d.regs(op.getMemrefs()), conditions = d.regs(op.getConditions()),
          retained = d.regs(op.getRetained()), owned = d.regs(op.getResults())](Frame &f) {
    llvm::SmallSetVector<Buffer *, 4> doomed;
    for (auto [memref, condition] : llvm::zip(memrefs, conditions))
      if (f.condition(condition))
        doomed.insert(f.view(memref).buffer.get());
    for (auto [memref, result] : llvm::zip(retained, owned))
      f.setInteger(result, doomed.contains(f.view(memref).buffer.get()));
    for (Reg memref : retained)
      doomed.remove(f.view(memref).buffer.get());
    for (Buffer *buffer : doomed)
      f.machine.free(*buffer);
  });
}

void addBufferizationOps(OpTable &table) {
  for (StringRef name : {"to_buffer", "to_tensor", "clone"})
    table.add(("bufferization." + name).str(), decodeCopy);
  table.add("bufferization.dealloc_tensor", decodeNothing);
  table.addAll(decodeAllocTensor, decodeMaterialize, decodeDealloc);
}

} // namespace lockstep::interp
