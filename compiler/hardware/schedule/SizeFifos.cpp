#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"
#include "semantics/ir/dataflow/Clock.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_SIZEFIFOS
#include "compiler/hardware/StreamPasses.h.inc"

/// The least depth that passes a token in every cycle.
static constexpr int64_t leastDepth = 2;
/// Tightening stops after this many task cycles, so that its time is bounded and its result does
/// not depend on the machine.
static constexpr int64_t tighteningEffort = 100'000'000;

namespace {

class Sizer {
public:
  explicit Sizer(KernelOp kernel)
      : atStart(kernel), tasks(llvm::range_size(kernel.getOps<TaskOp>())) {
    for (auto stream : kernel.getOps<StreamOp>())
      if (stream.getType().getDepth() == 0)
        streams.push_back(stream);
  }

  ArrayRef<StreamOp> unsized() const { return streams; }

  /// Starts from depths at which no writer ever waits, then lowers them while the time holds.
  SmallVector<int64_t> chooseDepths() {
    SmallVector<int64_t> depths(streams.size(), leastDepth);
    Clock unbounded = atStart;
    // A deadlock that no depth cures is for the estimate and the interpreter to report.
    if (unbounded.run() != Clock::Outcome::Finished)
      return depths;
    allowedCycles = unbounded.cycles() + unbounded.cycles() / 100;
    if (isFastEnough(depths))
      return depths;

    for (auto [stream, depth] : llvm::zip(streams, depths))
      depth = std::max(leastDepth, unbounded.highWater(stream));
    SmallVector<size_t> order = llvm::to_vector(llvm::seq(streams.size()));
    auto bits = [&](size_t fifo) {
      return depths[fifo] * tokenBits(streams[fifo].getType().getTokenType());
    };
    llvm::sort(order,
               [&](size_t a, size_t b) { return std::pair(bits(a), a) > std::pair(bits(b), b); });
    for (size_t fifo : order)
      tighten(depths, fifo);
    return effort > 0 ? depths : growUntilLive();
  }

private:
  Clock clockWith(ArrayRef<int64_t> depths) {
    Clock clock = atStart;
    for (auto [stream, depth] : llvm::zip(streams, depths))
      clock.setDepth(stream, depth);
    return clock;
  }

  bool isFastEnough(ArrayRef<int64_t> depths) {
    Clock clock = clockWith(depths);
    bool finishes = clock.run() == Clock::Outcome::Finished;
    effort -= clock.cycles() * static_cast<int64_t>(tasks);
    return finishes && clock.cycles() <= allowedCycles;
  }

  void tighten(MutableArrayRef<int64_t> depths, size_t fifo) {
    int64_t tooShallow = leastDepth - 1;
    int64_t enough = depths[fifo];
    // Most FIFOs need the least depth, so that is tried before halving.
    for (int64_t next = leastDepth; effort > 0 && tooShallow + 1 < enough;
         next = (tooShallow + enough) / 2) {
      depths[fifo] = next;
      (isFastEnough(depths) ? enough : tooShallow) = next;
    }
    depths[fifo] = enough;
  }

  /// For kernels too long to run many times: one run that deepens a FIFO at each deadlock.
  SmallVector<int64_t> growUntilLive() {
    SmallVector<int64_t> depths(streams.size(), leastDepth);
    Clock clock = clockWith(depths);
    while (clock.run() == Clock::Outcome::Deadlocked) {
      int64_t *shallowest = nullptr;
      for (StreamOp full : clock.blockingFifos())
        if (const auto *found = llvm::find(streams, full); found != streams.end())
          if (int64_t *depth = &depths[found - streams.begin()];
              !shallowest || *depth < *shallowest)
            shallowest = depth;
      if (!shallowest)
        break;
      *shallowest *= 2;
      clock.setDepth(streams[shallowest - depths.begin()], *shallowest);
    }
    return depths;
  }

  Clock atStart;
  size_t tasks;
  SmallVector<StreamOp> streams;
  int64_t allowedCycles = 0;
  int64_t effort = tighteningEffort;
};

} // namespace

static void setDepth(StreamOp stream, int64_t depth) {
  stream.getStream().setType(
      StreamType::get(stream.getContext(), stream.getType().getTokenType(), depth));
}

static LogicalResult size(KernelOp kernel, int64_t forcedDepth) {
  if (!isScheduled(kernel))
    return kernel.emitOpError("has no schedule; run 'lockstep-schedule-tasks' first");
  if (forcedDepth > 0) {
    for (auto stream : kernel.getOps<StreamOp>())
      setDepth(stream, forcedDepth);
    return success();
  }
  Sizer sizer(kernel);
  if (!sizer.unsized().empty())
    for (auto [stream, depth] : llvm::zip(sizer.unsized(), sizer.chooseDepths()))
      setDepth(stream, depth);
  return success();
}

namespace {

struct SizeFifos : impl::SizeFifosBase<SizeFifos> {
  using SizeFifosBase::SizeFifosBase;

  void runOnOperation() override {
    if (failed(forEach<KernelOp>(getOperation(),
                                 [&](KernelOp kernel) { return size(kernel, depth); })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
