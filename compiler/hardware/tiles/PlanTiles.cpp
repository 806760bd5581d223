#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/linalg/SplitRowSums.h"
#include "compiler/hardware/tiles/ShareLanes.h"
#include "compiler/hardware/weights/Weights.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Parts.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_PLANTILES
#include "compiler/hardware/TensorPasses.h.inc"

/// Enough to be quick, and few enough to simulate in seconds.
static constexpr int64_t defaultDsp = 256;
/// Tasks that cannot overlap add up, so it still pays to be this much faster than the slowest.
static constexpr int64_t headroom = 4;

/// No task can usefully be faster than the slowest DMA or the slowest task.
static int64_t leastUsefulCycles(func::FuncOp function, ArrayRef<Speeds> nodes,
                                 const MemoryLimits &memory) {
  int64_t cycles = 1;
  for (Value value :
       llvm::concat<Value>(ValueRange(function.getArguments()),
                           ValueRange(function.front().getTerminator()->getOperands())))
    if (auto tensor = dyn_cast<RankedTensorType>(value.getType());
        tensor && tensor.hasStaticShape() && !isExternalWeight(value))
      cycles = std::max(cycles, tensor.getNumElements() / memory.runsOf(tensor, true).back() *
                                    memory.intervalOf(true));
  for (const Speeds &node : nodes)
    cycles = std::max(cycles, node.speeds.back().cycles);
  // On chip nothing else stops a small program from spending every DSP to save less time than its
  // pipelines take to fill.
  constexpr int64_t fillCycles = 64;
  return std::max<int64_t>(memory.ports.isOnChip ? fillCycles : 1, cycles / headroom);
}

/// Extents with few divisors leave gaps between speeds. An elementwise task overlaps with its
/// neighbours, so once it keeps up with the slowest, a far faster one would only need converters.
static void dropOvershoots(Speeds &node, int64_t floor) {
  if (node.generic.getNumReductionLoops() > 0)
    return;
  auto *enough = llvm::find_if(node.speeds, [&](Speed speed) { return speed.cycles <= floor; });
  if (enough != node.speeds.begin() && enough != node.speeds.end() &&
      std::prev(enough)->cycles / headroom <= floor && enough->cycles * 2 < floor)
    node.speeds.erase(enough, node.speeds.end());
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

namespace {

/// One function's tasks.
struct Design {
  func::FuncOp function;
  std::vector<Speeds> nodes, promptNodes; ///< For throughput, and for latency.
  int64_t leastDsp = 0;
  double weight = 0; ///< Its claim on the lanes beyond the least.
};

struct TimedPlan : Plan {
  double length = 0;
  int64_t slowest = 1;
};

} // namespace

static TimedPlan planAt(ArrayRef<Speeds> nodes, ArrayRef<Speed> speeds, const MemoryLimits &memory,
                        Priority priority) {
  std::vector<Candidates> tasks;
  std::vector<int64_t> cycles;
  for (auto [node, speed] : llvm::zip(nodes, speeds)) {
    tasks.push_back(candidatesOf(node, speed));
    cycles.push_back(speed.cycles);
  }
  TimedPlan plan{chooseSchedules(tasks, memory, priority)};
  plan.length = plan.path.length(cycles);
  for (auto [own, task] : llvm::zip(cycles, plan.path.tasks))
    plan.slowest = std::max({plan.slowest, own, task.memoryCycles});
  return plan;
}

static void plan(Design &design, const Board &board, const Resources &budget, Priority priority) {
  MemoryLimits memory = MemoryLimits::of(board, design.function);
  int64_t floor = leastUsefulCycles(design.function, design.nodes, memory);
  std::vector<Speeds> steady = design.nodes;
  for (Speeds &node : steady)
    dropOvershoots(node, floor);
  TimedPlan best =
      planAt(steady, spendRest(steady, balanceLanes(steady, budget, floor), budget, floor), memory,
             priority);

  // Balancing suits tasks that overlap. Which ones do shows only once they have their orders, and
  // those change with the lanes, so there are a few rounds.
  constexpr double serialShare = 2.5;
  constexpr int64_t shortRun = 1024;
  if (best.length > serialShare * static_cast<double>(std::max(best.slowest, shortRun))) {
    // It would spend all that it gets, so a share of the DSPs brings that share of the logic.
    Resources modest = budget;
    modest.lut = std::min(budget.lut, board.resources.lut * budget.dsp /
                                          std::max<int64_t>(1, board.resources.dsp) * 85 / 100);
    ArrayRef<Speeds> nodes = design.promptNodes;
    CriticalPath path = best.path;
    best.length *= 0.9; // The model is rough, so it has to promise a clear gain.
    // From the fewest lanes, and from a balance that leaves some of the budget to shorten the rest.
    Resources most = modest;
    most.dsp = budget.dsp * 15 / 16;
    most.lut = budget.lut;
    for (const SmallVector<Speed> &start :
         {balanceLanes(nodes, most, floor).speeds, balanceLanes(nodes, {}, floor).speeds})
      for (Priority each : {priority, Priority::Latency, Priority::Latency}) {
        TimedPlan latest =
            planAt(nodes, shortenPath(nodes, start, modest, path, floor), memory, each);
        path = latest.path;
        if (latest.length < best.length)
          best = latest;
      }
  }
  for (auto [node, schedule] : llvm::zip(design.nodes, best.schedules))
    schedule.attachTo(node.generic);
}

static FailureOr<Design> describe(func::FuncOp function, const Board &board, int64_t budget) {
  Design design{function};
  SmallVector<linalg::GenericOp> generics(function.getOps<linalg::GenericOp>());
  placeConstants(function, board);
  double work = 1;
  for (linalg::GenericOp generic : generics) {
    auto list = [&](Aim aim) {
      return listSpeeds(generic, board, std::max(budget, defaultDsp),
                        board.resources.lut / 2 / std::ssize(generics), aim);
    };
    FailureOr<Speeds> node = list(Aim::Throughput);
    if (failed(node))
      return failure();
    design.promptNodes.push_back(reducesRows(generic) ? *list(Aim::Latency) : *node);
    design.leastDsp += node->costOf(node->choices.front().lanes).dsp;
    work += static_cast<double>(computeProduct(generic.getStaticLoopRanges()) * node->lane.dsp);
    design.nodes.push_back(std::move(*node));
  }
  // Parts run one after the other, and this makes the sum of their times least.
  auto runs = llvm::count(dataflow::runsOf(function->getParentOfType<ModuleOp>()), function);
  design.weight = std::sqrt(work * static_cast<double>(std::max<int64_t>(1, runs)));
  return design;
}

/// The functions are on the chip together.
static LogicalResult planTogether(ArrayRef<func::FuncOp> functions, const Board &board,
                                  int64_t budget) {
  std::vector<Design> designs;
  int64_t leastDsp = 0;
  double weight = 0;
  for (func::FuncOp function : functions) {
    if (function.getOps<linalg::GenericOp>().empty())
      continue;
    FailureOr<Design> design = describe(function, board, budget);
    if (failed(design))
      return failure();
    leastDsp += design->leastDsp;
    weight += design->weight;
    designs.push_back(std::move(*design));
  }
  // Whoever names a budget wants the most from it.
  Priority priority = budget < 0 ? Priority::OrderOfSums : Priority::Speed;
  if (budget < 0)
    budget = std::min(board.resources.dsp, std::max(defaultDsp, leastDsp + defaultDsp * 3 / 4));
  if (leastDsp > budget)
    return emitError(designs.front().function.getLoc())
           << "this program needs at least " << leastDsp << " DSPs, and the budget is " << budget
           << (budget < board.resources.dsp ? "; raise --dsp" : "; choose a larger --board");
  for (Design &design : designs) {
    auto shareOf = [&](int64_t all) {
      return static_cast<int64_t>(static_cast<double>(all) * (design.weight / weight));
    };
    // The rest of the logic is for ports, buffers and values that wait.
    Resources forLanes{.dsp = design.leastDsp + shareOf(budget - leastDsp),
                       .lut = shareOf(board.resources.lut * 7 / 10),
                       .ff = shareOf(board.resources.ff * 7 / 10),
                       .bram = shareOf(board.resources.bram / 3),
                       .uram = shareOf(board.resources.uram / 3)};
    plan(design, board, forLanes, priority);
  }
  return success();
}

namespace {

struct PlanTiles : impl::PlanTilesBase<PlanTiles> {
  using PlanTilesBase::PlanTilesBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Board> chosen = loadBoard(board, module);
    if (failed(chosen))
      return signalPassFailure();
    int64_t budget = std::min<int64_t>(dsp, chosen->resources.dsp);
    SmallVector<func::FuncOp> functions = collect<func::FuncOp>(module);
    bool areParts = llvm::any_of(llvm::make_pointer_range(module.getOps()), dataflow::isSequence);
    for (ArrayRef<func::FuncOp> rest = functions; !rest.empty();) {
      size_t count = areParts ? rest.size() : 1;
      if (failed(planTogether(rest.take_front(count), *chosen, budget)))
        return signalPassFailure();
      rest = rest.drop_front(count);
    }
  }
};

} // namespace
} // namespace lockstep::hardware
