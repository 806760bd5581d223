#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_STRIPANNOTATIONS
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

struct StripAnnotations : impl::StripAnnotationsBase<StripAnnotations> {
  using Base::Base;

  void runOnOperation() override {
    if (annotationName.empty()) {
      emitError(getOperation().getLoc(), "this pass needs the option 'annotation-name'");
      return signalPassFailure();
    }
    auto name = StringAttr::get(&getContext(), annotationName);
    getOperation().walk([&](Operation *op) {
      op->removeDiscardableAttr(name);
      auto function = dyn_cast<FunctionOpInterface>(op);
      if (!function)
        return;
      for (unsigned argument : llvm::seq(function.getNumArguments()))
        function.removeArgAttr(argument, name);
      for (unsigned result : llvm::seq(function.getNumResults()))
        function.removeResultAttr(result, name);
    });
  }
};

} // namespace
} // namespace lockstep::hardware
