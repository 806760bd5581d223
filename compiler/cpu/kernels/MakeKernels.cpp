#include "compiler/cpu/Passes.h"
#include "compiler/cpu/kernels/Kernel.h"
#include "compiler/cpu/tensors/Layouts.h"
#include "compiler/intrinsics/Uses.h"
#include "compiler/intrinsics/matching/Search.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_MAKEKERNELS
#include "compiler/cpu/Passes.h.inc"

/// Whether testing for padding at every read would cost more than a padded copy.
static bool needsCopy(const Nest &nest, unsigned position) {
  const Access &input = nest.group.inputs[position];
  if (nest.terms().empty() || input.guards.empty() || (nest.panelInput == position && nest.weights))
    return false;
  return !input.dependsOn(nest.column) || nest.extent(nest.row) > 1 ||
         llvm::any_of(input.guards,
                      [&](AffineExpr guard) { return guard.isFunctionOfDim(nest.column); });
}

/// The dimension that lanes run along in an operand that many inputs gather, as those of a Winograd
/// transform do. A copy with that dimension last serves them all.
static std::optional<int64_t> findSharedGather(const Group &group, const Nest &nest) {
  constexpr size_t many = 9;
  linalg::GenericOp op = group.root;
  if (group.inputs.size() < many || !llvm::all_equal(op.getInputs()) || group.parallel.empty() ||
      nest.strideOf(nest.group.inputs.front(), nest.column).value_or(0) <= 1)
    return std::nullopt;
  unsigned loops = group.loops.extents.size();
  const unsigned *column = llvm::find_if(group.parallel, [&](unsigned loop) {
    return groups::stepAlong(group.outputs.front().offset, loop, loops) == 1;
  });
  if (column == group.parallel.end())
    return std::nullopt;
  return op.getIndexingMapsArray().front().getResultPosition(
      getAffineDimExpr(*column, op.getContext()));
}

namespace {

struct MakeKernels : impl::MakeKernelsBase<MakeKernels> {
  using Base::Base;

  func::FuncOp standInFor(const Nest &nest, const Schedule &schedule) {
    if (!nest.product)
      return nullptr;
    auto [standIn, use] = intrinsics::useLaneProducts(
        getOperation(), *processor.products, nest.product->hasSignedWeights, nest.group.root);
    use.calls = nest.group.countOf(nest.batch()) * nest.extent(nest.row) *
                llvm::product_of(nest.steps()) *
                llvm::divideCeilSigned(nest.extent(nest.column), nest.lanes);
    use.fit = llvm::formatv("{0}x{1} registers at a time, with packed weights", schedule.rows,
                            schedule.vectors);
    intrinsics::recordUse(getOperation(), use);
    return standIn;
  }

  TakenOps build(linalg::GenericOp op, bool isFirstTry = true) {
    Attribute wishes = op->getAttr(scheduleAttribute);
    if (std::string objection = wishes ? objectionToWishes(wishes) : ""; !objection.empty())
      return emitError(op.getLoc())
             << "this op cannot take its '" << scheduleAttribute << "': " << objection;
    std::optional<Group> group = kernelGroupOf(op);
    if (!group)
      return SmallVector<Operation *>();
    Nest nest = Nest::of(*group, processor);
    std::optional<int64_t> gathered = isFirstTry ? findSharedGather(*group, nest) : std::nullopt;
    for (unsigned input : llvm::seq<unsigned>(group->inputs.size())) {
      if (!gathered && !needsCopy(nest, input))
        continue;
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      Value original = op->getOperand(input);
      auto [copy, view] = copyInOwnOrder(builder, original, gathered);
      for (OpOperand *use : op.getDpsInputOperands())
        if (use->get() == original)
          use->set(view);
      return succeeded(build(copy)) ? build(op, /*isFirstTry=*/false) : TakenOps(failure());
    }
    packed.reorderGathered(nest);
    Schedule schedule = Schedule::choose(nest, processor);
    buildKernel(nest, schedule, packed, standInFor(nest, schedule));
    return group->epilogueOps();
  }

  void runOnOperation() override {
    processor = {
        {vectorBits, registers}, threads, intrinsics::findLaneProducts(products), multipliesByLane};
    packed = {};
    if (failed(buildInTurn(outermostGenerics(getOperation()),
                           [&](linalg::GenericOp op) { return build(op); })))
      signalPassFailure();
  }

  Processor processor;
  PackedWeights packed;
};

} // namespace

} // namespace lockstep::cpu
