#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CONVERTITENSOREMPTYTOINSTANCE
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

struct ConvertITensorEmptyToInstance
    : impl::ConvertITensorEmptyToInstanceBase<ConvertITensorEmptyToInstance> {
  using ConvertITensorEmptyToInstanceBase::ConvertITensorEmptyToInstanceBase;

  void runOnOperation() override {
    for (ITensorEmptyOp empty : collect<ITensorEmptyOp>(getOperation())) {
      OpBuilder builder(empty);
      for (OpOperand &use : llvm::make_early_inc_range(empty->getUses()))
        use.set(ITensorInstanceOp::create(builder, empty.getLoc(), empty.getType()));
      empty.erase();
    }
  }
};

} // namespace
} // namespace lockstep::hardware
