#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "semantics/ir/Signature.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_MOVEBF16ASBITS
#include "compiler/cpu/Passes.h.inc"

/// Whether the op needs to know that its values are floats.
static bool interpretsBf16(Operation *op) {
  auto isBf16 = [](Type type) { return getElementTypeOrSelf(type).isBF16(); };
  return (llvm::any_of(op->getOperandTypes(), isBf16) ||
          llvm::any_of(op->getResultTypes(), isBf16)) &&
         !op->hasTrait<OpTrait::IsTerminator>() &&
         !isa<LLVM::BitcastOp, LLVM::CallOp, LLVM::ConstantOp, LLVM::ExtractElementOp,
              LLVM::ExtractValueOp, LLVM::FreezeOp, LLVM::InsertElementOp, LLVM::InsertValueOp,
              LLVM::LoadOp, LLVM::MaskedLoadOp, LLVM::MaskedStoreOp, LLVM::PoisonOp, LLVM::SelectOp,
              LLVM::ShuffleVectorOp, LLVM::StoreOp, LLVM::UndefOp, LLVM::ZeroOp,
              LLVM::masked_gather, LLVM::masked_scatter>(op);
}

static std::optional<Attribute> asBits(Attribute attribute) {
  auto typed = dyn_cast<TypedAttr>(attribute);
  if (!typed || !getElementTypeOrSelf(typed.getType()).isBF16())
    return std::nullopt;
  Type bits = IntegerType::get(attribute.getContext(), 16);
  if (auto scalar = dyn_cast<FloatAttr>(attribute))
    return IntegerAttr::get(bits, scalar.getValue().bitcastToAPInt());
  if (auto dense = dyn_cast<DenseElementsAttr>(attribute))
    return dense.bitcast(bits);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute))
    return DenseResourceElementsAttr::get(resource.getType().clone(bits), resource.getRawHandle());
  return std::nullopt;
}

namespace {

struct MoveBf16AsBits : impl::MoveBf16AsBitsBase<MoveBf16AsBits> {
  void runOnOperation() override {
    if (findOp(getOperation(), interpretsBf16))
      return;
    AttrTypeReplacer replacer;
    replacer.addReplacement(
        [](BFloat16Type type) { return IntegerType::get(type.getContext(), 16); });
    replacer.addReplacement(asBits);
    getOperation().walk([&](Operation *op) {
      Attribute signature = op->removeAttr(signatureAttribute);
      replacer.replaceElementsIn(op, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                 /*replaceTypes=*/true);
      if (signature)
        op->setAttr(signatureAttribute, signature);
    });
  }
};

} // namespace

} // namespace lockstep::cpu
