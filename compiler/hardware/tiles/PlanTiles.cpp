#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/ChooseSchedules.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Channels.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_PLANTILES
#include "compiler/hardware/TensorPasses.h.inc"

/// Enough to be quick, and few enough to simulate in seconds.
static constexpr int64_t defaultDsp = 256;
/// Operators that take no DSP still take logic.
static constexpr int64_t maxLanesWithoutDsp = 64;
static constexpr int64_t maxLanes = 4096;
static constexpr size_t mostUnrolls = 32;

namespace {

struct Choice {
  SmallVector<int64_t> unroll;
  int64_t lanes = 1;
};

struct Node {
  linalg::GenericOp generic;
  int64_t work = 1; ///< The cycles that one lane would take.
  int64_t dspPerLane = 0;
  std::vector<Choice> choices; ///< By rising lanes; among equals, inner loops unrolled last.

  /// The fewest lanes that finish in `cycles`, or else the most there can be.
  int64_t lanesFor(int64_t cycles) const {
    auto found = llvm::find_if(choices, [&](const Choice &c) { return work / c.lanes <= cycles; });
    return (found == choices.end() ? choices.back() : *found).lanes;
  }
};

} // namespace

static bool tokensFit(linalg::GenericOp generic, const Nest &nest, ArrayRef<int64_t> unroll) {
  return llvm::all_of(generic->getOpOperands(), [&](OpOperand &operand) {
    if (!isStreamed(operand.get()) && !generic.isDpsInit(&operand))
      return true;
    int64_t size = computeProduct(Nest::tileOf(nest.maps()[operand.getOperandNumber()], unroll));
    return size <= maxBanks &&
           size * elementBits(getElementTypeOrSelf(operand.get())) <= maxTokenBits;
  });
}

static std::vector<Choice> listChoices(linalg::GenericOp generic, ArrayRef<int64_t> tile,
                                       int64_t mostLanes) {
  Nest nest(generic);
  std::vector<Choice> choices{{SmallVector<int64_t>(nest.extents().size(), 1), 1}};
  for (auto [loop, extent] : llvm::enumerate(nest.extents())) {
    if (!nest.canUnroll(loop))
      continue;
    for (size_t earlier = 0, count = choices.size(); earlier < count; ++earlier)
      for (int64_t factor = 2; factor <= std::min(extent, mostLanes / choices[earlier].lanes);
           ++factor) {
        if (extent % factor != 0 || tile[loop] % factor != 0)
          continue;
        Choice wider = choices[earlier];
        wider.unroll[loop] = factor;
        wider.lanes *= factor;
        if (tokensFit(generic, nest, wider.unroll))
          choices.push_back(std::move(wider));
      }
  }
  llvm::sort(choices, [](const Choice &a, const Choice &b) {
    return std::tie(a.lanes, b.unroll) < std::tie(b.lanes, a.unroll);
  });
  return choices;
}

/// The elements of all the tokens of one iteration.
static int64_t wiringOf(linalg::GenericOp generic, const Nest &nest, ArrayRef<int64_t> unroll) {
  int64_t elements = 0;
  for (auto [operand, map] : llvm::zip(generic->getOpOperands(), nest.maps()))
    if (isStreamed(operand.get()) || generic.isDpsInit(&operand))
      elements += computeProduct(Nest::tileOf(map, unroll));
  return elements;
}

/// The cycles from one step of a reduction to the next: the longest way from an accumulator to its
/// next value.
static int64_t recurrenceOf(linalg::GenericOp generic, const Board &board, ValueRanges &ranges) {
  if (generic.getNumReductionLoops() == 0)
    return 1;
  DenseMap<Value, int64_t> ready;
  for (Value accumulator : generic.getRegionOutputArgs())
    ready[accumulator] = 0;
  int64_t longest = 1;
  for (Operation &op : *generic.getBody()) {
    int64_t start = -1;
    for (Value operand : op.getOperands())
      start = std::max(start, ready.lookup_or(operand, -1));
    if (isa<linalg::YieldOp>(op))
      longest = std::max(longest, start);
    else if (start >= 0)
      for (Value result : op.getResults())
        ready[result] = start + operatorLatency(&op, board, ranges).value_or(0);
  }
  return longest;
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

static FailureOr<Node> describe(linalg::GenericOp generic, const Board &board, int64_t budget,
                                int64_t lutShare) {
  if (failed(requireLegalized(generic)))
    return failure();
  FailureOr<Schedule> given = Schedule::of(generic);
  if (failed(given))
    return failure();
  ValueRanges ranges;
  Resources lane;
  for (Operation &op : *generic.getBody())
    lane += costPerLane(&op, board, ranges);
  Node node{generic,
            computeProduct(generic.getStaticLoopRanges()) * recurrenceOf(generic, board, ranges),
            lane.dsp};
  int64_t mostLanes = lane.dsp == 0 ? maxLanesWithoutDsp : std::min(maxLanes, budget / lane.dsp);
  // The DSP budget bounds what goes with each DSP, but not a lane that is mostly logic.
  if (int64_t logic =
          lane.lut - lane.dsp * (board.resources.lut / std::max<int64_t>(1, budget) / 2);
      logic > 0)
    mostLanes = std::min(mostLanes, lutShare / logic);
  node.choices = generic->hasAttr(unrollAttribute)
                     ? std::vector<Choice>{{given->unroll, computeProduct(given->unroll)}}
                     : listChoices(generic, given->tile, mostLanes);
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

/// Leaves the largest constants in external memory, until the others take a third of the chip.
static void placeConstants(func::FuncOp function, const Board &board) {
  SmallVector<std::pair<int64_t, Operation *>> tables;
  int64_t total = 0;
  for (auto constant : function.getOps<arith::ConstantOp>())
    if (DenseElementsAttr values = denseConstant(constant);
        values && !values.isSplat() && isOnChipConstant(constant)) {
      int64_t bits = dataflow::tokenBits(constant.getType()) * constant.getResult().getNumUses();
      total += bits;
      // A table that is gathered from would be fetched whole anyway.
      if (llvm::all_of(constant->getUsers(), llvm::IsaPred<linalg::GenericOp>))
        tables.emplace_back(bits, constant);
    }
  llvm::sort(tables, [](auto a, auto b) {
    return a.first != b.first ? a.first < b.first : a.second->isBeforeInBlock(b.second);
  });
  for (; !tables.empty() && total > board.onChipBits() / 3; tables.pop_back()) {
    tables.back().second->setAttr(externalAttribute, UnitAttr::get(function.getContext()));
    total -= tables.back().first;
  }
}

static Candidates candidatesOf(Node &node, int64_t lanes) {
  Candidates task{node.generic, node.work / lanes};
  for (const Choice &choice : node.choices)
    // Without DSPs, a few more lanes are cheaper than a converter.
    if (choice.lanes >= lanes && choice.lanes <= lanes * (node.dspPerLane == 0 ? 2 : 1))
      task.unrolls.push_back(choice.unroll);
  Nest nest(node.generic);
  llvm::sort(task.unrolls, [&](const auto &a, const auto &b) {
    return std::pair(wiringOf(node.generic, nest, a), a) <
           std::pair(wiringOf(node.generic, nest, b), b);
  });
  task.unrolls.resize(std::min(task.unrolls.size(), mostUnrolls));
  return task;
}

static LogicalResult plan(func::FuncOp function, const Board &board, int64_t budget) {
  SmallVector<linalg::GenericOp> generics(function.getOps<linalg::GenericOp>());
  if (generics.empty())
    return success();
  placeConstants(function, board);
  std::vector<Node> nodes;
  int64_t leastDsp = 0;
  for (linalg::GenericOp generic : generics) {
    FailureOr<Node> node = describe(generic, board, std::max(budget, defaultDsp),
                                    board.resources.lut / 2 / std::ssize(generics));
    if (failed(node))
      return failure();
    leastDsp += node->dspPerLane * node->choices.front().lanes;
    nodes.push_back(std::move(*node));
  }
  if (budget < 0)
    budget = std::min(board.resources.dsp, std::max(defaultDsp, leastDsp + defaultDsp * 3 / 4));
  if (leastDsp > budget)
    return emitError(function.getLoc()) << "this program needs at least " << leastDsp
                                        << " DSPs, and the budget is " << budget << "; raise --dsp";

  SmallVector<int64_t> lanes = shareLanes(nodes, budget, leastUsefulCycles(function, nodes, board));
  std::vector<Candidates> tasks;
  for (auto [node, count] : llvm::zip(nodes, lanes))
    tasks.push_back(candidatesOf(node, count));
  chooseSchedules(tasks, MemoryLimits::of(board));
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
