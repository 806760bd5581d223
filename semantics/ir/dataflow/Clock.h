// A scheduled kernel's control state, stepped one clock cycle at a time by docs/timing.md.
#pragma once

#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/TileOrder.h"
#include "semantics/ir/dataflow/Timing.h"

#include <deque>

namespace lockstep::dataflow {

class Clock {
public:
  enum class Outcome : uint8_t { Finished, Deadlocked, OutOfTime };

  /// At cycle 0, with the depths in the IR. The kernel is scheduled.
  explicit Clock(KernelOp kernel);

  /// Zero means never full. A deadlocked clock can be run on after this.
  void setDepth(StreamOp stream, int64_t depth);
  Outcome run(const Deadline &deadline = {});

  int64_t cycles() const { return lastAdvance + 1; }
  int64_t highWater(StreamOp stream) const;
  /// After a deadlock, the full FIFOs that tasks wait to write.
  llvm::SmallVector<StreamOp> blockingFifos() const;
  std::string describeDeadlock() const;
  /// The first channel that still holds something, or null.
  mlir::Value unreadChannel() const;
  std::vector<TaskTiming> taskTimings() const;

private:
  struct Channel {
    mlir::Value value;
    int64_t capacity = 0; ///< Zero means none.
    int64_t held = 0;
    int64_t highWater = 0;
    bool isPort = false;
    int64_t latency = 0;
    int64_t interval = 0;
    int64_t nextRequest = 0;
    std::deque<int64_t> answerCycles;
  };

  struct Constraint {
    LinearForm side;
    bool isEquality = false;
  };

  /// A channel op, and the next iteration in which it is due.
  struct Event {
    ChannelAccess::Kind kind = ChannelAccess::Kind::Push;
    bool producer = false;
    unsigned channel = 0;
    llvm::SmallVector<Constraint, 2> guard;
    llvm::SmallVector<int64_t> counters;
    int64_t iteration = 0;
    int64_t dueTime = 0;
  };

  struct Task {
    TaskTiming timing;
    llvm::SmallVector<int64_t> trips;
    int64_t iterations = 0;
    int64_t interval = 1;
    int64_t time = 0;
    int64_t endTime = 0; ///< It is finished once its time has reached this.
    std::vector<Event> events;
  };

  void addTask(TaskOp op);
  static void seekDue(const Task &task, Event &event);
  static void passIteration(const Task &task, Event &event);
  bool canProceed(const Event &event) const;
  const Event *firstBlocked(const Task &task) const;
  void advance(Task &task);
  bool portsWillChange() const;

  std::vector<Channel> channels;
  llvm::DenseMap<mlir::Value, unsigned> channelNumbers;
  std::vector<Task> tasks;
  int64_t now = 0;
  int64_t lastAdvance = -1;
};

} // namespace lockstep::dataflow
