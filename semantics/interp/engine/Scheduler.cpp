#include "semantics/interp/engine/Scheduler.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

namespace lockstep::interp {

void Scheduler::reset(uint64_t seed, bool enforces) {
  tasks.clear();
  random.seed(seed);
  enforcesDepths = enforces;
  slack = 64;
}

bool Scheduler::proceedIf(bool can, Channel &channel, bool wantsRoom) {
  if (!can && running) {
    running->awaited = &channel;
    running->wantsRoom = wantsRoom;
  }
  return can;
}

bool Scheduler::hasRoom(Channel &channel) {
  return proceedIf(channel.used < (isBinding(channel) ? channel.depth : slack), channel, true);
}

bool Scheduler::hasToken(Channel &channel) { return proceedIf(channel.ready > 0, channel, false); }

bool Scheduler::runUntil(Frame &f, llvm::function_ref<bool()> isDone) {
  llvm::SmallVector<Task *> order(llvm::make_pointer_range(tasks));
  while (!isDone() && !f.machine.failed()) {
    llvm::erase_if(order, [](Task *task) { return !task->next; });
    llvm::shuffle(order.begin(), order.end(), random);
    progressed = false;
    for (Task *task : order) {
      llvm::SaveAndRestore scope(running, task);
      task->next = f.run(task->next);
      progressed |= !task->next;
      if (f.machine.failed())
        return true;
    }
    if (progressed)
      continue;
    if (llvm::none_of(order,
                      [&](Task *task) { return task->wantsRoom && !isBinding(*task->awaited); }))
      return false;
    slack *= 2;
  }
  return true;
}

bool Scheduler::hasEnded() const {
  return llvm::none_of(tasks, [](const Task &task) { return task.next; });
}

void Scheduler::finishAll(Frame &f) {
  if (!runUntil(f, [&] { return hasEnded(); }))
    reportDeadlock(f);
}

void Scheduler::finishNewest(Frame &f) {
  llvm::SaveAndRestore scope(enforcesDepths, false);
  if (!runUntil(f, [&] { return !tasks.back().next; }))
    reportDeadlock(f);
}

int Scheduler::awaitedTask(const Task &task) const {
  int number = task.wantsRoom ? task.awaited->reader : task.awaited->writer;
  return number < std::ssize(tasks) ? number : -1;
}

Channel *Scheduler::findFullFifo() const {
  const Task *task = &*llvm::find_if(tasks, [](const Task &each) { return each.next; });
  // After as many waits as there are tasks, the rest are all in the circle.
  for (size_t followed = 0; followed < 2 * tasks.size() && task->next; ++followed) {
    if (followed >= tasks.size() && task->wantsRoom && task->awaited->mayDeepen)
      return task->awaited;
    int other = awaitedTask(*task);
    if (other < 0)
      break;
    task = &tasks[other];
  }
  return nullptr;
}

std::string Scheduler::findCure(Frame &f) {
  llvm::MapVector<Channel *, int64_t> original;
  bool isCured = false;
  while (Channel *full = isCured ? nullptr : findFullFifo()) {
    original.try_emplace(full, full->depth++);
    isCured = runUntil(f, [&] { return hasEnded(); });
  }
  llvm::SmallVector<std::string> depths;
  for (auto [fifo, depth] : original)
    depths.push_back(
        llvm::formatv("depth {0} for {1}", std::exchange(fifo->depth, depth), fifo->description));
  // The deadlock came first, so it is what the run reports.
  if (std::exchange(f.machine.failure, std::nullopt))
    return "the search for a cure failed";
  return isCured ? llvm::join(depths, " and ") + " would cure it" : "no FIFO depth would cure it";
}

void Scheduler::reportDeadlock(Frame &f) {
  std::string waits;
  mlir::Operation *first = nullptr;
  for (const Task &task : tasks) {
    if (!task.next)
      continue;
    first = first ? first : task.next->op;
    if (task.wantsRoom)
      waits += llvm::formatv("task '{0}' waits to write {1}, which is full at depth {2}", task.name,
                             task.awaited->description, task.awaited->depth);
    else
      waits += llvm::formatv("task '{0}' waits to read {1}, which is empty", task.name,
                             task.awaited->description);
    if (int other = awaitedTask(task); other >= 0)
      waits += llvm::formatv(", {0} '{1}'", task.wantsRoom ? "for" : "from", tasks[other].name);
    waits += "; ";
  }
  std::string cure = findCure(f);
  f.machine.fail(ProblemKind::Deadlock, "deadlock: " + waits + cure, first);
}

} // namespace lockstep::interp
