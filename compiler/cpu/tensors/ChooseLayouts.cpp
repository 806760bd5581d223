#include "compiler/Rewriting.h"
#include "compiler/Sorting.h"
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/kernels/Nest.h"
#include "compiler/cpu/tensors/Layouts.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_CHOOSELAYOUTS
#include "compiler/cpu/Passes.h.inc"

static int64_t distanceAlong(const Access &access, unsigned loop, const Group &group) {
  int64_t step = std::abs(groups::stepAlong(access.offset, loop, group.loops.extents.size()));
  return step == 0 ? INT64_MAX : step;
}

/// The largest input that is no constant, whose order the others had better follow.
static const Access *leaderOf(const Group &group) {
  const Access *leader = nullptr;
  auto sizeOf = [](const Access &input) {
    return cast<ShapedType>(input.source.getType()).getNumElements();
  };
  for (const Access &input : group.inputs)
    if (input.isInMemory() && !input.source.getDefiningOp<arith::ConstantOp>() &&
        (!leader || sizeOf(input) > sizeOf(*leader)))
      leader = &input;
  return leader;
}

/// The loops along which only constant weights vary, if lanes are well used along them.
static SmallVector<unsigned> columnsOfWeights(const Group &group) {
  constexpr int64_t enough = 8;
  for (const Access &weights : group.inputs) {
    if (group.reduced.empty() || !ConstantTable::of(weights, group.loops))
      continue;
    auto columns = llvm::filter_to_vector(group.parallel, [&](unsigned loop) {
      return llvm::all_of(group.inputs, [&](const Access &input) {
        return input.dependsOn(loop) == (&input == &weights);
      });
    });
    if (!columns.empty() &&
        (ByteProduct::of(group) ||
         group.countOf(columns) >= std::min(enough, group.loops.extents[group.parallel.back()])))
      return columns;
  }
  return {};
}

/// Whether only kernels read the tensor, so that no transpose of it has to be made.
static bool feedsKernels(Value tensor) {
  return llvm::all_of(tensor.getUsers(), [](Operation *user) {
    auto generic = dyn_cast<linalg::GenericOp>(user);
    if (isReshape(user) || isa<tensor::PadOp, tensor::ExtractSliceOp>(user) ||
        (generic && onlyMoves(generic)))
      return feedsKernels(user->getResult(0));
    return generic && isLaneWise(generic);
  });
}

/// Orders the dimensions of the group's result by the distance that each of their loops should
/// have.
static void placeResult(const Group &group, function_ref<int64_t(unsigned)> distance) {
  linalg::GenericOp last = group.last();
  Indices loops =
      group.epilogue.empty()
          ? Indices(AffineMap::getMultiDimIdentityMap(last.getNumLoops(), last.getContext())
                        .getResults())
          : group.epilogue.back().loops;
  SmallVector<int64_t> distances;
  Order moving;
  for (AffineExpr index : indicesOf(last, *last.getDpsInitOperand(0), loops)) {
    int64_t least = INT64_MAX;
    for (unsigned loop : group.parallel)
      if (group.loops.simplify(index).isFunctionOfDim(loop))
        least = std::min(least, distance(loop));
    if (group.last().getShape(last.getDpsInitOperand(0))[distances.size()] > 1)
      moving.push_back(std::ssize(distances));
    distances.push_back(least);
  }
  auto isOuter = [&](int64_t a, int64_t b) { return distances[a] > distances[b]; };
  if (llvm::is_sorted(moving, isOuter))
    return;
  Order order = llvm::to_vector(llvm::seq(std::ssize(distances)));
  sortStably(order, isOuter);
  storeInOrder(last, order);
}

static void chooseLayout(const Group &group) {
  if (group.last().getNumResults() != 1 || group.parallel.empty())
    return;
  if (SmallVector<unsigned> columns = columnsOfWeights(group); !columns.empty())
    return placeResult(group,
                       [&](unsigned loop) { return llvm::is_contained(columns, loop) ? 0 : 1; });
  // A short innermost loop would leave most lanes spare.
  constexpr int64_t enough = 8;
  const Access *leader = leaderOf(group);
  auto distance = [&](unsigned loop) { return distanceAlong(*leader, loop, group); };
  // With many inputs to gather, one transpose of the result costs less.
  constexpr size_t manyInputs = 9;
  if (leader && (group.inputs.size() >= manyInputs || feedsKernels(group.last().getResult(0))) &&
      llvm::all_of(group.parallel,
                   [&](unsigned loop) {
                     return leader->dependsOn(loop) ||
                            linalg::GenericOp(group.root).hasIndexSemantics();
                   }) &&
      llvm::any_of(group.parallel, [&](unsigned loop) {
        return distance(loop) == 1 && group.loops.extents[loop] >= enough;
      }))
    placeResult(group, [&](unsigned loop) {
      return leader->dependsOn(loop) ? distance(loop) : INT64_MAX - 1;
    });
}

/// Takes the terms in the order in which the leader holds them.
static void orderTerms(const Group &group) {
  const Access *leader = leaderOf(group);
  if (!leader || !llvm::all_of(llvm::seq<unsigned>(group.starts.size()),
                               [&](unsigned output) { return combinerOf(group.root, output); }))
    return;
  SmallVector<unsigned> sorted = group.reduced;
  sortStably(sorted, [&](unsigned a, unsigned b) {
    return distanceAlong(*leader, a, group) > distanceAlong(*leader, b, group);
  });
  if (sorted == group.reduced)
    return;
  auto loops = llvm::to_vector(llvm::seq<unsigned>(group.loops.extents.size()));
  for (auto [place, loop] : llvm::zip(group.reduced, sorted))
    loops[place] = loop;
  IRRewriter rewriter(group.root->getContext());
  std::ignore = linalg::interchangeGenericOp(rewriter, group.root, loops);
}

namespace {

struct ChooseLayouts : impl::ChooseLayoutsBase<ChooseLayouts> {
  void runOnOperation() override {
    DenseSet<Operation *> taken;
    for (linalg::GenericOp op : outermostGenerics(getOperation())) {
      std::optional<Group> group =
          taken.contains(op) || onlyMoves(op) ? std::nullopt : kernelGroupOf(op, taken);
      if (!group)
        continue;
      taken.insert_range(group->epilogueOps());
      chooseLayout(*group);
      orderTerms(*group);
    }
  }
};

} // namespace

} // namespace lockstep::cpu
