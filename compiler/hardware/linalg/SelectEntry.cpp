#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/Signature.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_SELECTENTRY
#include "compiler/hardware/Passes.h.inc"

namespace {

struct SelectEntry : impl::SelectEntryBase<SelectEntry> {
  using SelectEntryBase::SelectEntryBase;

  void runOnOperation() override {
    auto chosen = findEntry(getOperation(), entry);
    if (!chosen) {
      emitError(getOperation().getLoc()) << takeProblem(chosen.takeError()).message;
      return signalPassFailure();
    }
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.setVisibility(function == *chosen ? SymbolTable::Visibility::Public
                                                 : SymbolTable::Visibility::Private);
    getOperation().walk([&](linalg::LinalgOp op) {
      if (!isa<linalg::GenericOp>(op) && !op->getLoc()->findInstanceOf<NameLoc>())
        op->setLoc(NameLoc::get(StringAttr::get(&getContext(), op->getName().stripDialect()),
                                op->getLoc()));
    });
  }
};

} // namespace
} // namespace lockstep::hardware
