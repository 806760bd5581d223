// Runs each task's code ahead of the clock, for its values, and logs when its channel ops are due.
// The code never waits for room, and runs only as far as the clock is about to need.
#pragma once

#include "Json.h"
#include "Pragmas.h"

#include <lockstep_model.h>
#include <ucontext.h>

#include <deque>
#include <exception>
#include <functional>
#include <memory>

namespace bench {

using lockstep::model::Action;

constexpr int64_t never = INT64_MAX;

/// An op that the schedule has, and the log of the times at which the code makes it due.
struct LoggedOp {
  size_t channel = 0;
  Action action = Action::Write;
  int64_t stage = 0;
  int64_t predicted = 0; ///< How often, in all.
  int64_t seen = 0;
  int64_t latest = -1;
  std::deque<int64_t> due; ///< In the task's own time. The replay takes them out.
};

class RunAhead;
struct TaskCode;

/// The tokens between two tasks' code.
struct SharedQueue : lockstep::model::Queue {
  SharedQueue(RunAhead &owner, size_t number, const Json &channel);
  void note(Action action) override;
  void await() override;
  void setTokenBytes(size_t bytes) { tokenBytes = bytes; }

  RunAhead &owner;
  size_t number;
  std::string name, variable;
  bool holdsBlocks;
  int64_t depth = 0; ///< As the source gives it.
  TaskCode *writer = nullptr;
  TaskCode *reader = nullptr;
};

struct TaskCode {
  std::string name, function;
  int64_t predictedIterations = 0;
  int64_t stages = 1;
  int64_t leastInterval = 1;
  std::vector<LoggedOp> ops;

  /// The log is complete for all times before this.
  int64_t horizon = 0;
  /// The time at which the task is finished, once its code has ended.
  int64_t endTime = never;

  int64_t iterations = 0;
  int64_t start = -1; ///< Of the iteration that the code is in.
  int64_t nextStart = 0;
  int64_t interval = 1;
  int firstLine = 0, loopLine = 0; ///< Of the marks that it passed last.
  SharedQueue *awaited = nullptr;
  ucontext_t context;
  std::shared_ptr<void> stack;
};

class RunAhead final : lockstep::model::Listener {
public:
  /// `kernel` is the manifest's entry, and `source` the text of its file.
  RunAhead(const Json &kernel, const std::string &source);

  /// `top` calls the kernel's top function. Afterwards the channels have their depths.
  void begin(std::function<void()> top);
  /// Runs code until the task's log is complete up to and with `time`.
  void reach(TaskCode &task, int64_t time);

  std::deque<SharedQueue> queues;
  std::deque<TaskCode> tasks;

private:
  friend struct SharedQueue;

  lockstep::model::Queue &stream(const char *name, size_t tokenBytes, int depth) override;
  lockstep::model::Queue &blocks(int depth) override;
  bool admits(const char *function, int line) override;
  void beginIteration(int line) override;

  void log(const SharedQueue &queue, Action action);
  void callTop();
  void endTask();
  void resume(TaskCode &task);
  void yield();
  static void enter();

  Pragmas pragmas;
  std::function<void()> top;
  TaskCode *running = nullptr;
  size_t nextBlocks = 0; ///< Where to look for the next buffer that the top function declares.
  int64_t turnLeft = 0;
  ucontext_t clockContext;
  std::exception_ptr fault;
};

} // namespace bench
