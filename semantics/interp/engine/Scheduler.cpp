#include "semantics/interp/engine/Scheduler.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

namespace lockstep::interp {

void Scheduler::reset(uint64_t seed, bool enforces) {
  tasks.clear();
  random.seed(seed);
  enforcesDepths = enforces;
  slack = 64;
}

bool Scheduler::proceedIf(bool can, const Channel &channel, bool wantsRoom) {
  if (!can && running) {
    running->awaited = &channel;
    running->wantsRoom = wantsRoom;
  }
  return can;
}

bool Scheduler::hasRoom(const Channel &channel) {
  return proceedIf(channel.used < (isBinding(channel) ? channel.depth : slack), channel, true);
}

bool Scheduler::hasToken(const Channel &channel) {
  return proceedIf(channel.ready > 0, channel, false);
}

void Scheduler::runUntil(Frame &f, llvm::function_ref<bool()> isDone) {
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
        return;
    }
    if (progressed)
      continue;
    if (llvm::none_of(order,
                      [&](Task *task) { return task->wantsRoom && !isBinding(*task->awaited); }))
      return reportDeadlock(f.machine);
    slack *= 2;
  }
}

void Scheduler::finishAll(Frame &f) {
  runUntil(f, [&] { return llvm::none_of(tasks, [](const Task &task) { return task.next; }); });
}

void Scheduler::finishNewest(Frame &f) {
  llvm::SaveAndRestore scope(enforcesDepths, false);
  runUntil(f, [&] { return !tasks.back().next; });
}

void Scheduler::reportDeadlock(Machine &machine) const {
  std::string waits;
  mlir::Operation *first = nullptr;
  for (const Task &task : tasks) {
    if (!task.next)
      continue;
    waits += first ? "; " : "";
    first = first ? first : task.next->op;
    if (task.wantsRoom)
      waits += llvm::formatv("task '{0}' waits to write {1}, which is full at depth {2}", task.name,
                             task.awaited->description, task.awaited->depth);
    else
      waits += llvm::formatv("task '{0}' waits to read {1}, which is empty", task.name,
                             task.awaited->description);
  }
  machine.fail(ProblemKind::Deadlock, "deadlock: " + waits, first);
}

} // namespace lockstep::interp
