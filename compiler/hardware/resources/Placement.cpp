#include "compiler/hardware/resources/Placement.h"

#include "compiler/hardware/LinearProgram.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"

#include <map>

namespace lockstep::hardware {

using Dies = std::vector<std::optional<size_t>>;
using Term = LinearProgram::Term;

/// A die that is fuller than this is hard to route.
static constexpr double comfortable = 0.7;
/// The crossing wires that it is worth to make the fullest die emptier by all of its size.
static constexpr double wiresPerImbalance = 20'000;
static constexpr double wiresPerOverflow = 1e9;
static constexpr int mostSearches = 4;

/// The greatest share of any resource of `room` that `needs` takes.
static double shareOf(const Resources &needs, const Resources &room) {
  double share = 0;
  for (const ResourceKind &kind : resourceKinds)
    if (needs.*kind.amount > 0)
      share = std::max(share, static_cast<double>(needs.*kind.amount) /
                                  std::max(0.5, static_cast<double>(room.*kind.amount)));
  return share;
}

static Resources sumOf(llvm::ArrayRef<Resources> all) {
  Resources sum;
  for (const Resources &each : all)
    sum += each;
  return sum;
}

/// Fills the dies in the tasks' order, the one with the memory first.
static void placeInOrder(const PlacementProblem &problem, Dies &dies) {
  Resources all;
  for (auto [task, die] : llvm::zip(problem.tasks, dies))
    all += task.needs * (die ? 1 : 0);
  double level = std::max(comfortable, shareOf(all, sumOf(problem.dies)));
  std::vector<Resources> used(problem.dies.size());
  for (auto [task, die] : llvm::zip(problem.tasks, dies)) {
    if (!die)
      continue;
    auto rank = [&](size_t candidate) {
      Resources with = used[candidate];
      with += task.needs;
      return std::pair(std::max(level, shareOf(with, problem.dies[candidate])),
                       llvm::AbsoluteDifference(candidate, problem.memoryDie));
    };
    for (size_t candidate = 0; candidate < used.size(); ++candidate)
      die = rank(candidate) < rank(*die) ? candidate : *die;
    used[*die] += task.needs;
  }
}

/// Choice `task * dies + die` puts that task on that die.
static LinearProgram formulate(const PlacementProblem &problem, const Dies &placed) {
  LinearProgram program;
  size_t count = problem.dies.size();
  auto choice = [&](size_t task, size_t die) { return static_cast<int>(task * count + die); };
  for (auto [task, isPlaced] : llvm::zip(problem.tasks, placed)) {
    llvm::SmallVector<Term> one;
    for (size_t die = 0; die < count; ++die)
      one.push_back({program.addChoice(static_cast<double>(
          task.memoryWires * llvm::AbsoluteDifference(die, problem.memoryDie)))});
    program.require(isPlaced ? 1 : 0, one, isPlaced ? 1 : 0);
  }
  for (const PlacementProblem::Link &link : problem.links)
    for (size_t gap = 1; gap < count && placed[link.from] && placed[link.to]; ++gap) {
      int crosses = program.addVariable(static_cast<double>(link.wires));
      for (double sign : {1, -1}) {
        llvm::SmallVector<Term> terms{{crosses}};
        for (size_t die = 0; die < gap; ++die)
          terms.append({{choice(link.from, die), sign}, {choice(link.to, die), -sign}});
        program.require(0, terms);
      }
    }
  int fullest = program.addVariable(wiresPerImbalance, comfortable, 1);
  int overflow = program.addVariable(wiresPerOverflow);
  for (auto [die, room] : llvm::enumerate(problem.dies))
    for (const ResourceKind &kind : resourceKinds) {
      llvm::SmallVector<Term> terms{{fullest}, {overflow}};
      for (auto [number, task] : llvm::enumerate(problem.tasks)) {
        Resources own;
        own.*kind.amount = task.needs.*kind.amount;
        if (own.*kind.amount > 0)
          terms.push_back({choice(number, die), -shareOf(own, room)});
      }
      program.require(0, terms);
    }
  return program;
}

static void improve(const PlacementProblem &problem, Dies &dies) {
  size_t count = problem.dies.size();
  std::vector<double> choices;
  for (std::optional<size_t> placed : dies)
    for (size_t die = 0; die < count; ++die)
      choices.push_back(placed == die ? 1 : 0);
  choices = formulate(problem, dies).search(choices);
  for (auto [task, die] : llvm::enumerate(dies))
    if (llvm::ArrayRef<double> own = llvm::ArrayRef(choices).slice(task * count, count); die)
      die = llvm::max_element(own) - own.begin();
}

/// The integer program grows far faster than its tasks, so neighbours in a large kernel move as
/// one.
static void improveInGroups(const PlacementProblem &problem, Dies &dies) {
  constexpr size_t mostGroups = 256;
  size_t length = llvm::divideCeil(dies.size(), mostGroups);
  if (length <= 1)
    return improve(problem, dies);
  PlacementProblem coarse = problem;
  coarse.tasks.clear();
  coarse.links.clear();
  Dies ofGroups;
  std::vector<size_t> groups;
  for (auto [number, task, die] : llvm::enumerate(problem.tasks, dies)) {
    if (number % length == 0 || die != ofGroups.back()) {
      coarse.tasks.emplace_back();
      ofGroups.push_back(die);
    }
    coarse.tasks.back().needs += task.needs;
    coarse.tasks.back().memoryWires += task.memoryWires;
    groups.push_back(ofGroups.size() - 1);
  }
  std::map<std::pair<size_t, size_t>, int64_t> wires;
  for (const PlacementProblem::Link &link : problem.links)
    if (groups[link.from] != groups[link.to])
      wires[std::minmax(groups[link.from], groups[link.to])] += link.wires;
  for (auto [ends, count] : wires)
    coarse.links.push_back({.from = ends.first, .to = ends.second, .wires = count});
  improve(coarse, ofGroups);
  for (auto [die, group] : llvm::zip(dies, groups))
    die = ofGroups[group];
}

static double fullestShare(const PlacementProblem &problem, const Dies &dies) {
  std::vector<Resources> used(problem.dies.size());
  for (auto [task, die] : llvm::zip(problem.tasks, dies))
    if (die)
      used[*die] += task.needs;
  double share = 0;
  for (auto [needs, room] : llvm::zip(used, problem.dies))
    share = std::max(share, shareOf(needs, room));
  return share;
}

/// Takes the task off its die, and from every die its share of what the task needs.
static void spread(PlacementProblem &problem, size_t task, Dies &dies) {
  dies[task].reset();
  Resources all = sumOf(problem.dies);
  for (Resources &die : problem.dies)
    for (const ResourceKind &kind : resourceKinds)
      die.*kind.amount -= die.*kind.amount *
                          std::min(problem.tasks[task].needs.*kind.amount, all.*kind.amount) /
                          std::max<int64_t>(1, all.*kind.amount);
}

Dies placeOnDies(PlacementProblem problem) {
  Dies dies(problem.tasks.size(), problem.memoryDie);
  // On one die no wire crosses, so that is the optimum as long as there is room to spare.
  if (problem.dies.size() == 1 || fullestShare(problem, dies) <= comfortable)
    return dies;
  Resources all = sumOf(problem.dies);
  std::vector<size_t> largestFirst(llvm::seq(dies.size()).begin(), llvm::seq(dies.size()).end());
  llvm::sort(largestFirst, [&](size_t a, size_t b) {
    return std::pair(-shareOf(problem.tasks[a].needs, all), a) <
           std::pair(-shareOf(problem.tasks[b].needs, all), b);
  });
  int searches = 0;
  for (size_t task : largestFirst) {
    const Resources &needs = problem.tasks[task].needs;
    if (llvm::any_of(problem.dies, [&](const Resources &die) { return needs.fitsIn(die); })) {
      placeInOrder(problem, dies);
      if (searches++ < mostSearches)
        improveInGroups(problem, dies);
      if (fullestShare(problem, dies) <= 1)
        break;
    }
    spread(problem, task, dies);
  }
  return dies;
}

} // namespace lockstep::hardware
