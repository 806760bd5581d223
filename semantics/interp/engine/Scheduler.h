// Runs tasks that wait on each other's channels, in an order drawn from the seed.
#pragma once

#include "semantics/interp/engine/Machine.h"

#include <random>

namespace lockstep::interp {

/// The occupancy of a FIFO or a ping-pong buffer.
struct Channel {
  std::string description; ///< Such as "stream 'a'".
  int64_t depth = 0;       ///< Zero if it is never full.
  int64_t used = 0;        ///< Places that the writer cannot have.
  int64_t ready = 0;       ///< Places that the reader can have.
  int writer = -1;         ///< The tasks at its ends, by the order in which they are spawned.
  int reader = -1;
  bool mayDeepen = false; ///< Whether a greater depth can be offered as a cure.
};

class Scheduler {
public:
  /// Starts afresh. Without `enforcesDepths`, no channel is ever full.
  void reset(uint64_t seed, bool enforcesDepths);
  void spawn(llvm::StringRef name, Instruction *start) { tasks.push_back({name, start}); }

  /// Each tells whether the running task can go on, and if not notes what it waits for.
  bool hasRoom(Channel &channel);
  bool hasToken(Channel &channel);
  void noteProgress() { progressed = true; }

  /// Runs until every task has ended, or fails with a deadlock.
  void finishAll(Frame &f);
  /// The same for the newest task. Its readers have not started, so no channel counts as full.
  void finishNewest(Frame &f);

private:
  struct Task {
    llvm::StringRef name;
    Instruction *next = nullptr; ///< Null once it has ended.
    Channel *awaited = nullptr;
    bool wantsRoom = false;
  };

  bool proceedIf(bool can, Channel &channel, bool wantsRoom);
  bool isBinding(const Channel &channel) const { return enforcesDepths && channel.depth > 0; }
  /// False if no task can go on before then.
  bool runUntil(Frame &f, llvm::function_ref<bool()> isDone);
  bool hasEnded() const;
  /// The number of the task at the other end of what `task` waits for, or -1.
  int awaitedTask(const Task &task) const;
  /// A full FIFO among tasks that wait on each other in a circle, or null.
  Channel *findFullFifo() const;
  /// Runs on, and deepens a FIFO whenever it has to.
  std::string findCure(Frame &f);
  void reportDeadlock(Frame &f);

  std::vector<Task> tasks;
  Task *running = nullptr;
  std::mt19937_64 random;
  bool enforcesDepths = true;
  bool progressed = false;
  /// Writers pause when a channel without a depth holds this much, which keeps memory small. It
  /// grows whenever nothing else can run.
  int64_t slack = 0;
};

} // namespace lockstep::interp
