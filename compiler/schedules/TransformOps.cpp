#include "compiler/intrinsics/Records.h"
#include "compiler/schedules/Passes.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#define GET_OP_CLASSES
#include "compiler/schedules/TransformOps.h.inc"

#define GET_OP_CLASSES
#include "compiler/schedules/TransformOps.cpp.inc"

using namespace mlir;
using namespace mlir::transform;

namespace lockstep::schedules {

namespace {

struct Extension : TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)

  Extension() { registerTransformOps<ScheduleOp>(); }
};

} // namespace

void registerTransformOps(DialectRegistry &registry) { registry.addExtensions<Extension>(); }

void ScheduleOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  onlyReadsHandle(getProgramMutable(), effects);
  modifiesPayload(effects);
}

DiagnosedSilenceableFailure ScheduleOp::apply(TransformRewriter & /*rewriter*/,
                                              TransformResults & /*results*/,
                                              TransformState &state) {
  auto roots = llvm::to_vector(state.getPayloadOps(getProgram()));
  auto module = roots.size() == 1 ? dyn_cast<ModuleOp>(roots.front()) : nullptr;
  if (!module)
    return emitDefiniteFailure("this takes the whole program: give it the sequence's argument");
  NamedAttrList record((*this)->getAttrDictionary());
  record.set("place", StringAttr::get(getContext(), describeLocation(getLoc())));
  intrinsics::addRecord(module, choicesAttribute, record.getDictionary(getContext()));
  return DiagnosedSilenceableFailure::success();
}

} // namespace lockstep::schedules
