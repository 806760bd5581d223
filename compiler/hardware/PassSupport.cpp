#include "compiler/hardware/PassSupport.h"

#include "semantics/ir/dataflow/Parts.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lockstep::hardware {

SmallVector<Operation *> hardwareParts(Operation *root) {
  auto isHardware = [](Operation *op) {
    return !dataflow::isHostFunction(op) && !dataflow::isSequence(op);
  };
  auto module = dyn_cast<ModuleOp>(root);
  if (!module || llvm::all_of(llvm::make_pointer_range(module.getOps()), isHardware))
    return {root};
  return llvm::filter_to_vector(llvm::make_pointer_range(module.getOps()), isHardware);
}

Operation *findOp(Operation *root, function_ref<bool(Operation *)> matches) {
  for (Operation *part : hardwareParts(root))
    if (Operation *found = lockstep::findOp(part, matches))
      return found;
  return nullptr;
}

void eraseDeadOps(Operation *root) {
  for (Region &region : root->getRegions())
    for (Block &block : region)
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
        if (isOpTriviallyDead(&op))
          op.erase();
        else
          eraseDeadOps(&op);
      }
}

void stopCarryingIn(Operation *op, function_ref<bool(OpResult)> chosen) {
  Block &body = op->getRegion(0).front();
  unsigned firstInit = op->getNumOperands() - op->getNumResults();
  unsigned firstArgument = body.getNumArguments() - op->getNumResults();
  SmallVector<Value> kept;
  for (OpResult result : llvm::reverse(op->getResults())) {
    if (!chosen(result)) {
      kept.insert(kept.begin(), result);
      continue;
    }
    unsigned position = result.getResultNumber();
    Value init = op->getOperand(firstInit + position);
    result.replaceAllUsesWith(init);
    body.getArgument(firstArgument + position).replaceAllUsesWith(init);
    body.getTerminator()->eraseOperand(position);
    body.eraseArgument(firstArgument + position);
    op->eraseOperand(firstInit + position);
  }
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), ValueRange(kept).getTypes(),
                       op->getAttrDictionary().getValue());
  state.addRegion()->takeBody(op->getRegion(0));
  Operation *replacement = OpBuilder(op).create(state);
  for (auto [before, after] : llvm::zip(kept, replacement->getResults()))
    before.replaceAllUsesWith(after);
  op->erase();
}

void stopCarrying(Operation *root, function_ref<bool(Type)> chosen) {
  for (Operation *op : collect<Operation *>(root))
    if (isa<scf::ForOp, dataflow::TaskOp>(op) && llvm::any_of(op->getResultTypes(), chosen))
      stopCarryingIn(op, [&](OpResult result) { return chosen(result.getType()); });
}

Value indexConstant(OpBuilder &builder, Location location, int64_t value) {
  return arith::ConstantIndexOp::create(builder, location, value);
}

DenseElementsAttr denseConstant(Value value) {
  DenseElementsAttr elements;
  return matchPattern(value, m_Constant(&elements)) ? elements : nullptr;
}

std::string UniqueNames::take(const Twine &wanted) {
  constexpr size_t longest = 64;
  std::string stem;
  for (char c : wanted.str()) {
    // Verilator mangles two underscores in a row.
    if (llvm::isAlnum(c))
      stem += llvm::toLower(c);
    else if (!stem.empty() && stem.back() != '_')
      stem += '_';
  }
  // Both ends tell most: a layer and its role, or a channel's writer and its reader.
  if (StringRef whole = stem; whole.size() > longest)
    stem = (whole.take_front(longest / 2 - 1).rtrim('_') + "_" +
            whole.take_back(longest / 2).ltrim('_'))
               .str();
  stem = StringRef(stem).rtrim('_').str();
  if (stem.empty() || llvm::isDigit(stem.front()))
    stem.insert(0, "n");
  std::string name = stem;
  for (int repeat = 2; !taken.insert(name).second; ++repeat)
    name = stem + "_" + std::to_string(repeat);
  return name;
}

} // namespace lockstep::hardware
