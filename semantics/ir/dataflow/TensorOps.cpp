// Verifiers of the ops on whole tensors, and what a buffer stores.
#include "semantics/ir/dataflow/Channels.h"

using namespace mlir;

namespace lockstep::dataflow {

LogicalResult TensorInstanceOp::verify() {
  if (getResult().hasNUsesOrMore(2))
    return emitOpError("is one buffer, so it needs at most one use [instance_c1]");
  return success();
}

LogicalResult TensorChunkOp::verify() {
  auto whole = cast<RankedTensorType>(getSource().getType());
  uint64_t dimension = getDimension();
  bool fits = dimension < whole.getShape().size() && getNumResults() > 0;
  int64_t total = 0;
  for (Type type : getResultTypes()) {
    auto part = cast<RankedTensorType>(type);
    fits = fits && part.getRank() == whole.getRank() &&
           part.getElementType() == whole.getElementType() &&
           part.getShape().take_front(dimension) == whole.getShape().take_front(dimension) &&
           part.getShape().drop_front(dimension + 1) == whole.getShape().drop_front(dimension + 1);
    total += fits ? part.getDimSize(dimension) : 0;
  }
  if (!fits || total != whole.getDimSize(dimension))
    return emitOpError("needs parts that differ from the source only in dimension ")
           << dimension << ", where they add up to it [parts_c1]";
  return success();
}

LogicalResult TensorSlideOp::verify() {
  ArrayRef<int64_t> shape = getSource().getType().getShape();
  if (getDimension() >= shape.size() || getStep() == 0 ||
      std::cmp_greater(getStep(), shape[getDimension()]))
    return emitOpError("needs a dimension of its tensor, and a positive step within it [slide_c1]");
  return success();
}

int64_t BufferOp::getStoredBits() {
  int64_t half = tokenBits(getType());
  if (std::optional<ArrayRef<int64_t>> slide = getSlide())
    return half / getType().getDimSize((*slide)[0]) * (*slide)[2];
  return getSingle() ? half : 2 * half;
}

} // namespace lockstep::dataflow
