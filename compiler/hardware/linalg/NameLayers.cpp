#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_NAMELAYERS
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

struct NameLayers : impl::NameLayersBase<NameLayers> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (isa<linalg::LinalgOp, linalg::PackOp, linalg::UnPackOp>(op) &&
          !isa<linalg::GenericOp>(op) && !op->getLoc()->findInstanceOf<NameLoc>())
        op->setLoc(NameLoc::get(StringAttr::get(&getContext(), op->getName().stripDialect()),
                                op->getLoc()));
    });
  }
};

} // namespace
} // namespace lockstep::hardware
