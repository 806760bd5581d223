#include "compiler/quantize/forms/Prepare.h"

#include "compiler/Passes.h"
#include "compiler/Rewriting.h"
#include "compiler/quantize/forms/Constants.h"
#include "compiler/tosa/TosaStep.h"

using namespace mlir;

namespace lockstep::quantize {

/// Folding the move instead would store a broadcast weight many times.
static void readThroughMoves(linalg::GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (OpOperand *input : op.getDpsInputOperands()) {
    Operand source = operandOf(input);
    while (OpOperand *moved = movedOperand(source.tensor.getDefiningOp())) {
      AffineMap written = cast<linalg::GenericOp>(moved->getOwner()).getIndexingMapsArray().back();
      Operand read = operandOf(moved);
      source = {read.tensor, read.map.compose(inversePermutation(written)).compose(source.map)};
    }
    SmallVector<AffineMap> changed = maps;
    changed[input->getOperandNumber()] = source.map;
    // The moved tensor may have been all that gave a loop its extent.
    if (isConstant(source.tensor) && isPlain(source.map) &&
        inversePermutation(concatAffineMaps(changed, op.getContext()))) {
      maps = changed;
      input->set(source.tensor);
    }
  }
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
}

/// What is overwritten unread is no use of the tensor that was there.
static void detachUnreadOutputs(linalg::GenericOp op) {
  OpBuilder builder(op);
  for (OpOperand &output : op.getDpsInitsMutable())
    if (!op.payloadUsesValueFromOperand(&output) && operandOf(&output).map.isPermutation())
      output.set(
          tensor::EmptyOp::create(builder, op.getLoc(), output.get().getType(), ValueRange()));
}

static llvm::Error checkTypes(func::FuncOp function) {
  auto isRefused = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor ? !tensor.hasStaticShape() || tensor.getNumElements() == 0 ||
                        !tensor.getElementType().isIntOrIndexOrFloat()
                  : !type.isIntOrIndexOrFloat();
  };
  auto refuse = [](Type type, Operation *op) {
    return makeProblem(ProblemKind::Unsupported,
                       llvm::formatv("quantizing needs linalg on tensors that have static shapes "
                                     "and are not empty, and found {0}",
                                     type),
                       op);
  };
  for (Type type : function.getArgumentTypes())
    if (isRefused(type))
      return refuse(type, function);
  for (Operation &op : function.getOps())
    for (Type type : op.getResultTypes())
      if (isRefused(type))
        return refuse(type, &op);
  return llvm::Error::success();
}

llvm::Expected<func::FuncOp> prepare(ModuleOp module, StringRef entry) {
  DiagnosticCapture diagnostics(module.getContext());
  if (std::optional<Step> step = tosaStep(module, "linalg"))
    if (llvm::Error error = runStep(module, *step))
      return error;
  PassManager passes(module.getContext());
  passes.addPass(createIsolateEntry({.entry = entry.str()}));
  passes.addPass(createGeneralizeOps({.keepConcats = true}));
  if (failed(passes.run(module)))
    return diagnostics.take(ProblemKind::Unsupported, "this program cannot be quantized");

  auto function = module.lookupSymbol<func::FuncOp>(entry);
  if (!function || !function.getBody().hasOneBlock() || !llvm::hasSingleElement(module.getOps()))
    return makeProblem(ProblemKind::Unsupported,
                       "quantizing needs linalg on tensors, with no branches, globals or calls "
                       "to outside",
                       module);
  if (llvm::Error error = checkTypes(function))
    return error;
  if (!touchesFloats(function))
    return makeProblem(ProblemKind::BadInput,
                       "the program has no floats, so there is nothing to quantize", function);

  for (auto op : function.getOps<linalg::GenericOp>()) {
    readThroughMoves(op);
    detachUnreadOutputs(op);
  }
  eraseUnusedOps(function.front());
  RewritePatternSet patterns(module.getContext());
  linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
  applyWithoutFolding(function, std::move(patterns));
  return function;
}

} // namespace lockstep::quantize
