#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CONVERTTENSOREMPTYTOINSTANCE
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

struct ConvertTensorEmptyToInstance
    : impl::ConvertTensorEmptyToInstanceBase<ConvertTensorEmptyToInstance> {
  using Base::Base;

  void runOnOperation() override {
    for (tensor::EmptyOp empty : collect<tensor::EmptyOp>(getOperation())) {
      if (!empty.getType().hasStaticShape())
        continue;
      for (OpOperand &use : llvm::make_early_inc_range(empty->getUses())) {
        OpBuilder builder(use.getOwner());
        use.set(TensorInstanceOp::create(builder, empty.getLoc(), empty.getType()));
      }
      empty.erase();
    }
  }
};

} // namespace
} // namespace lockstep::hardware
