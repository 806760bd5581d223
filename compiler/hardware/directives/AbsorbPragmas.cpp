#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "semantics/ir/dataflow/Directives.h"
#include "semantics/ir/dataflow/Functions.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_ABSORBPRAGMAS
#include "compiler/hardware/StreamPasses.h.inc"

namespace {

struct AbsorbPragmas : impl::AbsorbPragmasBase<AbsorbPragmas> {
  void runOnOperation() override {
    SmallVector<std::tuple<Operation *, StringRef, Attribute>> directives;
    for (PragmaOp pragma : collect<PragmaOp>(getOperation())) {
      directives.emplace_back(
          pragma.getSubject() ? pragma.getSubject().getDefiningOp() : pragma->getParentOp(),
          pragma.getName(), pragma.getValue().value_or(UnitAttr::get(&getContext())));
      pragma.erase();
    }
    for (auto [op, name, value] : directives)
      setDirective(op, name, value);
  }
};

} // namespace
} // namespace lockstep::hardware
