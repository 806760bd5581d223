#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "semantics/ir/dataflow/Directives.h"
#include "semantics/ir/dataflow/Functions.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_MATERIALIZEDIRECTIVE
#include "compiler/hardware/StreamPasses.h.inc"

static void unrollInnerLoops(Operation *pipelined) {
  for (Operation *op : collect<Operation *>(pipelined))
    if (op != pipelined && isa<scf::ForOp, affine::AffineForOp>(op))
      setDirective(op, unrollDirective, UnitAttr::get(op->getContext()));
}

static void materialize(Operation *op) {
  auto directives = op->getAttrOfType<DictionaryAttr>(directivesAttribute);
  bool isForRegion = op->getNumRegions() != 0 && !op->getRegion(0).empty();
  if (!directives || (!isForRegion && op->getNumResults() != 1))
    return;
  op->removeAttr(directivesAttribute);
  ImplicitLocOpBuilder builder(op->getLoc(), op->getContext());
  if (isForRegion)
    builder.setInsertionPointToStart(&op->getRegion(0).front());
  else
    builder.setInsertionPointAfter(op);
  for (NamedAttribute directive : directives)
    PragmaOp::create(builder, directive.getName(),
                     isa<UnitAttr>(directive.getValue()) ? Attribute() : directive.getValue(),
                     isForRegion ? Value() : op->getResult(0));
}

namespace {

struct MaterializeDirective : impl::MaterializeDirectiveBase<MaterializeDirective> {
  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation()))
      if (isa<scf::ForOp, affine::AffineForOp>(op) && directiveOf(op, pipelineDirective))
        unrollInnerLoops(op);
    llvm::for_each(collect<Operation *>(getOperation()), materialize);
  }
};

} // namespace
} // namespace lockstep::hardware
