#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_TRANSFORMINTERPRETER
#include "compiler/hardware/TensorPasses.h.inc"

static void deleteUnlessUsed(transform::NamedSequenceOp sequence, ModuleOp root) {
  Operation *holder = sequence->getParentOp();
  if (!SymbolTable::symbolKnownUseEmpty(sequence, holder))
    return;
  sequence.erase();
  if (holds<transform::NamedSequenceOp>(holder))
    return;
  if (holder != root && holder->getRegion(0).front().empty())
    holder->erase();
  else
    holder->removeAttr(transform::TransformDialect::kWithNamedSequenceAttrName);
}

namespace {

struct TransformInterpreter : impl::TransformInterpreterBase<TransformInterpreter> {
  using Base::Base;

  void runOnOperation() override {
    auto named =
        cast_if_present<transform::NamedSequenceOp>(findOp(getOperation(), [&](Operation *op) {
          return isa<transform::NamedSequenceOp>(op) &&
                 SymbolTable::getSymbolName(op) == sequence.getValue();
        }));
    if (!named || named.isExternal() || named.getNumArguments() != 1) {
      emitError(getOperation().getLoc()) << "the module needs a 'transform.named_sequence @"
                                         << sequence.getValue() << "' with a body and one argument";
      return signalPassFailure();
    }
    if (failed(transform::applyTransformNamedSequence(getOperation(), named, ModuleOp(),
                                                      transform::TransformOptions())))
      return signalPassFailure();
    if (deleteSequence)
      deleteUnlessUsed(named, getOperation());
  }
};

} // namespace
} // namespace lockstep::hardware
