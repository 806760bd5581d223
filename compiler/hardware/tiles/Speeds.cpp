#include "compiler/hardware/tiles/Speeds.h"

#include "compiler/hardware/Operators.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/linalg/SplitRowSums.h"
#include "compiler/hardware/resources/CellCosts.h"
#include "compiler/hardware/tiles/Interleaving.h"
#include "compiler/hardware/tiles/Pairing.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;

namespace lockstep::hardware {

/// Operators that take no DSP still take logic.
static constexpr int64_t maxLanesWithoutDsp = 64;
static constexpr int64_t maxLanes = 4096;
static constexpr size_t mostUnrolls = 32;

static bool tokensFit(linalg::GenericOp generic, const Nest &nest, ArrayRef<int64_t> unroll) {
  return llvm::all_of(generic->getOpOperands(), [&](OpOperand &operand) {
    if (!isStreamed(operand.get()) && !generic.isDpsInit(&operand))
      return true;
    int64_t size = computeProduct(Nest::tileOf(nest.maps()[operand.getOperandNumber()], unroll));
    Type element = getElementTypeOrSelf(operand.get());
    // A weight is stored tile by tile, over as many ports as that takes.
    if (isStreamed(operand.get()) && View::of(operand.get()).isPackable())
      return size <= maxLanes;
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
      elements += wiredLanes(operand.get(), Nest::tileOf(map, unroll));
  return elements;
}

bool isFromTask(Value input) {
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

FailureOr<Speeds> listSpeeds(linalg::GenericOp generic, const Board &board, int64_t budget,
                             int64_t lutShare, Aim aim) {
  if (failed(requireLegalized(generic)))
    return failure();
  FailureOr<Schedule> given = Schedule::of(generic);
  if (failed(given))
    return failure();
  ValueRanges ranges;
  Nest nest(generic);
  int64_t grain = computeProduct(nest.grain());
  auto [lane, boardLuts] = laneCostOf(generic, nest, board, ranges);
  Speeds node{generic, lane};
  std::optional<Pairing> pairing = lane.dsp == 1 ? Pairing::of(generic) : std::nullopt;
  int64_t mostLanes = lane.dsp == 0 ? maxLanesWithoutDsp
                                    : std::min(maxLanes, budget / lane.dsp * (pairing ? 2 : 1));
  if (nest.instruction())
    mostLanes = std::min(mostLanes, Instruction::mostIterations / grain);
  // The DSP budget bounds what goes with each DSP, but not a lane that is mostly logic.
  if (int64_t logic =
          boardLuts - lane.dsp * (board.resources.lut / std::max<int64_t>(1, budget) / 2);
      logic > 0)
    mostLanes = std::min(mostLanes, lutShare / logic);
  node.choices = listChoices(generic, nest, *given, mostLanes);
  auto pairs = [&](const Choice &choice) { return pairing && pairing->within(choice.unroll); };
  node.pairsLanes = llvm::any_of(node.choices, pairs);
  if (node.pairsLanes)
    llvm::erase_if(node.choices,
                   [&](const Choice &each) { return each.lanes > 1 && !pairs(each); });
  int64_t recurrence = recurrenceOf(generic, board, ranges);
  bool triesWhole = recurrence > 1 && joinsTasks(generic) && !generic->hasAttr(interleaveAttribute);
  // Of a few rows, those that took turns would all have to come before the first is done.
  constexpr int64_t fewRows = 256;
  bool takesRowByRow = aim == Aim::Latency && reducesRows(generic) &&
                       computeProduct(nest.extents().drop_back()) < fewRows;
  for (Choice &choice : node.choices) {
    choice.interleaves = generic->hasAttr(interleaveAttribute)
                             ? std::vector{given->interleave}
                             : listInterleaves(nest, takesRowByRow ? choice.unroll : given->tile,
                                               choice.unroll, recurrence);
    if (SmallVector<int64_t> whole = interleaveWhole(nest, given->tile, choice.unroll);
        triesWhole && !takesRowByRow && computeProduct(whole) <= maxTurns &&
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

Candidates candidatesOf(const Speeds &node, Speed speed) {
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

} // namespace lockstep::hardware
