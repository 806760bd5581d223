#include "compiler/cuda/host/Buffers.h"

using namespace mlir;

namespace lockstep::cuda {

std::optional<HostBuffer> HostBuffer::of(Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type || !type.hasStaticShape() || !type.getLayout().isIdentity() || type.getMemorySpace() ||
      !isa<func::FuncOp>(memref.getParentBlock()->getParentOp()))
    return std::nullopt;
  Operation *op = memref.getDefiningOp();
  if (!op || isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(op))
    return HostBuffer{memref, 0, memref};
  auto view = dyn_cast<memref::ViewOp>(op);
  std::optional<int64_t> shift = view ? getConstantIntValue(view.getByteShift()) : 0;
  if (!shift ||
      (!view && (op->getNumOperands() > 1 || !isa<memref::ReinterpretCastOp, memref::ExpandShapeOp,
                                                  memref::CollapseShapeOp, memref::CastOp>(op))))
    return std::nullopt;
  std::optional<HostBuffer> buffer = of(op->getOperand(0));
  if (buffer && view) {
    buffer->offset += *shift;
    buffer->shaped = buffer->shaped == buffer->root ? memref : buffer->shaped;
  }
  return buffer;
}

} // namespace lockstep::cuda
