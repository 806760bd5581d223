#include "compiler/hardware/Operators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/resources/CellCosts.h"
#include "compiler/hardware/tiles/ChooseSchedules.h"
#include "compiler/hardware/tiles/Interleaving.h"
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
/// Tasks that cannot overlap add up, so it still pays to be this much faster than the slowest.
static constexpr int64_t headroom = 4;

namespace {

struct Speed {
  int64_t lanes = 1; ///< Each does one iteration, or one call of an instruction.
  int64_t cycles = 1;

  bool operator==(const Speed &) const = default;
};

struct Choice : Speed {
  SmallVector<int64_t> unroll;
  std::vector<SmallVector<int64_t>> interleaves; ///< Equally fast.
};

struct Node {
  linalg::GenericOp generic;
  Resources lane;              ///< With the DSPs that are charged.
  std::vector<Choice> choices; ///< By rising lanes.
  SmallVector<Speed> speeds;   ///< Each has more lanes than the one before, and is faster.

  /// The fewest lanes that finish in `cycles`, or else the fastest.
  Speed speedFor(int64_t cycles) const {
    const auto *found = llvm::find_if(speeds, [&](Speed speed) { return speed.cycles <= cycles; });
    return found == speeds.end() ? speeds.back() : *found;
  }
};

} // namespace

static bool tokensFit(linalg::GenericOp generic, const Nest &nest, ArrayRef<int64_t> unroll) {
  return llvm::all_of(generic->getOpOperands(), [&](OpOperand &operand) {
    if (!isStreamed(operand.get()) && !generic.isDpsInit(&operand))
      return true;
    int64_t size = computeProduct(Nest::tileOf(nest.maps()[operand.getOperandNumber()], unroll));
    Type element = getElementTypeOrSelf(operand.get());
    // A floating lane is so large that a second FIFO beside it hardly counts.
    int64_t fifos = isa<FloatType>(element) ? 2 : 1;
    return size <= maxBanks && size * elementBits(element) <= fifos * maxTokenBits;
  });
}

static std::vector<Choice> listChoices(linalg::GenericOp generic, const Nest &nest,
                                       const Schedule &given, int64_t mostLanes) {
  std::vector<Choice> choices{
      {{computeProduct(given.unroll) / computeProduct(nest.grain())}, given.unroll}};
  if (generic->hasAttr(unrollAttribute))
    return choices;
  for (auto [loop, extent] : llvm::enumerate(nest.extents())) {
    if (!nest.canUnroll(loop))
      continue;
    for (size_t earlier = 0, count = choices.size(); earlier < count; ++earlier)
      for (int64_t factor = 2; factor <= std::min(extent, mostLanes / choices[earlier].lanes);
           ++factor) {
        if (int64_t step = factor * nest.grain()[loop] * given.interleave[loop];
            extent % step != 0 || given.tile[loop] % step != 0)
          continue;
        Choice wider = choices[earlier];
        wider.unroll[loop] *= factor;
        wider.lanes *= factor;
        if (tokensFit(generic, nest, wider.unroll))
          choices.push_back(std::move(wider));
      }
  }
  llvm::erase_if(choices, [&](const Choice &choice) { return !nest.keepsOrder(choice.unroll); });
  llvm::sort(choices, [](const Choice &a, const Choice &b) { return a.lanes < b.lanes; });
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

/// No task can usefully be faster than the slowest DMA or the slowest task.
static int64_t leastUsefulCycles(func::FuncOp function, ArrayRef<Node> nodes,
                                 const MemoryLimits &memory) {
  int64_t cycles = 1;
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))
    if (auto tensor = dyn_cast<RankedTensorType>(type); tensor && tensor.hasStaticShape())
      cycles = std::max(cycles, tensor.getNumElements() / memory.runsOf(tensor, true).back() *
                                    memory.intervalOf(true));
  for (const Node &node : nodes)
    cycles = std::max(cycles, node.speeds.back().cycles);
  // On chip nothing else stops a small program from spending every DSP to save less time than its
  // pipelines take to fill.
  constexpr int64_t fillCycles = 64;
  return std::max<int64_t>(memory.ports.isOnChip ? fillCycles : 1, cycles / headroom);
}

/// Extents with few divisors leave gaps between speeds. An elementwise task overlaps with its
/// neighbours, so once it keeps up with the slowest, a far faster one would only need converters.
static void dropOvershoots(Node &node, int64_t floor) {
  if (node.generic.getNumReductionLoops() > 0)
    return;
  auto *enough = llvm::find_if(node.speeds, [&](Speed speed) { return speed.cycles <= floor; });
  if (enough != node.speeds.begin() && enough != node.speeds.end() &&
      std::prev(enough)->cycles / headroom <= floor && enough->cycles * 2 < floor)
    node.speeds.erase(enough, node.speeds.end());
}

static bool isFromTask(Value input) {
  return isStreamed(input) && View::of(input).source.getDefiningOp<linalg::GenericOp>();
}

/// Whether the generic needs the results of several others. It can follow them all only by taking
/// its reductions outermost; else it waits for the whole of one.
static bool joinsTasks(linalg::GenericOp generic) {
  return llvm::count_if(generic.getInputs(), isFromTask) > 1;
}

/// What a lane takes, and its LUTs at the board's rates alone.
static std::pair<Resources, int64_t> laneCostOf(linalg::GenericOp generic, const Nest &nest,
                                                const Board &board, ValueRanges &ranges) {
  if (const Instruction *instruction = nest.instruction(); instruction && instruction->module)
    return {instruction->cost, instruction->cost.lut};
  Resources lane;
  int64_t cellLuts = 0;
  for (Operation &op : *generic.getBody()) {
    Resources own = costPerLane(&op, board, ranges);
    lane += own;
    cellLuts += hasCell(&op) ? cellCost(&op, ranges).lut : own.lut;
  }
  int64_t grain = computeProduct(nest.grain());
  // One plan serves both our cells and the vendor's.
  Resources most{.dsp = lane.dsp, .lut = std::max(lane.lut, cellLuts), .ff = lane.ff};
  return {most * grain, lane.lut * grain};
}

static FailureOr<Node> describe(linalg::GenericOp generic, const Board &board, int64_t budget,
                                int64_t lutShare) {
  if (failed(requireLegalized(generic)))
    return failure();
  FailureOr<Schedule> given = Schedule::of(generic);
  if (failed(given))
    return failure();
  ValueRanges ranges;
  Nest nest(generic);
  int64_t grain = computeProduct(nest.grain());
  auto [lane, boardLuts] = laneCostOf(generic, nest, board, ranges);
  Node node{generic, lane};
  int64_t mostLanes = lane.dsp == 0 ? maxLanesWithoutDsp : std::min(maxLanes, budget / lane.dsp);
  if (nest.instruction())
    mostLanes = std::min(mostLanes, Instruction::mostIterations / grain);
  // The DSP budget bounds what goes with each DSP, but not a lane that is mostly logic.
  if (int64_t logic =
          boardLuts - lane.dsp * (board.resources.lut / std::max<int64_t>(1, budget) / 2);
      logic > 0)
    mostLanes = std::min(mostLanes, lutShare / logic);
  node.choices = listChoices(generic, nest, *given, mostLanes);
  int64_t recurrence = recurrenceOf(generic, board, ranges);
  bool triesWhole = recurrence > 1 && joinsTasks(generic) && !generic->hasAttr(interleaveAttribute);
  for (Choice &choice : node.choices) {
    choice.interleaves = generic->hasAttr(interleaveAttribute)
                             ? std::vector{given->interleave}
                             : listInterleaves(nest, given->tile, choice.unroll, recurrence);
    if (SmallVector<int64_t> whole = interleaveWhole(nest, given->tile, choice.unroll);
        triesWhole && computeProduct(whole) <= maxTurns &&
        !llvm::is_contained(choice.interleaves, whole))
      choice.interleaves.push_back(whole);
    choice.cycles = computeProduct(nest.extents()) / grain / choice.lanes *
                    intervalOf(nest, choice.unroll, choice.interleaves.front(), recurrence);
    if (!node.speeds.empty() && choice.cycles >= node.speeds.back().cycles)
      continue;
    if (!node.speeds.empty() && choice.lanes == node.speeds.back().lanes)
      node.speeds.pop_back();
    node.speeds.push_back(choice);
  }
  return node;
}

/// For each node, those that do the same work on a tensor that one task makes, itself too. They
/// can share a converter only while they are equally fast.
static std::vector<SmallVector<size_t>> findPeers(ArrayRef<Node> nodes) {
  auto sharedInput = [](linalg::GenericOp generic) {
    auto inputs = generic.getInputs();
    auto found = llvm::find_if(inputs, isFromTask);
    return found == inputs.end() ? generic->getResult(0) : *found;
  };
  auto inputs = llvm::map_to_vector(
      nodes, [&](const Node &node) -> Value { return sharedInput(node.generic); });
  std::vector<SmallVector<size_t>> peers(nodes.size());
  for (auto [node, input, own] : llvm::zip(nodes, inputs, peers))
    for (auto [position, other, otherInput] : llvm::enumerate(nodes, inputs))
      if (input == otherInput && node.lane.dsp == other.lane.dsp && node.speeds == other.speeds)
        own.push_back(position);
  return peers;
}

/// Lanes for each node: first the least common time that the budget allows, then what is left of
/// the budget goes to whichever node it speeds up most.
static SmallVector<Speed> shareLanes(ArrayRef<Node> nodes, const Resources &budget, int64_t floor) {
  auto speedAt = [&](const Node &node, int64_t cycles) {
    return node.speedFor(node.lane.dsp == 0 ? std::max(floor, cycles / 2) : cycles);
  };
  auto usedAt = [&](int64_t cycles) {
    Resources used;
    for (const Node &node : nodes)
      used += node.lane * speedAt(node, cycles).lanes;
    return used;
  };
  int64_t cycles = floor;
  for (int64_t enough = INT64_MAX / 2; cycles < enough;) {
    int64_t middle = cycles + (enough - cycles) / 2;
    if (usedAt(middle).fitsIn(budget))
      enough = middle;
    else
      cycles = middle + 1;
  }
  auto speeds = llvm::map_to_vector(nodes, [&](const Node &node) { return speedAt(node, cycles); });

  std::vector<SmallVector<size_t>> peers = findPeers(nodes);
  for (Resources used = usedAt(cycles);;) {
    std::optional<std::pair<size_t, Speed>> best;
    int64_t bestGain = cycles / 8; // Smaller gains are not worth their DSPs.
    for (auto [position, node, now] : llvm::enumerate(nodes, speeds)) {
      Speed faster = node.speedFor(now.cycles - 1);
      Resources then = node.lane * ((faster.lanes - now.lanes) * std::ssize(peers[position]));
      then += used;
      int64_t gain = now.cycles - faster.cycles;
      if (now.cycles > floor && then.dsp > used.dsp && gain > bestGain && then.fitsIn(budget))
        std::tie(best, bestGain) = std::pair(std::pair(position, faster), gain);
    }
    if (!best)
      return speeds;
    auto [position, faster] = *best;
    for (size_t peer : peers[position]) {
      used += nodes[peer].lane * (faster.lanes - speeds[peer].lanes);
      speeds[peer] = faster;
    }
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

static Candidates candidatesOf(Node &node, Speed speed) {
  Nest nest(node.generic);
  // Without DSPs, a few more lanes are cheaper than a converter.
  int64_t mostLanes = speed.lanes * (node.lane.dsp == 0 ? 2 : 1);
  auto list = [&](bool withTree, int64_t cycles) {
    SmallVector<const Choice *> found;
    for (const Choice &choice : node.choices)
      if (choice.lanes <= mostLanes && choice.cycles <= cycles &&
          nest.needsSumTree(choice.unroll) == withTree)
        found.push_back(&choice);
    llvm::sort(found, [&](const Choice *a, const Choice *b) {
      return std::pair(wiringOf(node.generic, nest, a->unroll), a->unroll) <
             std::pair(wiringOf(node.generic, nest, b->unroll), b->unroll);
    });
    found.truncate(std::min(found.size(), mostUnrolls));
    return found;
  };
  SmallVector<const Choice *> trees = list(true, speed.cycles);
  // The order of a sum is worth a little time.
  SmallVector<const Choice *> exact =
      list(false, speed.cycles + (trees.empty() ? 0 : speed.cycles / 32));
  Candidates task{node.generic, speed.cycles};
  for (const Choice *choice : llvm::concat<const Choice *>(exact, trees))
    for (const SmallVector<int64_t> &interleave : choice->interleaves)
      task.factors.push_back({choice->unroll, interleave});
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
    leastDsp += node->lane.dsp * node->choices.front().lanes;
    nodes.push_back(std::move(*node));
  }
  // Whoever names a budget wants the most from it.
  Priority priority = budget < 0 ? Priority::OrderOfSums : Priority::Speed;
  if (budget < 0)
    budget = std::min(board.resources.dsp, std::max(defaultDsp, leastDsp + defaultDsp * 3 / 4));
  if (leastDsp > budget)
    return emitError(function.getLoc())
           << "this program needs at least " << leastDsp << " DSPs, and the budget is " << budget
           << (budget < board.resources.dsp ? "; raise --dsp" : "; choose a larger --board");

  MemoryLimits memory = MemoryLimits::of(board, function);
  int64_t floor = leastUsefulCycles(function, nodes, memory);
  for (Node &node : nodes)
    dropOvershoots(node, floor);
  // The rest of the logic is for ports, buffers and values that wait.
  Resources forLanes{.dsp = budget,
                     .lut = board.resources.lut * 7 / 10,
                     .ff = board.resources.ff * 7 / 10,
                     .bram = board.resources.bram / 3,
                     .uram = board.resources.uram / 3};
  SmallVector<Speed> speeds = shareLanes(nodes, forLanes, floor);
  std::vector<Candidates> tasks;
  for (auto [node, speed] : llvm::zip(nodes, speeds))
    tasks.push_back(candidatesOf(node, speed));
  chooseSchedules(tasks, memory, priority);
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
