#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Generics.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_RAISEEXTRACTSLICETOCHUNK
#include "compiler/hardware/TensorPasses.h.inc"

/// The slices of `tensor` in `block` that follow each other through all of one dimension.
static SmallVector<tensor::ExtractSliceOp> findPartition(Value tensor, Block *block,
                                                         size_t dimension) {
  ArrayRef<int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
  SmallVector<tensor::ExtractSliceOp> parts;
  for (int64_t next = 0; next < shape[dimension]; next += parts.back().getStaticSize(dimension)) {
    auto found = llvm::find_if(tensor.getUsers(), [&](Operation *user) {
      auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
      if (!isStaticBox(slice) || slice->getBlock() != block ||
          slice.getStaticOffset(dimension) != next)
        return false;
      return llvm::all_of(llvm::enumerate(slice.getStaticSizes(), shape), [&](auto entry) {
        auto [position, size, extent] = entry;
        return (position == dimension) == (size != extent);
      });
    });
    if (found == tensor.user_end())
      return {};
    parts.push_back(cast<tensor::ExtractSliceOp>(*found));
  }
  return parts;
}

static void raise(ArrayRef<tensor::ExtractSliceOp> parts, size_t dimension) {
  tensor::ExtractSliceOp first =
      *llvm::min_element(parts, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  OpBuilder builder(first);
  auto types = llvm::map_to_vector(parts, [](tensor::ExtractSliceOp slice) -> Type {
    return slice.getType().clone(slice.getStaticSizes());
  });
  auto chunk = TensorChunkOp::create(builder, first.getLoc(), types, first.getSource(), dimension);
  for (auto [original, part] : llvm::zip(parts, chunk.getParts())) {
    tensor::ExtractSliceOp slice = original;
    slice.replaceAllUsesWith(
        slice.getType() == part.getType()
            ? Value(part)
            : tensor::dropGivenUnitDims(builder, slice.getLoc(), part, slice.getDroppedDims())
                  .getResult());
  }
  for (tensor::ExtractSliceOp slice : parts)
    slice.erase();
}

namespace {

struct RaiseExtractSliceToChunk : impl::RaiseExtractSliceToChunkBase<RaiseExtractSliceToChunk> {
  using Base::Base;

  void runOnOperation() override {
    SetVector<std::pair<Value, Block *>> sources;
    for (auto slice : collect<tensor::ExtractSliceOp>(getOperation()))
      if (isStaticBox(slice) && !slice->getParentOfType<KernelOp>())
        sources.insert({slice.getSource(), slice->getBlock()});
    // From the last, since a source may itself be a slice that is replaced.
    for (auto [tensor, block] : llvm::reverse(sources))
      for (int64_t dimension : llvm::seq(cast<ShapedType>(tensor.getType()).getRank()))
        if (auto parts = findPartition(tensor, block, dimension); !parts.empty())
          raise(parts, dimension);
  }
};

} // namespace
} // namespace lockstep::hardware
