// The token model: in which clock cycle each channel op of a scheduled kernel happens, by
// docs/timing.md. That cycle follows from those of the ops that it waits for, so the tasks are run
// one at a time, each as far as it gets, and cycles without a channel op cost nothing.
#pragma once

#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/DueTimes.h"
#include "semantics/ir/dataflow/Functions.h"
#include "semantics/ir/dataflow/Ports.h"
#include "semantics/ir/dataflow/Timing.h"

namespace lockstep::dataflow {

class Clock {
public:
  enum class Outcome : uint8_t { Finished, Deadlocked, OutOfTime };

  /// Hears of a run. Each task's and each channel's events come in order, and no others do.
  class Observer {
  public:
    virtual ~Observer() = default;
    /// The task, counted in the kernel's order, waits from `first` up to `end`.
    virtual void stall(int task, int64_t first, int64_t end, mlir::Value channel, bool writes) = 0;
    virtual void move(mlir::Value channel, int64_t cycle, bool isPush) = 0;
  };

  /// With the depths in the IR. The kernel is scheduled, and its tasks start in `firstCycle`.
  explicit Clock(mlir::Operation *kernel, int64_t firstCycle = 0);

  /// Zero means never full. Set it before the run, or raise it after a deadlock and run on.
  void setDepth(StreamOp stream, int64_t depth);
  int64_t depth(StreamOp stream) const { return channelOf(stream).capacity; }
  /// Lets a run give the FIFO one more place whenever that ends a deadlock.
  void allowDeepening(StreamOp stream) { channelOf(stream).mayDeepen = true; }
  /// A run is `OutOfTime` as soon as it cannot finish in this many cycles.
  void giveUpAfter(int64_t cycles) { mostCycles = cycles; }
  void observe(Observer &watcher) { observer = &watcher; }
  Outcome run(const Deadline &deadline = {});

  int64_t cycles() const;
  /// The work done so far, which does not depend on the machine.
  int64_t effort() const { return steps; }
  int64_t highWater(StreamOp stream) const;
  /// The cycle of the channel's first push or request; `DueTimes::never` if it had none.
  int64_t firstPush(mlir::Value channel) const {
    return channels[channelNumbers.lookup(channel)].firstPush;
  }
  /// After a deadlock, the full FIFOs that tasks wait to write.
  llvm::SmallVector<StreamOp> blockingFifos() const;
  /// Who waits on whom, and depths that would cure it if they are found by the deadline.
  std::string describeDeadlock(const Deadline &deadline = {}) const;
  /// The first channel that still holds something, or null.
  mlir::Value unreadChannel() const;
  std::vector<TaskTiming> taskTimings() const;

private:
  static constexpr int nobody = -1;

  /// The cycles in which a token came and went. A port's token comes the cycle before its answer.
  struct Stay {
    int64_t pushed = 0;
    int64_t popped = 0;
  };

  struct Channel {
    int64_t pushes = 0;
    int64_t pops = 0;
    int64_t capacity = 0; ///< Zero means none.
    /// How far the writer may be run ahead of the reader. Below the capacity it only saves memory.
    int64_t lead = 0;
    int64_t highWater = 0;
    int64_t firstPush = DueTimes::never;
    std::optional<PortClock> port;
    std::vector<Stay> ring = std::vector<Stay>(4); ///< The latest tokens; a power of two of them.
    int sleeper = nobody;                          ///< The task that waits for this channel.
    int writer = nobody;
    int reader = nobody;
    bool mayDeepen = false;
    int64_t totalBits = 0; ///< Of all tokens that will pass.
    mlir::Value value;

    Stay &stay(int64_t token) { return ring[token & (ring.size() - 1)]; }
    void setCapacity(int64_t tokens);
    void push(int64_t cycle);
    void pop(int64_t cycle);
  };

  struct Event {
    DueTimes due;
    ChannelAccess::Kind kind = ChannelAccess::Kind::Push;
    bool producer = false;
    unsigned channel = 0;
  };

  struct Task {
    int64_t time = 0;
    int64_t cycle = 0;   ///< The first in which it could advance from `time`.
    int64_t endTime = 0; ///< It is finished once its time has reached this.
    std::vector<Event> events;
    int awaited = nobody; ///< The event that it waits at.
    int64_t firstCycle = DueTimes::never;
    int64_t firstTime = DueTimes::never;
    Process process;
  };

  Channel &channelOf(StreamOp stream) { return channels[channelNumbers.lookup(stream)]; }
  const Channel &channelOf(StreamOp stream) const {
    return channels[channelNumbers.lookup(stream)];
  }
  void addTask(const Process &process);
  void wake(Channel &channel);
  /// Runs it until it has finished or has to wait.
  void runTask(int number);
  /// Tells the observer of the ops that are due and happen in `cycle`, and of the wait for them.
  void announce(int number, int64_t cycle);
  bool lengthenLeads();
  /// Tasks that each wait on the next: round a circle, or up to one that waits in vain.
  llvm::SmallVector<int> findWaits() const;
  bool deepen();
  std::string describeWait(const Task &task) const;
  std::string describeWaits() const;
  std::string describeCure(const Deadline &deadline) const;

  std::vector<Channel> channels;
  llvm::DenseMap<mlir::Value, unsigned> channelNumbers;
  std::vector<Task> tasks;
  std::vector<int> awake;
  int64_t startCycle = 0;
  int64_t mostCycles = INT64_MAX;
  int64_t steps = 0;
  Observer *observer = nullptr;
};

} // namespace lockstep::dataflow
