#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_ENSUREITENSORSINGLEUSE
#include "compiler/hardware/TensorPasses.h.inc"

static void fork(Value itensor) {
  if (!isa<ITensorType>(itensor.getType()) || !itensor.hasNUsesOrMore(2) ||
      itensor.getDefiningOp<ITensorEmptyOp>())
    return;
  // The list of uses starts with the newest.
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(itensor.getUses()));
  OpBuilder builder(itensor.getContext());
  builder.setInsertionPointAfterValue(itensor);
  auto op = ITensorForkOp::create(builder, itensor.getLoc(),
                                  SmallVector<Type>(uses.size(), itensor.getType()), itensor);
  for (auto [use, copy] : llvm::zip(llvm::reverse(uses), op.getCopies()))
    use->set(copy);
}

namespace {

struct EnsureITensorSingleUse : impl::EnsureITensorSingleUseBase<EnsureITensorSingleUse> {
  using EnsureITensorSingleUseBase::EnsureITensorSingleUseBase;

  void runOnOperation() override {
    getOperation().walk([](KernelOp kernel) {
      SmallVector<Value> values(kernel.getBody()->getArguments());
      for (Operation &op : *kernel.getBody())
        llvm::append_range(values, op.getResults());
      llvm::for_each(values, fork);
    });
  }
};

} // namespace
} // namespace lockstep::hardware
