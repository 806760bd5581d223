#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_FUSEKERNELS
#include "compiler/hardware/TensorPasses.h.inc"

/// FIFOs, and the rounding of memories to whole blocks, need the rest.
static constexpr int64_t usablePercent = 70;

/// Whether the op needs, in memory, a tensor that the group makes.
static bool waitsFor(Operation *op, ArrayRef<KernelOp> group) {
  return findOp(op, [&](Operation *user) {
           return llvm::any_of(user->getOperands(), [&](Value operand) {
             return isa<RankedTensorType>(operand.getType()) &&
                    llvm::is_contained(group, View::of(operand).source.getDefiningOp<KernelOp>());
           });
         }) != nullptr;
}

/// Greedily and in program order: a kernel joins the newest group if it fits, or starts the next.
static LogicalResult fuse(func::FuncOp function, MemoryLimits memory, int64_t limit) {
  if (function.isExternal())
    return success();
  if (!holds<KernelOp>(function) || !function.getFunctionBody().hasOneBlock())
    return function.emitOpError(
        "needs kernels, in one block; run 'streamtensor-convert-tensor-to-kernel' first");
  memory.largestBufferBits = std::min(memory.largestBufferBits, limit / 2);
  SmallVector<KernelOp> group;
  int64_t bits = 0;
  auto close = [&] {
    fuseKernels(group, memory);
    group.clear();
    bits = 0;
  };
  auto ops =
      llvm::filter_to_vector(llvm::make_pointer_range(function.getOps()), std::not_fn(isView));
  for (Operation *op : ops) {
    auto kernel = dyn_cast<KernelOp>(op);
    if (!kernel || !isFusable(kernel)) {
      if (!group.empty() && waitsFor(op, group))
        close();
      continue;
    }
    if (bits + bitsToJoin(kernel, group, memory) > limit)
      close();
    bits += bitsToJoin(kernel, group, memory);
    group.push_back(kernel);
  }
  close();
  return success();
}

namespace {

struct FuseKernels : impl::FuseKernelsBase<FuseKernels> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    if (failed(chosen))
      return signalPassFailure();
    int64_t limit = memoryKib < 0 ? chosen->onChipBits() / 100 * usablePercent
                                  : std::min<int64_t>(memoryKib, INT32_MAX) * 1024 * 8;
    if (failed(forEach<func::FuncOp>(getOperation(), [&](func::FuncOp function) {
          return fuse(function, MemoryLimits::of(*chosen, function), limit);
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
