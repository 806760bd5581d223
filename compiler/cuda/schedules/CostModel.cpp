#include "compiler/cuda/schedules/CostModel.h"

#include "compiler/Sorting.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;
using llvm::divideCeilSigned;

namespace lockstep::cuda {

static constexpr double launchCycles = 3000;
static constexpr double stepLatency = 30; ///< Of a shuffle or a barrier.
static constexpr double issuedPerCycle = 4;
static constexpr double loadSlots = 4; ///< A warp's load or store takes as many issue slots.

namespace {

/// Of one thread.
struct Work {
  double slots = 0, bytes = 0, latency = 0;
};

} // namespace

static double slotsOf(linalg::GenericOp op, const Arch &arch) {
  double slots = 0;
  op.getBody()->walk([&](Operation *inner) {
    if (inner->getNumResults() == 0 || isa<arith::ConstantOp>(inner))
      return;
    int64_t lanes = inner->getResult(0).getType().isF64() ? arch.doubles : arch.singles;
    slots += issuedPerCycle * warpSize / static_cast<double>(lanes);
  });
  return slots;
}

/// `count` neighbours that lie `stride` elements apart, in runs of `lanes`.
static void addMoves(Work &work, const Access &access, double count, int64_t lanes,
                     int64_t stride) {
  auto bytes = static_cast<double>(elementBytes(access.element));
  work.slots += count / lanes * (loadSlots + 1 + access.guards.size());
  work.bytes += count * (stride == 0 ? bytes / warpSize : std::min(bytes * stride, sectorBytes));
}

static void addResults(Work &work, const Group &group, const Arch &arch, double count) {
  for (const Group::Stage &stage : group.epilogue)
    work.slots += count * slotsOf(stage.op, arch);
  for (const Access &output : group.outputs)
    addMoves(work, output, count, 1, 1);
  work.latency += loadLatency;
}

static Work workOfLoops(const Plan &plan, const Arch &arch) {
  const Group &group = plan.group;
  const Schedule &schedule = plan.schedule;
  bool reduces = schedule.kind == Schedule::Reduction;
  unsigned along = reduces ? 1 : 0;
  auto [point, ranges] = group.flatten({group.parallel, group.reduced});
  double steps = divideCeilSigned(ranges.extents[1], reduces ? schedule.group * schedule.lanes : 1);
  double points = steps * schedule.lanes;
  Work work{.slots = 10 + points * slotsOf(group.root, arch) + 2 * steps};
  for (const Access &input : group.inputs) {
    if (!input.isInMemory())
      continue;
    Access flat = input.at(point);
    int64_t stride = std::abs(stepAlong(flat.offset, along, 2));
    int64_t lanes = stride == 0 ? schedule.lanes : flat.lanesAlong(along, ranges, schedule.lanes);
    // Lanes that are loaded one by one leave gaps between neighbouring threads.
    addMoves(work, input, points, lanes, stride * (schedule.lanes / lanes));
    if (reduces)
      work.bytes += steps * std::max(0.0, sectorBytes / schedule.group -
                                              schedule.lanes * elementBytes(input.element));
  }
  constexpr double loadsInFlight = 4;
  double meetings = llvm::Log2_64(schedule.group);
  work.latency +=
      std::ceil(steps / loadsInFlight) * loadLatency + points * 4 + meetings * stepLatency;
  work.slots += meetings * loadSlots;
  addResults(work, group, arch,
             reduces ? 1.0 / std::min(schedule.group, warpSize) : schedule.lanes);
  return work;
}

static Work workOfTiles(const Plan &plan, const Arch &arch) {
  const Schedule &schedule = plan.schedule;
  auto [rows, columns] = schedule.part;
  auto terms = static_cast<double>(schedule.tile[2]);
  Work step{.slots = stepLatency / 2};
  for (const Contraction::Factor &factor : plan.contraction->factors) {
    const Access &input = plan.group.inputs[factor.input];
    double staged = terms * schedule.tile[factor.axis - 1] / plan.threads();
    addMoves(step, input, staged, factor.lanes, factor.stride);
    bool transposes = plan.layoutOf(factor).hasTermsInside != factor.runsAlongTerms;
    step.slots += staged / (transposes ? 1 : factor.lanes) * loadSlots;
  }
  double results = rows * columns;
  if (schedule.kind == Schedule::TensorCores) {
    int64_t bytes = elementBytes(plan.group.inputs[plan.contraction->factors[0].input].element);
    step.slots += results * terms * bytes / 2 * issuedPerCycle / arch.tensorProducts +
                  (rows + columns) * terms * bytes / 128 * loadSlots;
    results /= warpSize;
  } else {
    step.slots += terms * (results * slotsOf(plan.group.root, arch) +
                           (divideCeilSigned(rows, 4) + divideCeilSigned(columns, 4)) * loadSlots);
  }
  double steps = static_cast<double>(plan.contraction->extents[Contraction::Terms]) / terms;
  Work work{20 + steps * step.slots, steps * step.bytes,
            std::ceil(steps) * (std::max(loadLatency, step.slots) + stepLatency)};
  addResults(work, plan.group, arch, results);
  return work;
}

double overlapped(std::array<double, 3> bounds) {
  // They never overlap in full.
  return launchCycles + *llvm::max_element(bounds) + llvm::sum_of(bounds) / 8;
}

double cyclesOf(const Plan &plan, const Arch &arch) {
  Work work =
      plan.schedule.kind >= Schedule::Tiles ? workOfTiles(plan, arch) : workOfLoops(plan, arch);
  int64_t threads = plan.threads();
  int64_t resident =
      std::min({arch.residentThreads / threads, Arch::registers / (plan.registers() * threads),
                arch.sharedBytes / std::max<int64_t>(plan.sharedBytes(), 4096)});
  int64_t blocks = divideCeilSigned(plan.blocks(), arch.processors); // Of the busiest processor.
  std::array bounds{work.slots * blocks * divideCeilSigned(threads, warpSize) / issuedPerCycle,
                    work.bytes * threads * plan.blocks() / (arch.bytesPerCycle * cacheGain),
                    work.latency * divideCeilSigned(blocks, std::max<int64_t>(resident, 1))};
  return overlapped(bounds);
}

static SmallVector<Schedule> candidatesFor(const Group &group,
                                           const std::optional<Contraction> &contraction) {
  SmallVector<Schedule> all;
  for (int64_t lanes : {1, 2, 4, 8}) {
    if (llvm::any_of(llvm::concat<const Access>(group.inputs, group.outputs),
                     [&](const Access &each) {
                       return lanes * elementBytes(each.element) > 2 * widestAccess;
                     }))
      break;
    all.push_back({Schedule::Threads, lanes});
    for (int64_t threads : {8, 32, 128, 256, 1024})
      if (threads * lanes <= group.countOf(group.reduced))
        all.push_back({Schedule::Reduction, lanes, threads});
  }
  if (!contraction)
    return all;
  for (auto [rows, columns, partRows, partColumns] :
       std::initializer_list<std::array<int64_t, 4>>{{128, 128, 8, 8},
                                                     {128, 64, 8, 4},
                                                     {64, 128, 4, 8},
                                                     {64, 64, 4, 4},
                                                     {64, 32, 4, 4},
                                                     {32, 64, 4, 4},
                                                     {32, 32, 4, 4},
                                                     {16, 128, 4, 4},
                                                     {128, 16, 4, 4},
                                                     {16, 64, 2, 4},
                                                     {16, 32, 2, 4},
                                                     {16, 16, 2, 2}})
    all.push_back(
        {.kind = Schedule::Tiles, .tile = {rows, columns, 8}, .part = {partRows, partColumns}});
  int64_t terms = 64 / elementBytes(group.inputs[contraction->factors[0].input].element);
  for (auto [rows, columns, partRows, partColumns] :
       std::initializer_list<std::array<int64_t, 4>>{{128, 128, 64, 32},
                                                     {128, 64, 32, 32},
                                                     {64, 128, 32, 32},
                                                     {64, 64, 32, 32},
                                                     {64, 32, 16, 32},
                                                     {32, 64, 32, 16},
                                                     {32, 32, 16, 16},
                                                     {16, 32, 16, 8}})
    all.push_back({.kind = Schedule::TensorCores,
                   .tile = {rows, columns, terms},
                   .part = {partRows, partColumns}});
  return all;
}

SmallVector<Choice> rankSchedules(const Group &group, const Arch &arch, Schedule::Kind last,
                                  bool isWide) {
  // The estimate of registers may be low, and a spill costs more than a smaller tile.
  constexpr int64_t safeRegisters = 192;
  std::optional<Contraction> contraction = Contraction::of(group);
  SmallVector<Schedule> candidates = candidatesFor(group, contraction);
  for (size_t at = 0, count = isWide ? candidates.size() : 0; at < count; ++at) {
    if (Schedule deeper = candidates[at]; deeper.kind >= Schedule::Tiles) {
      deeper.tile[2] *= 2;
      candidates.push_back(deeper);
    }
  }
  SmallVector<Choice> ranked;
  for (const Schedule &schedule : candidates) {
    Plan plan{group, contraction, schedule};
    if (schedule.kind <= last && plan.obstacle().empty() &&
        (isWide || schedule.kind < Schedule::Tiles || plan.registers() <= safeRegisters))
      ranked.push_back({schedule, cyclesOf(plan, arch)});
  }
  sortStably(ranked, [](const Choice &a, const Choice &b) { return a.cycles < b.cycles; });
  return ranked;
}

Choice chooseSchedule(const Group &group, const Arch &arch, Schedule::Kind last) {
  SmallVector<Choice> ranked = rankSchedules(group, arch, last, /*isWide=*/false);
  return ranked.empty() ? Choice() : ranked.front();
}

} // namespace lockstep::cuda
