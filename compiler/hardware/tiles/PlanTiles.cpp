#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/tiles/Nest.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_PLANTILES
#include "compiler/hardware/TensorPasses.h.inc"

/// Enough to be quick, and few enough to simulate in seconds.
static constexpr int64_t defaultDsp = 256;
/// Operators that take no DSP still take logic.
static constexpr int64_t maxLanesWithoutDsp = 64;
static constexpr int64_t maxLanes = 4096;

namespace {

struct Choice {
  SmallVector<int64_t> unroll;
  int64_t lanes = 1;
};

struct Node {
  linalg::GenericOp generic;
  int64_t work = 1;
  int64_t dspPerLane = 0;
  std::vector<Choice> choices; ///< By rising lanes; among equals, inner loops unrolled last.

  /// The fewest lanes that finish in `cycles`, or else the most there can be.
  int64_t lanesFor(int64_t cycles) const {
    auto found = llvm::find_if(choices, [&](const Choice &c) { return work / c.lanes <= cycles; });
    return (found == choices.end() ? choices.back() : *found).lanes;
  }
};

} // namespace

static bool isStreamed(Value operand) {
  return isa<ShapedType>(operand.getType()) && !operand.getDefiningOp<tensor::EmptyOp>() &&
         !denseConstant(operand);
}

static bool tokensFit(linalg::GenericOp generic, ArrayRef<int64_t> unroll) {
  return llvm::all_of(generic->getOpOperands(), [&](OpOperand &operand) {
    if (!isStreamed(operand.get()) && !generic.isDpsInit(&operand))
      return true;
    int64_t size = computeProduct(Nest::tileOf(generic.getMatchingIndexingMap(&operand), unroll));
    return size <= maxBanks &&
           size * elementBits(getElementTypeOrSelf(operand.get())) <= maxTokenBits;
  });
}

static std::vector<Choice> listChoices(linalg::GenericOp generic, int64_t mostLanes) {
  Nest nest(generic);
  std::vector<Choice> choices{{SmallVector<int64_t>(nest.extents().size(), 1), 1}};
  for (auto [loop, extent] : llvm::enumerate(nest.extents())) {
    if (!nest.canUnroll(loop))
      continue;
    for (size_t earlier = 0, count = choices.size(); earlier < count; ++earlier)
      for (int64_t factor = 2; factor <= std::min(extent, mostLanes / choices[earlier].lanes);
           ++factor) {
        if (extent % factor != 0)
          continue;
        Choice wider = choices[earlier];
        wider.unroll[loop] = factor;
        wider.lanes *= factor;
        if (tokensFit(generic, wider.unroll))
          choices.push_back(std::move(wider));
      }
  }
  llvm::sort(choices, [](const Choice &a, const Choice &b) {
    return std::tie(a.lanes, b.unroll) < std::tie(b.lanes, a.unroll);
  });
  return choices;
}

/// The tile in which an operand is made, if a planned generic makes it.
static std::optional<SmallVector<int64_t>> producedTile(Value operand) {
  if (auto pad = operand.getDefiningOp<tensor::PadOp>())
    operand = pad.getSource();
  auto producer = operand.getDefiningOp<linalg::GenericOp>();
  if (!producer)
    return std::nullopt;
  return Nest::tileOf(producer.getIndexingMapMatchingResult(cast<OpResult>(operand)),
                      producer->getAttrOfType<DenseI64ArrayAttr>(unrollAttribute));
}

/// Ranks choices of equal speed by their wiring: token widths and the banks of converters.
static int64_t wiringCost(linalg::GenericOp generic, const Nest &nest, const Choice &choice) {
  int64_t cost = 0;
  for (OpOperand &operand : generic->getOpOperands()) {
    if (!isStreamed(operand.get()) && !generic.isDpsInit(&operand))
      continue;
    AffineMap map = generic.getMatchingIndexingMap(&operand);
    SmallVector<int64_t> tile = Nest::tileOf(map, choice.unroll);
    int64_t size = computeProduct(tile);
    auto made = producedTile(operand.get());
    // Without a producer the other side is memory, which moves rows.
    int64_t banks = made ? countBanks(*made, tile) : size / (tile.empty() ? 1 : tile.back());
    cost += size + (banks > maxBanks ? 100 : 2) * banks;
  }
  // Tasks overlap along the outermost loop, and unrolling it makes each hand-over that much later.
  const auto *outermost =
      llvm::find_if(nest.order(), [&](unsigned loop) { return nest.extents()[loop] > 1; });
  return outermost == nest.order().end() ? cost : cost * choice.unroll[*outermost];
}

/// No task can usefully be faster than the slowest DMA or the slowest task.
static int64_t leastUsefulCycles(func::FuncOp function, ArrayRef<Node> nodes, const Board &board) {
  int64_t cycles = 1;
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))
    if (auto tensor = dyn_cast<RankedTensorType>(type); tensor && tensor.hasStaticShape())
      cycles = std::max(cycles, tensor.getNumElements() / memoryRuns(tensor, board).back() *
                                    board.memory.interval);
  for (const Node &node : nodes)
    cycles = std::max(cycles, node.work / node.choices.back().lanes);
  // Tasks that cannot overlap add up, so some speed beyond that still pays.
  return std::max<int64_t>(1, cycles / 4);
}

static FailureOr<Node> describe(linalg::GenericOp generic, const Board &board, int64_t budget) {
  if (failed(requireLegalized(generic)))
    return failure();
  Node node{.generic = generic, .work = computeProduct(generic.getStaticLoopRanges())};
  ValueRanges ranges;
  for (Operation &op : *generic.getBody())
    node.dspPerLane += dspPerLane(&op, board, ranges);
  if (!generic->hasAttr(unrollAttribute)) {
    node.choices =
        listChoices(generic, node.dspPerLane == 0 ? maxLanesWithoutDsp
                                                  : std::min(maxLanes, budget / node.dspPerLane));
    return node;
  }
  auto given = unrollFactors(generic);
  if (failed(given))
    return failure();
  node.choices = {{*given, computeProduct(*given)}};
  return node;
}

/// Lanes for each node: first the least common time that the budget allows, then what is left of
/// the budget goes to whichever node it speeds up most.
static SmallVector<int64_t> shareLanes(ArrayRef<Node> nodes, int64_t budget, int64_t floor) {
  auto dspAt = [&](int64_t cycles) {
    int64_t dsp = 0;
    for (const Node &node : nodes)
      dsp += node.dspPerLane * node.lanesFor(cycles);
    return dsp;
  };
  int64_t cycles = floor;
  for (int64_t enough = INT64_MAX / 2; cycles < enough;) {
    int64_t middle = cycles + (enough - cycles) / 2;
    if (dspAt(middle) <= budget)
      enough = middle;
    else
      cycles = middle + 1;
  }
  SmallVector<int64_t> lanes;
  for (const Node &node : nodes)
    lanes.push_back(node.lanesFor(node.dspPerLane == 0 ? std::max(floor, cycles / 2) : cycles));

  for (int64_t spare = budget - dspAt(cycles);;) {
    size_t best = 0;
    int64_t bestLanes = 0;
    int64_t bestGain = cycles / 8; // Smaller gains are not worth their DSPs.
    for (auto [position, node] : llvm::enumerate(nodes)) {
      int64_t time = node.work / lanes[position];
      int64_t more = node.lanesFor(time - 1);
      int64_t extra = (more - lanes[position]) * node.dspPerLane;
      if (time > floor && extra > 0 && extra <= spare && time - node.work / more > bestGain)
        std::tie(best, bestLanes, bestGain) = std::tuple(position, more, time - node.work / more);
    }
    if (bestLanes == 0)
      return lanes;
    spare -= (bestLanes - lanes[best]) * nodes[best].dspPerLane;
    lanes[best] = bestLanes;
  }
}

static LogicalResult plan(func::FuncOp function, const Board &board, int64_t budget) {
  std::vector<Node> nodes;
  int64_t leastDsp = 0;
  for (auto generic : function.getOps<linalg::GenericOp>()) {
    FailureOr<Node> node = describe(generic, board, std::max(budget, defaultDsp));
    if (failed(node))
      return failure();
    leastDsp += node->dspPerLane * node->choices.front().lanes;
    nodes.push_back(std::move(*node));
  }
  if (budget < 0)
    budget = std::min(board.resources.dsp, std::max(defaultDsp, leastDsp));
  if (leastDsp > budget)
    return emitError(function.getLoc()) << "this program needs at least " << leastDsp
                                        << " DSPs, and the budget is " << budget << "; raise --dsp";

  SmallVector<int64_t> lanes = shareLanes(nodes, budget, leastUsefulCycles(function, nodes, board));
  for (auto [node, wanted] : llvm::zip(nodes, lanes)) {
    Nest nest(node.generic);
    const Choice *best = nullptr;
    int64_t bestCost = INT64_MAX;
    for (const Choice &choice : node.choices) {
      // Without DSPs, a few more lanes are cheaper than a converter.
      if (choice.lanes < wanted || choice.lanes > wanted * (node.dspPerLane == 0 ? 2 : 1))
        continue;
      if (int64_t cost = wiringCost(node.generic, nest, choice); cost <= bestCost)
        std::tie(best, bestCost) = std::pair(&choice, cost);
    }
    node.generic->setAttr(unrollAttribute,
                          DenseI64ArrayAttr::get(function.getContext(), best->unroll));
  }
  return success();
}

namespace {

struct PlanTiles : impl::PlanTilesBase<PlanTiles> {
  using PlanTilesBase::PlanTilesBase;

  void runOnOperation() override {
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    if (failed(chosen) || failed(forEach<func::FuncOp>(getOperation(), [&](func::FuncOp function) {
          return plan(function, *chosen, std::min<int64_t>(dsp, chosen->resources.dsp));
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
