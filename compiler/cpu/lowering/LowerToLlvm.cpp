#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "semantics/ir/Signature.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_LOWERTOLLVM
#include "compiler/cpu/Passes.h.inc"

/// Upstream's conversions. They leave casts between them, so only their sum is a program.
static constexpr llvm::StringLiteral conversions =
    "scf-forall-to-for,"
    "func.func(lower-vector-mask),"
    "convert-vector-to-scf{full-unroll=true},"
    "convert-math-to-funcs,"
    "memref-expand,"
    "expand-strided-metadata,"
    "func.func(affine-expand-index-ops),"
    "lower-affine,"
    "loop-invariant-code-motion,"
    "convert-scf-to-cf,"
    // 32-bit mask indices would overflow on large buffers.
    "convert-vector-to-llvm{force-32bit-vector-indices=false},"
    "convert-math-to-llvm,"
    "finalize-memref-to-llvm,"
    "convert-func-to-llvm,"
    "convert-arith-to-llvm,"
    "convert-cf-to-llvm,"
    "convert-index-to-llvm,"
    "convert-ub-to-llvm,"
    "reconcile-unrealized-casts,"
    // Takes the memref descriptors apart. No `scf` or `math` op is left for it to get wrong.
    "canonicalize,"
    "cse,"
    "lockstep-pin-floats";

/// Upstream gives a buffer with no elements dynamic strides, which a plain pointer cannot carry.
static void flattenEmptyBuffers(func::FuncOp entry) {
  auto builder = OpBuilder::atBlockBegin(&entry.front());
  for (BlockArgument argument : entry.getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || !llvm::is_contained(type.getShape(), 0))
      continue;
    auto view = memref::ReinterpretCastOp::create(builder, argument.getLoc(), type, argument, 0,
                                                  type.getShape(), computeStrides(type.getShape()));
    argument.replaceAllUsesExcept(view, view);
    argument.setType(MemRefType::get({0}, type.getElementType()));
  }
  entry.setType(builder.getFunctionType(entry.front().getArgumentTypes(), entry.getResultTypes()));
}

Value expandExactMath(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto clamp = dyn_cast<math::ClampFOp>(op))
    return arith::MaximumFOp::create(
        builder, arith::MinimumFOp::create(builder, clamp.getValue(), clamp.getMax()),
        clamp.getMin());
  if (!isa<math::IsInfOp, math::IsNormalOp>(op))
    return nullptr;
  Value magnitude = math::AbsFOp::create(builder, op->getOperand(0));
  Type type = magnitude.getType();
  const auto &semantics = cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics();
  auto compare = [&](arith::CmpFPredicate predicate, const APFloat &bound) -> Value {
    return arith::CmpFOp::create(builder, predicate, magnitude,
                                 createScalarOrSplatConstant(builder, op->getLoc(), type, bound));
  };
  if (isa<math::IsInfOp>(op))
    return compare(arith::CmpFPredicate::OEQ, APFloat::getInf(semantics));
  return arith::AndIOp::create(
      builder, compare(arith::CmpFPredicate::OGE, APFloat::getSmallestNormalized(semantics)),
      compare(arith::CmpFPredicate::OLT, APFloat::getInf(semantics)));
}

namespace {

struct LowerToLlvm : impl::LowerToLlvmBase<LowerToLlvm> {
  void runOnOperation() override {
    // Other functions keep descriptors, which can carry dynamic sizes and strides.
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function->hasAttr(signatureAttribute) && !function.isExternal()) {
        flattenEmptyBuffers(function);
        function->setAttr("llvm.bareptr", UnitAttr::get(&getContext()));
      }

    for (Operation *op : collect<Operation *>(getOperation()))
      if (Value expanded = expandExactMath(op)) {
        op->getResult(0).replaceAllUsesWith(expanded);
        op->erase();
      }

    // Upstream's conversion forgets this.
    DenseSet<StringAttr> keptApart;
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.getNoInline())
        keptApart.insert(function.getSymNameAttr());

    OpPassManager passes = parsePipeline(conversions);
    if (failed(runPipeline(passes, getOperation())))
      return signalPassFailure();
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>())
      if (keptApart.contains(function.getSymNameAttr()))
        function.setNoInline(true);

    // Casts only surround an op that is left, so name that op if there is one.
    Operation *left = findOp(getOperation(), [](Operation *op) {
      return !isa_and_nonnull<LLVM::LLVMDialect, BuiltinDialect>(op->getDialect());
    });
    if (!left)
      left = findOp(getOperation(), llvm::IsaPred<UnrealizedConversionCastOp>);
    if (left) {
      emitError(left->getLoc()) << "this '" << left->getName() << "' has no lowering for a CPU";
      signalPassFailure();
    }
  }
};

} // namespace

} // namespace lockstep::cpu
