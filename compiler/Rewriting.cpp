#include "compiler/Rewriting.h"

#include "compiler/OptionText.h"
#include "semantics/ir/Signature.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace lockstep {

Operation *findOp(Operation *root, function_ref<bool(Operation *)> matches) {
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    found = matches(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

FunctionOpInterface entryOrDiagnose(ModuleOp module, StringRef name) {
  auto entry = findEntry(module, unquoteOption(name));
  if (entry)
    return *entry;
  emitError(module.getLoc(), takeProblem(entry.takeError()).message);
  return nullptr;
}

OpPassManager parsePipeline(StringRef text) {
  OpPassManager passes(ModuleOp::getOperationName(), OpPassManager::Nesting::Implicit);
  if (failed(parsePassPipeline(text, passes)))
    llvm::reportFatalInternalError("a built-in pipeline does not parse: " + text);
  return passes;
}

void applyWithoutFolding(Operation *root, RewritePatternSet &&patterns) {
  GreedyRewriteConfig config;
  config.enableFolding(false).setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  // The IR is valid whether or not the patterns converge.
  (void)applyPatternsGreedily(root, std::move(patterns), config);
}

void removeRedundantOps(Operation *root) {
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance(root);
  eliminateCommonSubExpressions(rewriter, dominance, root);
  SmallVector<Operation *> ops = collect<Operation *>(root);
  for (Operation *op : llvm::reverse(ops))
    if (op != root && op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
}

Type withElement(Type like, Type element) {
  auto vector = dyn_cast<VectorType>(like);
  return vector ? vector.clone(element) : element;
}

} // namespace lockstep
