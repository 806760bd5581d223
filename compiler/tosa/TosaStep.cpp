#include "compiler/tosa/TosaStep.h"

#include "compiler/Rewriting.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep {

bool isTosa(Operation *op) { return op->getName().getDialectNamespace() == "tosa"; }

bool isTosaOnFloats(Operation *op) {
  return isTosa(op) &&
         llvm::any_of(llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()),
                      [](Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); });
}

std::optional<Step> tosaStep(Operation *root, StringRef phase) {
  if (!findOp(root, isTosa))
    return std::nullopt;
  // Sums start from their bias, where the specification adds it last.
  return Step::of(phase, "lockstep-lower-tosa",
                  findOp(root, isTosaOnFloats) ? PassKind::Reorders : PassKind::Exact);
}

} // namespace lockstep
