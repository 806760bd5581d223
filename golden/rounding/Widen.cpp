#include "golden/rounding/Widen.h"

#include "compiler/Rewriting.h"
#include "golden/Elements.h"
#include "golden/rounding/Precision.h"
#include "golden/rounding/TosaRounding.h"
#include "semantics/ir/Problem.h"

using namespace mlir;

namespace lockstep {

static bool dependsOnTypes(Operation *op) {
  bool hasWiderFloat = llvm::any_of(op->getResultTypes(), [](Type type) {
    return isFloatLike(type) && getElementTypeOrSelf(type).getIntOrFloatBitWidth() > 64;
  });
  auto function = dyn_cast<FunctionOpInterface>(op);
  bool isLibraryFunction =
      function && function.isExternal() && llvm::any_of(function.getResultTypes(), isFloatLike);
  return hasWiderFloat || isLibraryFunction || !op->isRegistered() ||
         isa<LLVM::LLVMDialect>(op->getDialect()) ||
         isa<memref::ViewOp, UnrealizedConversionCastOp>(op);
}

static bool isConstant(Operation *op) {
  return isa<arith::ConstantOp>(op) || op->getName().getStringRef() == "tosa.const";
}

/// Gives `op` back the types that it had, between conversions from and to f64.
static void restoreTypes(Operation *op, TypeRange operandTypes, Type resultType) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  for (auto [operand, type] : llvm::zip(op->getOpOperands(), operandTypes))
    if (operand.get().getType() != type)
      operand.set(arith::TruncFOp::create(builder, type, operand.get()));
  Value result = op->getResult(0);
  Type wide = result.getType();
  if (wide == resultType)
    return;
  result.setType(resultType);
  builder.setInsertionPointAfter(op);
  // Constants stand at the top, and all of a network's would be held in f64 at once.
  if (isa<TensorType>(wide) && result.hasOneUse() &&
      result.user_begin()->getBlock() == op->getBlock())
    builder.setInsertionPoint(*result.user_begin());
  auto extension = arith::ExtFOp::create(builder, wide, result);
  result.replaceAllUsesExcept(extension, extension);
}

static AttrTypeReplacer wideningReplacer(FloatType f64) {
  auto widened = [](APFloat value) {
    bool losesInformation = false;
    value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &losesInformation);
    return value;
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([=](FloatType) -> std::optional<Type> { return f64; });
  replacer.addReplacement([=](FloatAttr value) -> std::optional<Attribute> {
    return FloatAttr::get(f64, widened(value.getValue()));
  });
  replacer.addReplacement([=](DenseFPElementsAttr values) -> std::optional<Attribute> {
    return values.mapValues(f64,
                            [&](const APFloat &value) { return widened(value).bitcastToAPInt(); });
  });
  // A blob cannot change its type, so a global that holds one fails to verify.
  replacer.addReplacement(
      [](DenseResourceElementsAttr blob) -> AttrTypeReplacer::ReplaceFnResult<Attribute> {
        return std::pair<Attribute, WalkResult>(blob, WalkResult::skip());
      });
  return replacer;
}

OwningOpRef<ModuleOp> widen(ModuleOp module) {
  if (findOp(module, dependsOnTypes))
    return nullptr;
  MLIRContext *context = module.getContext();
  context->loadDialect<arith::ArithDialect>();
  OwningOpRef<ModuleOp> copy = module.clone();

  // Constants, bit casts and deliberate rounding mean something only in their own types.
  struct Pinned {
    Operation *op;
    SmallVector<Type, 1> operandTypes;
    Type resultType;
  };
  std::vector<Pinned> pinned;
  copy->walk([&](Operation *op) {
    if (isConstant(op) || isa<arith::BitcastOp, tensor::BitcastOp, vector::BitCastOp>(op) ||
        roundsOnPurpose(op))
      pinned.push_back({op, llvm::to_vector<1>(op->getOperandTypes()), op->getResult(0).getType()});
  });

  AttrTypeReplacer replacer = wideningReplacer(Float64Type::get(context));
  copy->walk([&](Operation *op) {
    replacer.replaceElementsIn(op, /*replaceAttrs=*/!isConstant(op),
                               /*replaceLocs=*/false, /*replaceTypes=*/true);
  });
  copy->walk([](Operation *op) {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  for (const Pinned &entry : pinned)
    restoreTypes(entry.op, entry.operandTypes, entry.resultType);

  DiagnosticCapture silence(context);
  return succeeded(verifyAroundTosa(*copy)) ? std::move(copy) : nullptr;
}

std::vector<Tensor> widen(ArrayRef<Tensor> tensors) {
  std::vector<Tensor> wide;
  for (const Tensor &tensor : tensors) {
    Type f64 = Float64Type::get(tensor.type().getContext());
    wide.push_back(holdsFloats(tensor) ? tensorOf(tensor.type().clone(f64), numbersOf(tensor))
                                       : tensor);
  }
  return wide;
}

} // namespace lockstep
