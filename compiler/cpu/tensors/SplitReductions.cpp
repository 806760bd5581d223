#include "compiler/Rewriting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/kernels/Schedule.h"
#include "compiler/cpu/tensors/Layouts.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "compiler/cpu/Passes.h.inc"

/// What changes no value that `combiner` joins it with. Null if a flag makes the order matter.
static TypedAttr neutralOf(Operation *combiner) {
  using namespace arith;
  Type type = combiner->getResult(0).getType();
  if (auto real = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &kind = real.getFloatSemantics();
    APFloat value =
        isa<MulFOp>(combiner)                   ? APFloat::getOne(kind)
        : isa<MaximumFOp, MinimumFOp>(combiner) ? APFloat::getInf(kind, isa<MaximumFOp>(combiner))
        : isa<MaxNumFOp, MinNumFOp>(combiner)   ? APFloat::getQNaN(kind)
                                                : APFloat::getZero(kind, /*Negative=*/true);
    return FloatAttr::get(type, value);
  }
  if (auto flags = dyn_cast<ArithIntegerOverflowFlagsInterface>(combiner);
      flags && (flags.hasNoSignedWrap() || flags.hasNoUnsignedWrap()))
    return nullptr;
  unsigned bits = elementBits(type);
  APInt value = isa<MulIOp>(combiner)            ? APInt(bits, 1)
                : isa<AndIOp, MinUIOp>(combiner) ? APInt::getAllOnes(bits)
                : isa<MaxSIOp>(combiner)         ? APInt::getSignedMinValue(bits)
                : isa<MinSIOp>(combiner)         ? APInt::getSignedMaxValue(bits)
                                                 : APInt::getZero(bits);
  return IntegerAttr::get(type, value);
}

namespace {

/// Gives each of `width` lanes every so many terms of one loop. The rest come last, in order.
class Splitter {
public:
  Splitter(linalg::GenericOp op, unsigned loop, int64_t width)
      : op(op), builder(op.getLoc(), op), loop(loop), width(width),
        extent(op.getStaticLoopRanges()[loop]), whole(extent - extent % width) {}

  void split(Operation *combiner, TypedAttr neutral) {
    Value total = join(sumLanes(neutral), combiner);
    if (whole == extent) {
      op.getResult(0).replaceAllUsesWith(total);
      return op.erase();
    }
    for (OpOperand *input : op.getDpsInputOperands())
      input->set(slice(*input, whole, extent - whole));
    op.getDpsInitOperand(0)->set(total);
  }

private:
  std::optional<unsigned> dimensionOf(OpOperand &input) {
    return op.getMatchingIndexingMap(&input).getResultPosition(builder.getAffineDimExpr(loop));
  }

  Value slice(OpOperand &input, int64_t first, int64_t count) {
    std::optional<unsigned> dimension = dimensionOf(input);
    if (!dimension || count == extent)
      return input.get();
    SmallVector<OpFoldResult> sizes = getAsIndexOpFoldResult(op.getContext(), op.getShape(&input));
    SmallVector<OpFoldResult> offsets(sizes.size(), builder.getIndexAttr(0));
    offsets[*dimension] = builder.getIndexAttr(first);
    sizes[*dimension] = builder.getIndexAttr(count);
    return tensor::ExtractSliceOp::create(
        builder, input.get(), offsets, sizes,
        SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1)));
  }

  Value withLanes(Value tensor, unsigned dimension) {
    auto type = cast<RankedTensorType>(tensor.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape[dimension] /= width;
    shape.insert(shape.begin() + dimension + 1, width);
    SmallVector<ReassociationIndices> groups(type.getRank());
    for (int64_t each : llvm::seq(std::ssize(shape)))
      groups[each - (each > dimension ? 1 : 0)].push_back(each);
    return tensor::ExpandShapeOp::create(builder, type.clone(shape), tensor, groups);
  }

  Value sumLanes(TypedAttr neutral) {
    unsigned loops = op.getNumLoops();
    AffineExpr lane = builder.getAffineDimExpr(loops);
    SmallVector<Value> inputs;
    SmallVector<AffineMap> maps;
    for (OpOperand &operand : op->getOpOperands()) {
      Indices indices(op.getMatchingIndexingMap(&operand).getResults());
      std::optional<unsigned> dimension = dimensionOf(operand);
      if (op.isDpsInit(&operand))
        indices.push_back(lane);
      else
        inputs.push_back(dimension ? withLanes(slice(operand, 0, whole), *dimension)
                                   : operand.get());
      if (dimension)
        indices.insert(indices.begin() + *dimension + 1, lane);
      maps.push_back(AffineMap::get(loops + 1, 0, indices, op.getContext()));
    }
    SmallVector<int64_t> shape(op.getShape(op.getDpsInitOperand(0)));
    shape.push_back(width);
    Value value = arith::ConstantOp::create(builder, neutral);
    Value start = createElementwise(builder, {}, {}, shape, neutral.getType(),
                                    [&](ImplicitLocOpBuilder &, ValueRange) { return value; })
                      .getResult(0);
    SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
    kinds.push_back(utils::IteratorType::parallel);
    auto sums = linalg::GenericOp::create(builder, start.getType(), inputs, start, maps, kinds);
    IRMapping values;
    op.getRegion().cloneInto(&sums.getRegion(), values);
    copySchedule(op, sums);
    return sums.getResult(0);
  }

  Value join(Value lanes, Operation *combiner) {
    Value start = op.getDpsInits().front();
    AffineMap all = builder.getMultiDimIdentityMap(cast<ShapedType>(lanes.getType()).getRank());
    SmallVector kinds(all.getNumDims(), utils::IteratorType::parallel);
    kinds.back() = utils::IteratorType::reduction;
    auto body = [&](OpBuilder &nested, Location location, ValueRange elements) {
      Operation *joined = isa<math::FmaOp>(combiner)
                              ? arith::AddFOp::create(nested, location, elements[1], elements[0])
                              : nested.clone(*combiner);
      joined->setOperands({elements[1], elements[0]});
      linalg::YieldOp::create(nested, location, joined->getResults());
    };
    return linalg::GenericOp::create(builder, start.getType(), lanes, start,
                                     ArrayRef{all, all.dropResult(all.getNumResults() - 1)}, kinds,
                                     body)
        .getResult(0);
  }

  linalg::GenericOp op;
  ImplicitLocOpBuilder builder;
  unsigned loop;
  int64_t width, extent, whole;
};

} // namespace

/// Whether lanes along the results would have to gather their terms, or be mostly spare.
static bool lacksLanes(const Nest &nest) {
  constexpr int64_t fewRows = 4;
  if (nest.extent(nest.column) == 1)
    return true;
  return !nest.weights && (!nest.panelInput || nest.extent(nest.row) <= fewRows) &&
         llvm::any_of(nest.group.inputs, [&](const Access &input) {
           return input.dependsOn(nest.column) && nest.strideOf(input, nest.column) != 1;
         });
}

static void trySplitting(linalg::GenericOp op, VectorUnit unit) {
  std::optional<Group> group = kernelGroupOf(op);
  if (!group || group->reduced.empty() || op.getNumResults() != 1 || op.hasIndexSemantics())
    return;
  unsigned loop = group->reduced.back();
  Operation *combiner = combinerOf(op, 0);
  TypedAttr neutral = combiner ? neutralOf(combiner) : nullptr;
  int64_t widest = elementBytes(group->starts[0].element);
  for (auto [input, map] : llvm::zip(group->inputs, op.getIndexingMapsArray())) {
    auto moved = llvm::filter_to_vector(
        map.getResults(), [&](AffineExpr index) { return index.isFunctionOfDim(loop); });
    if (!moved.empty() && (moved.size() > 1 || !isa<AffineDimExpr>(moved[0]) ||
                           groups::stepAlong(input.offset, loop, op.getNumLoops()) > 1))
      return;
    widest = std::max(widest, elementBytes(input.element));
  }
  // A long sum gets several registers, so that no addition waits for the one before.
  constexpr int64_t longSum = 64;
  int64_t lanes = unit.bits / 8 / widest;
  if (neutral && lanes > 1 && group->loops.extents[loop] >= 2 * lanes &&
      lacksLanes(Nest::of(*group, {unit})))
    Splitter(op, loop, lanes * (group->loops.extents[loop] >= longSum * lanes ? 4 : 1))
        .split(combiner, neutral);
}

/// PyTorch's softmax also finds where each maximum lies, and then does not ask.
static linalg::GenericOp withoutUnusedResults(linalg::GenericOp op) {
  if (op.getNumResults() < 2 || !op.hasPureTensorSemantics() || !isLaneWise(op))
    return op;
  auto used =
      llvm::filter_to_vector(op.getResults(), [](Value result) { return !result.use_empty(); });
  if (used.size() != 1)
    return op;
  unsigned kept = used.front().getResultNumber();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps[op.getNumDpsInputs()] = maps[op.getNumDpsInputs() + kept];
  maps.resize(op.getNumDpsInputs() + 1);
  if (!inversePermutation(concatAffineMaps(maps, op.getContext())))
    return op;
  OpBuilder builder(op);
  auto lean =
      linalg::GenericOp::create(builder, op.getLoc(), used.front().getType(), op.getInputs(),
                                op.getOutputs()[kept], maps, op.getIteratorTypesArray());
  IRMapping values;
  op.getRegion().cloneInto(&lean.getRegion(), values);
  Block &body = *lean.getBody();
  body.getTerminator()->setOperands(body.getTerminator()->getOperand(kept));
  for (Operation &inner : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&inner))
      inner.erase();
  auto isDropped = [&](BlockArgument argument) {
    return argument.getArgNumber() >= maps.size() - 1 &&
           argument.getArgNumber() != maps.size() - 1 + kept;
  };
  if (llvm::any_of(body.getArguments(),
                   [&](BlockArgument each) { return isDropped(each) && !each.use_empty(); })) {
    lean.erase();
    return op;
  }
  BitVector dropped;
  for (BlockArgument argument : body.getArguments())
    dropped.push_back(isDropped(argument));
  body.eraseArguments(dropped);
  copySchedule(op, lean);
  used.front().replaceAllUsesWith(lean.getResult(0));
  op.erase();
  return lean;
}

namespace {

struct SplitReductions : impl::SplitReductionsBase<SplitReductions> {
  using Base::Base;

  void runOnOperation() override {
    for (linalg::GenericOp op : outermostGenerics(getOperation()))
      trySplitting(withoutUnusedResults(op), {vectorBits, registers});
  }
};

} // namespace

} // namespace lockstep::cpu
