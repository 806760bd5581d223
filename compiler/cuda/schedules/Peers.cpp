#include "compiler/cuda/schedules/Peers.h"

#include "compiler/cuda/kernels/Contraction.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

using namespace mlir;

namespace lockstep::cuda {

Attribute peerOf(const Group &group) {
  linalg::GenericOp op = group.root;
  std::optional<Contraction> contraction = Contraction::of(group);
  if (!contraction || !addsProduct(op))
    return nullptr;
  ArrayRef<int64_t> extents = group.loops.extents;
  SmallVector<int64_t> sizes(contraction->extents.begin(), contraction->extents.end());
  std::optional<Convolution> convolution = Convolution::of(op);
  if (convolution) {
    sizes = {convolution->batch ? extents[*convolution->batch] : 1, extents[convolution->channels],
             extents[convolution->filters]};
    for (const Convolution::Window &window : convolution->windows)
      sizes.append(
          {extents[window.output], extents[window.filter], window.stride, window.dilation});
  }
  Builder builder(op);
  return builder.getDictionaryAttr(
      {builder.getNamedAttr("kind", builder.getStringAttr(convolution ? "convolution" : "matmul")),
       builder.getNamedAttr("type", TypeAttr::get(group.inputs[0].element)),
       builder.getNamedAttr("sizes", builder.getDenseI64ArrayAttr(sizes))});
}

} // namespace lockstep::cuda
