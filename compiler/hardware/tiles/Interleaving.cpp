#include "compiler/hardware/tiles/Interleaving.h"

using namespace mlir;

namespace lockstep::hardware {

using Interleave = SmallVector<int64_t>;

int64_t recurrenceOf(linalg::GenericOp generic, const Board &board, ValueRanges &ranges) {
  if (generic.getNumReductionLoops() == 0)
    return 1;
  std::optional<Instruction> instruction = Instruction::of(generic);
  bool accumulates = instruction && instruction->accumulator;
  if (accumulates && instruction->module)
    return std::max<int64_t>(1, instruction->latency);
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
  // A meaning that stands in takes its steps one after the other, unless a tree gives the same.
  return accumulates && !commutativeCombiner(generic, 0) ? longest * instruction->stepCount()
                                                         : longest;
}

int64_t intervalOf(const Nest &nest, ArrayRef<int64_t> unroll, ArrayRef<int64_t> interleave,
                   int64_t recurrence) {
  bool takesSteps = llvm::any_of(
      nest.reductionLoops(), [&](unsigned loop) { return unroll[loop] < nest.extents()[loop]; });
  return takesSteps ? llvm::divideCeilSigned(recurrence, computeProduct(interleave)) : 1;
}

Interleave interleaveWhole(const Nest &nest, ArrayRef<int64_t> tile, ArrayRef<int64_t> unroll) {
  Interleave whole(unroll.size(), 1);
  for (unsigned loop : nest.outputLoops())
    whole[loop] = (tile[loop] == 0 ? nest.extents()[loop] : tile[loop]) / unroll[loop];
  return whole;
}

static std::vector<Interleave> fastestWithin(int64_t mostTurns, const Nest &nest,
                                             ArrayRef<int64_t> tile, ArrayRef<int64_t> unroll,
                                             int64_t recurrence) {
  constexpr size_t mostListed = 3;
  auto interval = [&](const Interleave &each) {
    return intervalOf(nest, unroll, each, recurrence);
  };
  Interleave whole = interleaveWhole(nest, tile, unroll);
  std::vector<Interleave> all{Interleave(unroll.size(), 1)};
  for (unsigned loop : llvm::reverse(nest.outputLoops())) {
    int64_t tiles = whole[loop];
    for (size_t earlier = 0, count = all.size(); earlier < count; ++earlier) {
      Interleave more = all[earlier];
      int64_t most = std::min(tiles, mostTurns / computeProduct(more));
      for (int64_t factor = 2; factor <= most && interval(more) > 1; ++factor)
        if (tiles % factor == 0) {
          more[loop] = factor;
          all.push_back(more);
        }
    }
  }
  // One loop disturbs the order of tiles less than two.
  auto rank = [&](const Interleave &each) {
    return std::tuple(interval(each), -llvm::count(each, 1), computeProduct(each), each);
  };
  llvm::sort(all, [&](const Interleave &a, const Interleave &b) { return rank(a) < rank(b); });
  int64_t least = interval(all.front());
  llvm::erase_if(all, [&](const Interleave &each) { return interval(each) > least; });
  all.resize(std::min(all.size(), mostListed));
  return all;
}

std::vector<Interleave> listInterleaves(const Nest &nest, ArrayRef<int64_t> tile,
                                        ArrayRef<int64_t> unroll, int64_t recurrence) {
  // Each turn holds a tile of sums, so many are taken only where extents have no small divisor.
  constexpr int64_t fewTurns = 64;
  std::vector<Interleave> few = fastestWithin(fewTurns, nest, tile, unroll, recurrence);
  return intervalOf(nest, unroll, few.front(), recurrence) == 1
             ? few
             : fastestWithin(maxTurns, nest, tile, unroll, recurrence);
}

} // namespace lockstep::hardware
