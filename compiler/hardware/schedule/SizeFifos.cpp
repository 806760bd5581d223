#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/schedule/PlanDepths.h"
#include "semantics/ir/dataflow/Clock.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_SIZEFIFOS
#include "compiler/hardware/StreamPasses.h.inc"

// The search is bounded by the token model's steps, so that its result does not depend on the
// machine. A long kernel gets a few runs, unless even those are too many.
static constexpr int64_t leastEffort = 50'000'000;
static constexpr int64_t mostEffort = 700'000'000;
static constexpr int64_t runsOfLongKernel = 12;
/// Saving 1% of the cycles is worth this many percent of the board's memory.
static constexpr double memoryPerTime = 4;
/// This stands in for no bound at all.
static constexpr int64_t ampleDepth = 1 << 16;

namespace {

using Depths = SmallVector<int64_t>;

/// A run that finished.
struct Trial {
  int64_t cycles = 0;
  Depths depths; ///< As deep as the run filled them, which takes it no longer.
  bool wasDeepened = false;
};

class Sizer {
public:
  Sizer(KernelOp kernel, ArrayRef<StreamOp> streams, int64_t boardBits)
      : atStart(kernel), streams(streams), boardBits(boardBits) {}

  Depths chooseDepths(const Depths &planned) {
    Depths least(streams.size(), leastDepth);
    std::optional<Trial> ample = runDeepening(llvm::map_to_vector(
        planned, [](int64_t depth) { return std::max(2 * depth, ampleDepth); }));
    // A deadlock that no depth cures is for the estimate and the interpreter to report.
    if (!ample || ample->depths == least)
      return least;
    int64_t oneRun = spent;
    effort = std::clamp(runsOfLongKernel * oneRun, leastEffort, mostEffort);
    allowedCycles = withSlack(ample->cycles);

    Trial live = runDeepening(least).value_or(*ample);
    if (live.cycles <= allowedCycles)
      return live.depths;
    Trial best = confirm(planned, *ample, live);
    allowedCycles = std::max(allowedCycles, best.cycles);
    tighten(best.depths, live.depths, /*isThorough=*/effort > 256 * oneRun);
    return best.depths;
  }

private:
  static int64_t withSlack(int64_t cycles) { return cycles + cycles / 100; }

  int64_t bitsOf(size_t fifo, int64_t depth) const {
    return depth * tokenBits(StreamOp(streams[fifo]).getType().getTokenType());
  }

  int64_t bitsOf(const Depths &depths) const {
    int64_t bits = 0;
    for (auto [fifo, depth] : llvm::enumerate(depths))
      bits += bitsOf(fifo, depth);
    return bits;
  }

  std::optional<Trial> run(Clock clock, const Depths &depths) {
    for (auto [stream, depth] : llvm::zip(streams, depths))
      clock.setDepth(stream, depth);
    bool finishes = clock.run() == Clock::Outcome::Finished;
    spent += clock.effort();
    if (!finishes)
      return std::nullopt;
    Trial trial{.cycles = clock.cycles()};
    for (auto [stream, depth] : llvm::zip(streams, depths)) {
      trial.depths.push_back(std::max(leastDepth, clock.highWater(stream)));
      trial.wasDeepened = trial.wasDeepened || clock.depth(stream) != depth;
    }
    return trial;
  }

  /// Deepens a FIFO at each deadlock. The final depths take at most the cycles that it gives.
  std::optional<Trial> runDeepening(const Depths &depths) {
    Clock clock = atStart;
    for (StreamOp stream : streams)
      clock.allowDeepening(stream);
    return run(std::move(clock), depths);
  }

  std::optional<Trial> runInTime(const Depths &depths) {
    Clock clock = atStart;
    clock.giveUpAfter(allowedCycles);
    return run(std::move(clock), depths);
  }

  /// It has to save more than the slack, and enough for the share of the board's memory it takes.
  bool isWorthItsMemory(const Trial &trial, const Trial &best) const {
    double saved = 1 - static_cast<double>(trial.cycles) / static_cast<double>(best.cycles);
    auto taken = static_cast<double>(bitsOf(trial.depths) - bitsOf(best.depths));
    return withSlack(trial.cycles) < best.cycles &&
           taken <= memoryPerTime * saved * static_cast<double>(boardBits);
  }

  /// Runs the planned depths, and doubles the FIFOs that fill up until the time is met.
  Trial confirm(Depths depths, const Trial &ample, Trial best) {
    for (auto [depth, most] : llvm::zip(depths, ample.depths))
      depth = std::min(depth, most);
    // Where doubling is too slow for the runs that are left, the steps grow.
    for (int64_t factor = 2; std::optional<Trial> trial = runDeepening(depths);
         factor = spent > effort / 4 ? 8 : 2) {
      if (bitsOf(trial->depths) > mostBits)
        break;
      if (trial->cycles <= allowedCycles || isWorthItsMemory(*trial, best))
        best = *trial;
      Depths before = depths;
      // Each gets an equal share of the memory that is left, so wide ones cannot crowd out the
      // rest.
      int64_t full = 1;
      for (auto [depth, filled] : llvm::zip(depths, trial->depths))
        full += filled >= depth ? 1 : 0;
      int64_t share = std::max<int64_t>(0, mostBits - bitsOf(trial->depths)) / full;
      for (auto [fifo, depth, filled, most] : llvm::enumerate(depths, trial->depths, ample.depths))
        if (filled >= depth)
          depth = trial->wasDeepened
                      ? filled
                      : std::max(depth,
                                 std::min({factor * depth, most, depth + share / bitsOf(fifo, 1)}));
      if (best.cycles <= allowedCycles || spent > effort || depths == before)
        break;
    }
    return best;
  }

  /// Lowers one FIFO after the other, the one with the most bits to spare first.
  void tighten(Depths &depths, const Depths &live, bool isThorough) {
    SmallVector<size_t> order = llvm::to_vector(llvm::seq(streams.size()));
    auto rank = [&](size_t fifo) {
      return std::pair(bitsOf(fifo, live[fifo] - depths[fifo]), fifo);
    };
    llvm::sort(order, [&](size_t a, size_t b) { return rank(a) < rank(b); });
    for (size_t fifo : order) {
      // Most FIFOs need no more than keeps them live, so that is tried before halving.
      int64_t tooShallow = live[fifo] - 1;
      for (int64_t next = live[fifo];
           spent < effort && depths[fifo] - tooShallow > (isThorough ? 1 : 1 + depths[fifo] / 4);
           next = (tooShallow + depths[fifo]) / 2) {
        Depths lower = depths;
        lower[fifo] = next;
        if (std::optional<Trial> trial = runInTime(lower))
          depths = trial->depths;
        else
          tooShallow = next;
      }
    }
  }

  Clock atStart;
  ArrayRef<StreamOp> streams;
  int64_t boardBits;
  /// Speed is not bought with more than this; buffers need the rest.
  int64_t mostBits = boardBits / 4;
  int64_t allowedCycles = 0;
  int64_t effort = 0;
  int64_t spent = 0;
};

} // namespace

static void size(KernelOp kernel, const Board &board, int64_t forcedDepth) {
  SmallVector<StreamOp> streams =
      llvm::filter_to_vector(kernel.getOps<StreamOp>(), [&](StreamOp fifo) {
        return forcedDepth > 0 || fifo.getType().getDepth() == 0;
      });
  Depths depths(streams.size(), forcedDepth);
  if (forcedDepth <= 0 && !streams.empty())
    depths = Sizer(kernel, streams, board.onChipBits() + board.resources.lutramBits)
                 .chooseDepths(planDepths(kernel, streams));
  for (auto [stream, depth] : llvm::zip(streams, depths))
    stream.getStream().setType(
        StreamType::get(stream.getContext(), stream.getType().getTokenType(), depth));
}

namespace {

struct SizeFifos : impl::SizeFifosBase<SizeFifos> {
  using SizeFifosBase::SizeFifosBase;

  void runOnOperation() override {
    FailureOr<Board> chosen = readBoard(board, getOperation());
    if (failed(chosen) || failed(requireSchedule(getOperation())))
      return signalPassFailure();
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      size(kernel, *chosen, depth);
  }
};

} // namespace
} // namespace lockstep::hardware
