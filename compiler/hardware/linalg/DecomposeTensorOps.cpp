#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Generics.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_DECOMPOSETENSOROPS
#include "compiler/hardware/TensorPasses.h.inc"

static void decompose(TensorChunkOp chunk) {
  OpBuilder builder(chunk);
  SmallVector<int64_t> offsets(chunk.getSource().getType().getRank(), 0);
  for (Value part : chunk.getParts()) {
    ArrayRef<int64_t> sizes = cast<ShapedType>(part.getType()).getShape();
    part.replaceAllUsesWith(buildSlice(builder, chunk.getLoc(), chunk.getSource(), offsets, sizes));
    offsets[chunk.getDimension()] += sizes[chunk.getDimension()];
  }
  chunk.erase();
}

namespace {

struct DecomposeTensorOps : impl::DecomposeTensorOpsBase<DecomposeTensorOps> {
  using Base::Base;

  void runOnOperation() override {
    llvm::for_each(collect<TensorChunkOp>(getOperation()), decompose);
    if (onlyChunks)
      return;
    RewritePatternSet patterns(&getContext());
    tensor::populateDecomposeTensorConcatPatterns(patterns);
    linalg::populateDecomposePadPatterns(patterns);
    if (holds<tensor::ConcatOp, tensor::PadOp>(getOperation()))
      applyWithoutFolding(getOperation(), std::move(patterns));
  }
};

} // namespace
} // namespace lockstep::hardware
