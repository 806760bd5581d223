#include "compiler/cpu/kernels/Nest.h"

#include "compiler/Sorting.h"
#include "compiler/cpu/kernels/Schedule.h"
#include "compiler/intrinsics/calls/Place.h"

#include <numeric>

using namespace mlir;

namespace lockstep::cpu {

using Loops = SmallVector<unsigned>;

std::optional<Group> kernelGroupOf(linalg::GenericOp op, const DenseSet<Operation *> &taken) {
  // Bodies are followed by recursion.
  auto isShort = [](Operation *each) {
    constexpr size_t longestBody = 2000;
    return each->getRegion(0).front().getOperations().size() <= longestBody;
  };
  if (!op.hasPureTensorSemantics() || !isLaneWise(op) || !isShort(op))
    return std::nullopt;
  bool fuses = wishOf(op, "fuse").value_or(1) != 0;
  return Group::of(
      op, [&](Operation *next) { return fuses && isShort(next) && !taken.contains(next); });
}

static SmallVector<Access *> accessesOf(Group &group) {
  SmallVector<Access *> all(
      llvm::make_pointer_range(llvm::concat<Access>(group.inputs, group.starts, group.outputs)));
  for (Group::Stage &stage : group.epilogue)
    for (std::optional<Access> &operand : stage.operands)
      if (operand)
        all.push_back(&*operand);
  return all;
}

/// Writes every index in other dimensions. `point` gives the old ones.
static void substitute(Nest &nest, const Indices &point, const Ranges &ranges) {
  auto rewrite = [&](MutableArrayRef<AffineExpr> indices) {
    for (AffineExpr &index : indices)
      index = ranges.simplify(index.replaceDims(point));
  };
  for (Access *access : accessesOf(nest.group)) {
    rewrite(access->offset);
    rewrite(access->guards);
  }
  for (Group::Stage &stage : nest.group.epilogue)
    rewrite(stage.loops);
  rewrite(nest.rootLoops);
  nest.group.loops = ranges;
}

/// Those that the code computes.
static Indices usedIndices(Nest &nest, const Access *except = nullptr) {
  Indices all;
  for (const Access *access : accessesOf(nest.group)) {
    if (access == except)
      continue;
    all.push_back(access->offset);
    all.append(access->guards);
  }
  auto addCounters = [&](linalg::GenericOp op, const Indices &loops) {
    for (linalg::IndexOp index : op.getBody()->getOps<linalg::IndexOp>())
      all.push_back(loops[index.getDim()]);
  };
  addCounters(nest.group.root, nest.rootLoops);
  for (const Group::Stage &stage : nest.group.epilogue)
    addCounters(stage.op, stage.loops);
  return all;
}

/// A loop, and the length of an inner part of it that would take a division out of `index`.
static std::optional<std::pair<unsigned, int64_t>> findCut(AffineExpr index, const Ranges &loops) {
  std::optional<std::pair<unsigned, int64_t>> found;
  index.walk([&](AffineExpr part) {
    if (part.getKind() != AffineExprKind::Mod && part.getKind() != AffineExprKind::FloorDiv)
      return;
    auto division = cast<AffineBinaryOpExpr>(part);
    int64_t divisor = cast<AffineConstantExpr>(division.getRHS()).getValue();
    for (auto [atom, multiple] : loops.termsOf(division.getLHS()).multiples) {
      auto loop = dyn_cast<AffineDimExpr>(atom);
      int64_t length = divisor / std::gcd(multiple, divisor);
      int64_t extent = loop ? loops.extents[loop.getPosition()] : 0;
      if (!found && length > 1 && length < extent && extent % length == 0)
        found = {loop.getPosition(), length};
    }
  });
  return found;
}

/// Reshapes leave quotients and remainders, most of which go when a loop is cut in two.
static bool cutOneLoop(Nest &nest) {
  Group &group = nest.group;
  for (AffineExpr index : usedIndices(nest)) {
    auto cut = findCut(index, group.loops);
    if (!cut)
      continue;
    auto [loop, length] = *cut;
    Ranges ranges = group.loops;
    unsigned inner = ranges.extents.size();
    Indices point(AffineMap::getMultiDimIdentityMap(inner, ranges.context).getResults());
    point[loop] = point[loop] * length + getAffineDimExpr(inner, ranges.context);
    ranges.extents[loop] /= length;
    ranges.extents.push_back(length);
    Loops &list = llvm::is_contained(group.reduced, loop) ? group.reduced : group.parallel;
    list.insert(llvm::find(list, loop) + 1, inner);
    substitute(nest, point, ranges);
    return true;
  }
  return false;
}

/// Takes from the end of `loops` as many as the indices cannot tell from one loop.
static Loops takeRun(Loops &loops, const Indices &indices, const Group &group) {
  Loops run;
  auto continues = [&](AffineExpr index) {
    std::optional<int64_t> inner = group.loops.strideOf(index, run.back());
    return inner && group.loops.strideOf(index, loops.back()) == *inner * group.countOf(run);
  };
  while (!loops.empty() && (run.empty() || llvm::all_of(indices, continues)))
    run.insert(run.begin(), loops.pop_back_val());
  return run;
}

static SmallVector<unsigned> inputsThatVary(const Group &group, ArrayRef<unsigned> loops) {
  return llvm::filter_to_vector(llvm::seq<unsigned>(group.inputs.size()), [&](unsigned input) {
    return llvm::any_of(loops, [&](unsigned loop) { return group.inputs[input].dependsOn(loop); });
  });
}

static std::optional<unsigned> findPanelInput(const Group &group) {
  if (group.reduced.empty() || group.parallel.empty() || group.starts.size() != 1 ||
      !intrinsics::isWholeBytes(group.starts[0].element))
    return std::nullopt;
  SmallVector<unsigned> varying = inputsThatVary(group, group.parallel.back());
  if (varying.size() != 1 || !group.inputs[varying[0]].isInMemory() ||
      !intrinsics::isWholeBytes(group.inputs[varying[0]].element))
    return std::nullopt;
  return varying[0];
}

/// Takes the loops along which the only input lies that lanes would gather, if there are such.
static Loops takeTurnedRows(Nest &nest, unsigned column) {
  constexpr int64_t fewest = 4;
  Group &group = nest.group;
  auto gathered = llvm::filter_to_vector(inputsThatVary(group, column), [&](unsigned input) {
    return group.loops.strideOf(group.inputs[input].offset, column).value_or(0) > fewest;
  });
  if (gathered.size() != 1 || !intrinsics::isWholeBytes(group.inputs[gathered[0]].element))
    return {};
  const Access &input = group.inputs[gathered[0]];
  auto *along = llvm::find_if(
      group.parallel, [&](unsigned loop) { return group.loops.strideOf(input.offset, loop) == 1; });
  if (along == group.parallel.end())
    return {};
  Loops before(group.parallel.begin(), along + 1);
  Indices indices = input.guards;
  indices.push_back(input.offset);
  Loops rows = takeRun(before, indices, group);
  if (std::min(group.countOf(rows), group.loops.extents[column]) < fewest)
    return {};
  llvm::erase_if(group.parallel, [&](unsigned loop) { return llvm::is_contained(rows, loop); });
  nest.turnedInput = gathered[0];
  return rows;
}

static void sortLoops(Nest &nest) {
  Group &group = nest.group;
  unsigned count = group.loops.extents.size();
  sortStably(group.parallel, [&](unsigned a, unsigned b) {
    AffineExpr offset = group.outputs.front().offset;
    return groups::stepAlong(offset, a, count) > groups::stepAlong(offset, b, count);
  });
  nest.panelInput = findPanelInput(group);
  // Packing puts a constant in any order. Other inputs are better copied by whole vectors.
  const Access *panel = nest.panelInput ? &group.inputs[*nest.panelInput] : nullptr;
  bool isConstant = panel && ConstantTable::of(*panel, group.loops);
  Loops columns = takeRun(group.parallel, usedIndices(nest, panel), group);

  SmallVector<Loops> lists;
  Loops rows;
  SmallVector<unsigned> varying = inputsThatVary(group, columns);
  if (group.reduced.empty() && !columns.empty())
    rows = takeTurnedRows(nest, columns.back());
  for (unsigned loop : group.parallel) {
    if (nest.turnedInput ||
        llvm::any_of(varying, [&](unsigned input) { return group.inputs[input].dependsOn(loop); }))
      lists.push_back({loop});
    else
      rows.push_back(loop);
  }
  nest.row = lists.size();
  nest.column = nest.row + 1;
  lists.append({rows, columns});
  Indices indices = usedIndices(nest, isConstant ? panel : nullptr);
  for (Loops left = group.reduced; !left.empty();)
    lists.insert(lists.begin() + nest.column + 1, takeRun(left, indices, group));

  auto [point, ranges] = group.flatten(SmallVector<ArrayRef<unsigned>>(lists.begin(), lists.end()));
  substitute(nest, point, ranges);
  group.parallel = group.reduced = {};
}

/// Whether `lockstep-prepare-byte-products` has given the op the form that the instruction takes.
static bool suits(const ByteProduct &product, const Nest &nest,
                  const intrinsics::LaneProducts &kind) {
  const Access &values = nest.group.inputs[product.values];
  unsigned innermost = nest.group.loops.extents.size() - 1;
  return nest.weights && nest.panelInput == product.weights && values.guards.empty() &&
         values.element.isInteger(kind.factorBits) &&
         elementBits(nest.group.inputs[product.weights].element) <= kind.factorBits &&
         nest.strideOf(values, innermost) == 1 &&
         nest.extent(innermost) % kind.termsPerLane() == 0 &&
         product.hasSignedValues == kind.takesSignedValues(product.hasSignedWeights);
}

static int64_t stepsInRegister(const Nest &nest, VectorUnit unit) {
  if (nest.group.inputs.size() != 2)
    return 1;
  const Access &values = nest.group.inputs[1 - nest.panelInput.value_or(0)];
  int64_t steps = unit.bits / 8 / (elementBytes(values.element) * nest.termsPerStep);
  bool isPlain = values.isInMemory() && values.guards.empty() &&
                 intrinsics::isWholeBytes(values.element) &&
                 nest.strideOf(values, nest.terms().back()) == 1;
  return isPlain && steps == nest.lanes && nest.steps().back() >= steps ? steps : 1;
}

Nest Nest::of(const Group &group, const Processor &processor) {
  Nest nest{group, Indices(AffineMap::getMultiDimIdentityMap(group.loops.extents.size(),
                                                             group.loops.context)
                               .getResults())};
  while (cutOneLoop(nest)) {
  }
  sortLoops(nest);

  int64_t widest = 1;
  for (const Access &access : llvm::concat<const Access>(group.inputs, group.starts))
    widest = std::max(widest, elementBytes(access.element));
  nest.lanes = std::clamp<int64_t>(processor.unit.bits / 8 / widest, 1,
                                   llvm::PowerOf2Ceil(nest.extent(nest.column)));
  // A larger square would not fit the registers.
  constexpr int64_t largestSquare = 16;
  if (nest.turnedInput)
    nest.lanes = std::min<int64_t>({nest.lanes, largestSquare, processor.unit.registers / 2,
                                    static_cast<int64_t>(llvm::bit_floor<uint64_t>(std::min(
                                        nest.extent(nest.row), nest.extent(nest.column))))});
  if (!nest.panelInput)
    return nest;
  // Overlapping windows would make a packed constant many times larger.
  constexpr int64_t mostGrowth = 4;
  nest.weights = ConstantTable::of(nest.group.inputs[*nest.panelInput], nest.group.loops);
  if (nest.weights && llvm::product_of(nest.group.loops.extents) / nest.extent(nest.row) >
                          mostGrowth * nest.weights->size())
    nest.weights.reset();
  if (std::optional<ByteProduct> product = ByteProduct::of(group);
      product && processor.products && suits(*product, nest, *processor.products)) {
    nest.product = product;
    nest.lanes = processor.products->lanes;
    nest.termsPerStep = processor.products->termsPerLane();
  }
  if (processor.multipliesByLane)
    nest.stepsPerLoad = stepsInRegister(nest, processor.unit);
  return nest;
}

SmallVector<int64_t> Nest::steps() const {
  SmallVector<int64_t> counts = group.extentsOf(terms());
  if (!counts.empty())
    counts.back() /= termsPerStep;
  return counts;
}

} // namespace lockstep::cpu
