#include "compiler/Passes.h"
#include "compiler/Rewriting.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/parts/Segments.h"
#include "semantics/ir/Sizes.h"
#include "semantics/ir/dataflow/Parts.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_SHARELAYERS
#include "compiler/hardware/TensorPasses.h.inc"

/// The segments of each part, in order.
using Division = std::vector<SmallVector<Segment>>;

static void divide(const Work &work, Segment rest, Division &parts) {
  if (rest.first == rest.end)
    return;
  SmallVector<Segment> repeats = work.findRepeats(rest);
  // Each cut sends tensors through memory, so a small saving is none.
  constexpr size_t leastShare = 8;
  if (repeats.empty() || (repeats.back().end - repeats.front().first) * leastShare < work.size()) {
    parts.push_back({rest});
    return;
  }
  divide(work, {rest.first, repeats.front().first}, parts);
  parts.push_back(repeats);
  divide(work, {repeats.back().end, rest.end}, parts);
}

/// A part has to write each result, and only one.
static void copyGivenResults(func::FuncOp entry) {
  Operation *end = entry.front().getTerminator();
  OpBuilder builder(end);
  DenseSet<Value> seen;
  for (OpOperand &result : end->getOpOperands())
    if (isa<RankedTensorType>(result.get().getType()) &&
        (isa<BlockArgument>(result.get()) || matchPattern(result.get(), m_Constant()) ||
         !seen.insert(result.get()).second))
      result.set(buildCopy(builder, end->getLoc(), result.get()));
}

/// A constant that is the same in every call moves into the part. Any other is one of its weights.
static void settleConstants(MutableArrayRef<Draft> drafts) {
  func::FuncOp part = *drafts.front().function;
  auto builder = OpBuilder::atBlockBegin(&part.front());
  for (unsigned position : llvm::reverse(llvm::seq(part.getNumArguments()))) {
    auto constant = drafts.front().inputs[position].getDefiningOp<arith::ConstantOp>();
    if (!constant)
      continue;
    if (llvm::any_of(drafts, [&](const Draft &draft) {
          return draft.inputs[position].getDefiningOp<arith::ConstantOp>().getValue() !=
                 constant.getValue();
        })) {
      part.setArgAttr(position, dataflow::weightAttribute, builder.getUnitAttr());
      continue;
    }
    part.getArgument(position).replaceAllUsesWith(builder.clone(*constant)->getResult(0));
    std::ignore = part.eraseArgument(position);
    for (Draft &draft : drafts)
      draft.inputs.erase(draft.inputs.begin() + position);
  }
  removeRedundantOps(part);
}

static LogicalResult share(func::FuncOp entry, size_t sizes) {
  if (!entry.getBody().hasOneBlock())
    return entry.emitError("hardware needs a function of one block; use a CPU path");
  eraseDeadOps(entry);
  copyGivenResults(entry);
  Work work(entry, entry.getArguments().take_back(sizes));
  Division parts;
  divide(work, {0, work.size()}, parts);
  if (llvm::none_of(parts, [](ArrayRef<Segment> segments) { return segments.size() > 1; }))
    return entry.emitError("no layers here repeat each other, with only their weights changed; "
                           "leave out --share-layers");

  SymbolTable symbols(entry->getParentOp());
  Block &old = entry.front();
  Block &fresh = entry.getBody().emplaceBlock();
  IRMapping copies;
  for (BlockArgument argument : old.getArguments())
    copies.map(argument, fresh.addArgument(argument.getType(), argument.getLoc()));
  auto builder = OpBuilder::atBlockEnd(&fresh);
  for (ArrayRef<Segment> segments : parts) {
    std::vector<Draft> drafts = work.draft(segments);
    settleConstants(drafts);
    for (Value output : drafts.front().outputs)
      if (!isa<RankedTensorType>(output.getType()))
        return emitError(output.getLoc(), "layers that share hardware can hand on only tensors, "
                                          "and this is a scalar; leave out --share-layers");
    func::FuncOp part = drafts.front().function.release();
    part.setName((entry.getName() + (drafts.size() > 1 ? "_shared" : "_once")).str());
    part.setPrivate();
    symbols.insert(part, entry->getIterator());
    for (Draft &draft : drafts) {
      for (Value input : draft.inputs)
        if (!copies.contains(input))
          builder.clone(*input.getDefiningOp(), copies);
      auto operands =
          llvm::map_to_vector(draft.inputs, [&](Value input) { return copies.lookup(input); });
      Location location = draft.outputs.empty() ? entry.getLoc() : draft.outputs.back().getLoc();
      copies.map(draft.outputs,
                 func::CallOp::create(builder, location, part, operands).getResults());
    }
  }
  builder.clone(*old.getTerminator(), copies);
  old.erase();
  entry->setAttr(dataflow::sequenceAttribute, builder.getUnitAttr());
  return success();
}

namespace {

struct ShareLayers : impl::ShareLayersBase<ShareLayers> {
  using Base::Base;

  void runOnOperation() override {
    auto function = dyn_cast_if_present<func::FuncOp>(*entryOrDiagnose(getOperation(), entry));
    if (!function)
      return signalPassFailure();
    if (dataflow::isSequence(function))
      return;
    OpPassManager isolating(ModuleOp::getOperationName());
    isolating.addPass(createIsolateEntry({.entry = entry}));
    auto sizes = llvm::expectedToOptional(RunTimeSizes::of(function)).value_or(RunTimeSizes());
    if (failed(runPipeline(isolating, getOperation())) ||
        failed(share(function, sizes.isPadded ? sizes.sizes.size() : 0)))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
