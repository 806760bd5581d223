#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Constants.h"
#include "compiler/hardware/linalg/IntegerForms.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_LINALGFAKEQUANTIZE
#include "compiler/hardware/TensorPasses.h.inc"

static bool isFloat(Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); }

static bool touchesFloats(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isFloat) ||
         llvm::any_of(op->getResultTypes(), isFloat);
}

static bool computes(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<arith::SelectOp>(op);
}

static LogicalResult checkRetypable(Operation *op) {
  bool onlyMoves =
      isa<arith::SelectOp>(op) || llvm::is_contained({"func", "linalg", "tensor", "scf", "cf"},
                                                     op->getName().getDialectNamespace());
  bool canCompute =
      computes(op) && !isa<arith::BitcastOp>(op) && op->getNumResults() == 1 &&
      (isa<ShapedType>(op->getResult(0).getType())
           ? isa<TensorType>(op->getResult(0).getType()) && elementsOf(op->getResult(0))
           : true);
  if (touchesFloats(op) && !onlyMoves && !canCompute)
    return op->emitOpError("has no integer form; quantize at the level of linalg on tensors");
  return success();
}

namespace {

struct LinalgFakeQuantize : impl::LinalgFakeQuantizeBase<LinalgFakeQuantize> {
  using Base::Base;

  void runOnOperation() override {
    if (std::min(quanBits.getValue(), constQuanBits.getValue()) < 2 ||
        std::max(quanBits.getValue(), constQuanBits.getValue()) > 32) {
      emitError(getOperation().getLoc(), "'quan-bits' and 'const-quan-bits' need to be 2 to 32");
      return signalPassFailure();
    }
    // Named ops imply float arithmetic that has to be seen.
    OpPassManager passes =
        parsePipeline("lockstep-name-layers,lockstep-generalize-ops{keep-concats=true}");
    if (failed(runPipeline(passes, getOperation())) ||
        failed(forEach<Operation *>(getOperation(), checkRetypable)))
      return signalPassFailure();

    IntegerForms forms(IntegerType::get(&getContext(), quanBits), constQuanBits);
    AttrTypeReplacer retype;
    retype.addReplacement([&](FloatType) -> Type { return forms.type(); });
    SmallVector<Operation *> replaced;
    getOperation().walk([&](Operation *op) {
      if (computes(op) && touchesFloats(op))
        replaced.push_back(op);
    });
    getOperation().walk([&](Operation *op) {
      retype.replaceElementsIn(op, /*replaceAttrs=*/false, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
      if (auto function = dyn_cast<func::FuncOp>(op))
        function.setType(retype.replace(function.getFunctionType()));
    });
    for (Operation *op : replaced) {
      op->getResult(0).replaceAllUsesWith(forms.of(op));
      op->erase();
    }
  }
};

} // namespace
} // namespace lockstep::hardware
