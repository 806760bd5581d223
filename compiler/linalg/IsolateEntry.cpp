#include "compiler/Passes.h"
#include "compiler/Rewriting.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace lockstep {

#define GEN_PASS_DEF_ISOLATEENTRY
#include "compiler/Passes.h.inc"

static LogicalResult checkDialect(Operation *op) {
  static constexpr std::array dialects = {"affine", "arith",  "bufferization", "cf",   "func",
                                          "index",  "linalg", "llvm",          "math", "memref",
                                          "quant",  "scf",    "tensor",        "ub",   "vector"};
  StringRef dialect = op->getName().getDialectNamespace();
  if (op->isRegistered() && llvm::is_contained(dialects, dialect))
    return success();
  return emitError(op->getLoc())
         << "'" << op->getName() << "' cannot be compiled for this target; "
         << (dialect == "tosa" ? "lower it first, with 'lockstep-lower-tosa'"
                               : "express it in linalg, tensor, memref, scf or arith ops");
}

static void inlineReadOnlyGlobals(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  for (auto global : module.getOps<ml_program::GlobalOp>()) {
    auto value = dyn_cast_or_null<TypedAttr>(global.getValueAttr());
    auto uses = SymbolTable::getSymbolUses(global, module);
    auto reads = [&](const SymbolTable::SymbolUse &use) {
      return isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(use.getUser()) &&
             arith::ConstantOp::isBuildableWith(value, use.getUser()->getResult(0).getType());
    };
    if (!value || !uses || !llvm::all_of(*uses, reads))
      continue;
    for (const SymbolTable::SymbolUse &use : *uses) {
      rewriter.setInsertionPoint(use.getUser());
      rewriter.replaceOpWithNewOp<arith::ConstantOp>(use.getUser(), value);
    }
  }
}

namespace {

struct IsolateEntry : impl::IsolateEntryBase<IsolateEntry> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FunctionOpInterface function = entryOrDiagnose(module, entry);
    if (!function)
      return signalPassFailure();

    for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
      // A transform script beside the program is no part of it.
      if (isa<ModuleOp>(op) && !cast<ModuleOp>(op).getSymName())
        op.erase();
      else if (auto symbol = dyn_cast<SymbolOpInterface>(op))
        &op == function ? symbol.setPublic() : symbol.setPrivate();
    }
    inlineReadOnlyGlobals(module);

    OpPassManager passes(ModuleOp::getOperationName());
    // By default the inliner canonicalizes, which miscompiles some `scf.while` loops.
    passes.addPass(createInlinerPass({}, [](OpPassManager &) {}));
    passes.addPass(createSymbolDCEPass());
    if (failed(runPipeline(passes, module)))
      return signalPassFailure();
    for (auto kept : module.getOps<FunctionOpInterface>())
      if (findOp(kept, [](Operation *op) { return failed(checkDialect(op)); }))
        return signalPassFailure();

    module.walk([&](arith::ArithFastMathInterface op) {
      op->setAttr(op.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(&getContext(), arith::FastMathFlags::none));
    });
  }
};

} // namespace

} // namespace lockstep
