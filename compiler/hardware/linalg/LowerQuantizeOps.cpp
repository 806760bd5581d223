#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_LOWERQUANTIZEOPS
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

struct LowerQuantizeOps : impl::LowerQuantizeOpsBase<LowerQuantizeOps> {
  using Base::Base;

  void runOnOperation() override {
    OpPassManager passes = parsePipeline("lockstep-lower-quant");
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
