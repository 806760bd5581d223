#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Routes.h"
#include "compiler/hardware/linalg/Constants.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Nest.h"
#include "semantics/ir/dataflow/Channels.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_ABSORBCHEAPOPS
#include "compiler/hardware/TensorPasses.h.inc"

/// More ops than this are not repeated.
static constexpr size_t longestBody = 6;

static bool isElementwise(linalg::GenericOp op) {
  return op.hasPureTensorSemantics() && !op.hasDynamicShape() && op->getNumResults() == 1 &&
         op.getIndexingMapsArray().back().isPermutation() && !hasSchedule(op) &&
         !op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)) &&
         !llvm::is_contained(op.getStaticLoopRanges(), 0);
}

/// Whether every user may read the op's inputs itself. A slice of what a task makes stays apart,
/// or the user's converter would hold the parts that it skips as well.
static bool hasPlainInputs(linalg::GenericOp op) {
  int64_t elements = cast<ShapedType>(op->getResult(0).getType()).getNumElements();
  return llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *input) {
    auto type = dyn_cast<ShapedType>(input->get().getType());
    if (!type)
      return true;
    Operation *source = View::of(input->get()).source.getDefiningOp();
    AffineMap map =
        withoutIdleRemainders(op.getMatchingIndexingMap(input), op.getStaticLoopRanges());
    return (type.getNumElements() <= elements || !source || isa<arith::ConstantOp>(source)) &&
           llvm::all_of(map.getResults(), [&](AffineExpr position) {
             return movesForward(position, op.getNumLoops());
           });
  });
}

static bool isWorthRepeating(linalg::GenericOp producer, OpOperand &use) {
  auto ops = producer.getBody()->without_terminator();
  // An instruction's body is fixed, and each of its ports has one tensor.
  if (use.getOwner()->hasAttr(instructionAttribute))
    return ops.empty() && producer.getNumDpsInputs() == 1 &&
           isa<ShapedType>(producer.getInputs().front().getType()) &&
           producer.payloadUsesValueFromOperand(producer.getDpsInputOperand(0));
  if (ops.empty())
    return true;
  int64_t inputBits = 0;
  for (Type type : producer.getInputs().getTypes())
    inputBits += dataflow::tokenBits(type);
  // A user that reads an element many times would also compute it many times.
  bool readsOnce =
      cast<linalg::GenericOp>(use.getOwner()).getMatchingIndexingMap(&use).isPermutation();
  return inputBits < dataflow::tokenBits(use.get().getType()) &&
         llvm::hasNItemsOrLess(ops, longestBody) &&
         llvm::all_of(
             ops,
             [&](Operation &op) {
               return isa<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp, arith::ConstantOp>(op) ||
                      (readsOnce &&
                       isa<arith::SIToFPOp, arith::UIToFPOp, arith::TruncFOp, arith::AddIOp,
                           arith::SubIOp, arith::SubFOp, arith::ShLIOp>(op));
             });
}

static void absorb(linalg::GenericOp producer, OpOperand &use) {
  auto user = cast<linalg::GenericOp>(use.getOwner());
  unsigned position = use.getOperandNumber();
  SmallVector<int64_t> extents = user.getStaticLoopRanges();
  SmallVector<AffineMap> maps = user.getIndexingMapsArray();
  AffineMap toProducerLoops = inversePermutation(producer.getIndexingMapsArray().back())
                                  .compose(withoutIdleRemainders(maps[position], extents));
  SmallVector<AffineMap> added;
  for (OpOperand *input : producer.getDpsInputOperands()) {
    AffineMap map = withoutIdleRemainders(producer.getMatchingIndexingMap(input),
                                          producer.getStaticLoopRanges());
    added.push_back(
        withIdleRemainders(map.compose(toProducerLoops), extents, producer.getShape(input)));
  }
  maps.insert(maps.erase(maps.begin() + position), added.begin(), added.end());
  // Some operand must still give each loop its extent.
  if (!inversePermutation(concatAffineMaps(maps, user.getContext())))
    return;

  Block *body = user.getBody();
  IRMapping copies;
  for (auto [number, argument] : llvm::enumerate(producer.getRegionInputArgs()))
    copies.map(argument,
               body->insertArgument(position + 1 + number, argument.getType(), argument.getLoc()));
  auto builder = OpBuilder::atBlockBegin(body);
  for (Operation &op : producer.getBody()->without_terminator())
    builder.clone(op, copies);
  body->getArgument(position).replaceAllUsesWith(
      copies.lookupOrDefault(producer.getBody()->getTerminator()->getOperand(0)));
  body->eraseArgument(position);
  user.getInputsMutable().slice(position, 1).assign(producer.getInputs());
  user.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
}

static void absorbProducers(linalg::GenericOp user) {
  if (!user.hasPureTensorSemantics() || user.hasDynamicShape() ||
      llvm::is_contained(user.getStaticLoopRanges(), 0))
    return;
  // From the last, since absorbing one input moves those after it.
  for (int64_t position = user.getNumDpsInputs(); position-- > 0;) {
    OpOperand &use = user->getOpOperand(position);
    auto producer = use.get().getDefiningOp<linalg::GenericOp>();
    if (producer && isElementwise(producer) && isWorthRepeating(producer, use) &&
        hasPlainInputs(producer))
      absorb(producer, use);
  }
}

namespace {

struct AbsorbCheapOps : impl::AbsorbCheapOpsBase<AbsorbCheapOps> {
  using Base::Base;

  void runOnOperation() override {
    for (func::FuncOp function : collect<func::FuncOp>(getOperation())) {
      llvm::for_each(function.getOps<linalg::GenericOp>(), absorbProducers);
      eraseDeadOps(function);
      for (Operation &op : function.getOps())
        if (!isa<tensor::PadOp>(op))
          foldConstantMove(&op);
      eraseDeadOps(function);
    }
  }
};

} // namespace
} // namespace lockstep::hardware
