#include "compiler/hardware/tiles/ShareLanes.h"

#include "llvm/ADT/IntEqClasses.h"

#include <set>

using namespace mlir;

namespace lockstep::hardware {

/// For each node, those that do the same work on a tensor that one task makes, itself too. They
/// can share a converter only while they are equally fast.
static std::vector<SmallVector<size_t>> findPeers(ArrayRef<Speeds> nodes) {
  auto sharedInput = [](linalg::GenericOp generic) {
    auto inputs = generic.getInputs();
    auto found = llvm::find_if(inputs, isFromTask);
    return found == inputs.end() ? generic->getResult(0) : *found;
  };
  auto inputs = llvm::map_to_vector(
      nodes, [&](const Speeds &node) -> Value { return sharedInput(node.generic); });
  std::vector<SmallVector<size_t>> peers(nodes.size());
  for (auto [node, input, own] : llvm::zip(nodes, inputs, peers))
    for (auto [position, other, otherInput] : llvm::enumerate(nodes, inputs))
      if (input == otherInput && node.lane.dsp == other.lane.dsp && node.speeds == other.speeds)
        own.push_back(position);
  return peers;
}

static Resources usedBy(ArrayRef<Speeds> nodes, ArrayRef<Speed> speeds) {
  Resources used;
  for (auto [node, speed] : llvm::zip(nodes, speeds))
    used += node.costOf(speed.lanes);
  return used;
}

static Resources costOfStep(const Speeds &node, Speed from, Speed to) {
  Resources more = node.costOf(to.lanes);
  return more += node.costOf(from.lanes) * -1;
}

Balance balanceLanes(ArrayRef<Speeds> nodes, const Resources &budget, int64_t floor) {
  auto speedAt = [&](const Speeds &node, int64_t cycles) {
    return node.speedFor(node.lane.dsp == 0 ? std::max(floor, cycles / 2) : cycles);
  };
  auto usedAt = [&](int64_t cycles) {
    Resources used;
    for (const Speeds &node : nodes)
      used += node.costOf(speedAt(node, cycles).lanes);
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
  return {llvm::map_to_vector(nodes, [&](const Speeds &node) { return speedAt(node, cycles); }),
          cycles};
}

SmallVector<Speed> spendRest(ArrayRef<Speeds> nodes, Balance balance, const Resources &budget,
                             int64_t floor) {
  auto &[speeds, cycles] = balance;

  std::vector<SmallVector<size_t>> peers = findPeers(nodes);
  for (Resources used = usedBy(nodes, speeds);;) {
    std::optional<std::pair<size_t, Speed>> best;
    int64_t bestGain = cycles / 8; // Smaller gains are not worth their DSPs.
    for (auto [position, node, now] : llvm::enumerate(nodes, speeds)) {
      Speed faster = node.speedFor(now.cycles - 1);
      Resources then = costOfStep(node, now, faster) * std::ssize(peers[position]);
      then += used;
      int64_t gain = now.cycles - faster.cycles;
      if (now.cycles > floor && then.dsp > used.dsp && gain > bestGain && then.fitsIn(budget))
        std::tie(best, bestGain) = std::pair(std::pair(position, faster), gain);
    }
    if (!best)
      return speeds;
    auto [position, faster] = *best;
    for (size_t peer : peers[position]) {
      used += costOfStep(nodes[peer], speeds[peer], faster);
      speeds[peer] = faster;
    }
  }
}

/// The share of the budget that it takes, summed over DSPs and LUTs.
static double priceOf(const Resources &cost, const Resources &budget) {
  auto share = [](int64_t part, int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(1, whole));
  };
  // Even a lane of mere wires widens FIFOs and buffers.
  constexpr double leastPrice = 1e-4;
  return leastPrice + share(cost.dsp, budget.dsp) + share(cost.lut, budget.lut);
}

/// The sets of tasks that run side by side. Hurrying one of them alone gains nothing.
static std::vector<SmallVector<size_t>> findStages(const CriticalPath &path) {
  constexpr double overlapping = 0.5;
  llvm::IntEqClasses classes(path.tasks.size());
  for (auto [number, task] : llvm::enumerate(path.tasks))
    for (const CriticalPath::Wait &wait : task.waits)
      if (wait.lag < overlapping && path.tasks[wait.task].lead < overlapping)
        classes.join(wait.task, number);
  classes.compress();
  std::vector<SmallVector<size_t>> stages(classes.getNumClasses());
  for (size_t task : llvm::seq(path.tasks.size()))
    stages[classes[task]].push_back(task);
  return stages;
}

SmallVector<Speed> shortenPath(ArrayRef<Speeds> nodes, SmallVector<Speed> speeds,
                               const Resources &budget, const CriticalPath &path, int64_t floor) {
  constexpr double blurShare = 1.0 / 100;
  // A step has to gain this share of the time, and a tenth of the share of the budget that it
  // takes.
  constexpr double leastGain = 1.0 / 2000;
  constexpr double leastReturn = 1.0 / 10;
  auto lengthAt = [&](ArrayRef<Speed> chosen, double blur) {
    return path.length(llvm::map_to_vector(chosen, std::mem_fn(&Speed::cycles)), blur);
  };
  // The tasks that are made faster together: peers, stages, and runs of tasks within a stage.
  std::vector<SmallVector<size_t>> peers = findPeers(nodes);
  std::set<SmallVector<size_t>> teams(peers.begin(), peers.end());
  for (ArrayRef<size_t> stage : findStages(path))
    for (size_t first = 0; first < stage.size(); ++first)
      for (size_t count : {size_t{2}, size_t{4}, size_t{8}, stage.size()})
        teams.emplace(stage.drop_front(first).take_front(count));

  while (lengthAt(speeds, 0) > static_cast<double>(floor)) {
    double length = lengthAt(speeds, 0);
    double blurred = lengthAt(speeds, blurShare * length);
    Resources used = usedBy(nodes, speeds);
    Resources allowed = budget;
    allowed.raiseTo(used);
    SmallVector<Speed> best;
    double bestReturn = leastReturn;
    for (ArrayRef<size_t> team : teams) {
      int64_t slowest = 1;
      for (size_t task : team)
        slowest = std::max(slowest, speeds[task].cycles);
      // Extents with many divisors have steps too small to show, so halving is tried too.
      for (int64_t cycles : {slowest - 1, slowest / 2}) {
        SmallVector<Speed> then = speeds;
        for (size_t task : team)
          for (size_t peer : peers[task])
            then[peer] = speeds[peer].cycles > cycles ? nodes[peer].speedFor(cycles) : then[peer];
        Resources more = usedBy(nodes, then);
        if (then == speeds || !more.fitsIn(allowed))
          continue;
        double gain = (blurred - lengthAt(then, blurShare * length)) / length;
        if (double each = gain / priceOf(more += used * -1, budget);
            gain > leastGain && each > bestReturn)
          std::tie(best, bestReturn) = std::pair(then, each);
      }
    }
    if (best.empty())
      break;
    speeds = best;
  }
  return speeds;
}

} // namespace lockstep::hardware
