#include "RunAhead.h"

#include "Fault.h"

#include <sys/mman.h>

#include <algorithm>

namespace bench {

/// Long enough to make switching cheap, and short enough for the tokens to stay in the cache.
static constexpr int64_t iterationsPerTurn = 256;
/// A task's memories are locals. Pages that it never touches cost nothing.
static constexpr size_t stackBytes = size_t{128} << 20;

/// The manifest's names, in the order of `Action`.
static const std::string actionNames[] = {"write",         "read",         "acquire_write",
                                          "release_write", "acquire_read", "release_read"};

static Action actionNamed(const std::string &name) {
  const std::string *found = std::find(std::begin(actionNames), std::end(actionNames), name);
  if (found == std::end(actionNames))
    throw Fault("manifest.json has the unknown action " + quoted(name));
  return Action(found - actionNames);
}

static std::string describe(Action action, const SharedQueue &queue) {
  return quoted(actionNames[int(action)]) + " on " + quoted(queue.name);
}

SharedQueue::SharedQueue(RunAhead &owner, size_t number, const Json &channel)
    : Queue(sizeof(void *)), owner(owner), number(number), name(channel["name"].text()),
      variable(channel["variable"].text()), holdsBlocks(channel["kind"].text() == "buffer") {}

void SharedQueue::note(Action action) { owner.log(*this, action); }

void SharedQueue::await() {
  TaskCode &task = *owner.running;
  task.awaited = this;
  while (empty())
    owner.yield();
  task.awaited = nullptr;
}

RunAhead::RunAhead(const Json &kernel, const std::string &source)
    : pragmas(kernel["source"].text(), source) {
  for (const Json &channel : kernel["channels"].items())
    queues.emplace_back(*this, queues.size(), channel);
  for (const Json &planned : kernel["tasks"].items()) {
    TaskCode &task = tasks.emplace_back();
    task.name = planned["name"].text();
    task.function = planned["function"].text();
    task.predictedIterations = planned["iterations"].integer();
    task.stages = planned["stages"].integer();
    task.leastInterval = planned["least_interval"].integer();
    for (const Json &op : planned["ops"].items()) {
      auto queue = std::find_if(queues.begin(), queues.end(), [&](const SharedQueue &each) {
        return each.name == op["channel"].text();
      });
      if (queue == queues.end() || op["stage"].integer() >= task.stages)
        throw Fault("manifest.json gives " + quoted(task.name) + " an op that it cannot have");
      LoggedOp &logged = task.ops.emplace_back();
      logged.channel = queue->number;
      logged.action = actionNamed(op["action"].text());
      logged.stage = op["stage"].integer();
      logged.predicted = op["count"].integer();
      const bool reads = logged.action == Action::Read || logged.action == Action::AcquireRead ||
                         logged.action == Action::ReleaseRead;
      (reads ? queue->reader : queue->writer) = &task;
    }
  }
}

// What the code calls.

lockstep::model::Queue &RunAhead::stream(const char *name, size_t tokenBytes, int depth) {
  for (SharedQueue &queue : queues) {
    if (queue.holdsBlocks || queue.variable != name)
      continue;
    queue.setTokenBytes(tokenBytes);
    queue.depth = pragmas.depthOf(name, depth);
    return queue;
  }
  throw Fault("the schedule has no stream " + quoted(name) +
              "; a stream's label has to stay its variable's name");
}

lockstep::model::Queue &RunAhead::blocks(int depth) {
  while (nextBlocks < queues.size() && !queues[nextBlocks].holdsBlocks)
    ++nextBlocks;
  if (nextBlocks == queues.size())
    throw Fault("the kernel has more buffers than its schedule");
  queues[nextBlocks].depth = depth;
  return queues[nextBlocks++];
}

bool RunAhead::admits(const char *function, int line) {
  if (running == nullptr) {
    if (std::none_of(tasks.begin(), tasks.end(),
                     [&](const TaskCode &task) { return task.function == function; }))
      throw Fault("the schedule has no task " + quoted(function));
    return false;
  }
  if (running->function != function)
    return false;
  running->firstLine = line;
  return true;
}

void RunAhead::beginIteration(int line) {
  if (running == nullptr)
    throw Fault("a task's function does not begin with LOCKSTEP_TASK");
  TaskCode &task = *running;
  if (task.loopLine != line) {
    task.loopLine = line;
    // Without a pipeline, an iteration starts when the last has ended.
    task.interval = pragmas.intervalBetween(task.firstLine, line)
                        .value_or(std::max(task.stages, task.leastInterval));
    if (task.interval < task.leastInterval)
      throw Fault(quoted(task.name) + " has II=" + std::to_string(task.interval) +
                  ", and a value that it carries needs " + std::to_string(task.leastInterval));
  }
  if (++task.iterations > task.predictedIterations)
    throw Fault(quoted(task.name) + " runs more than the " +
                std::to_string(task.predictedIterations) + " iterations that the schedule has");
  task.horizon = task.start = task.nextStart;
  task.nextStart += task.interval;
  if (--turnLeft <= 0)
    yield();
}

void RunAhead::log(const SharedQueue &queue, Action action) {
  if (running == nullptr)
    throw Fault("there is a " + describe(action, queue) + " outside any task");
  TaskCode &task = *running;
  // A lock is taken in front of the loops whose first iteration it belongs to.
  const bool isAhead = action == Action::AcquireRead || action == Action::AcquireWrite;
  const int64_t start = isAhead ? task.nextStart : task.start;
  for (LoggedOp &op : task.ops) {
    if (op.channel != queue.number || op.action != action || start <= op.latest ||
        op.seen == op.predicted)
      continue;
    ++op.seen;
    op.latest = start;
    op.due.push_back(start + op.stage);
    return;
  }
  // This may be in a lock's destructor, which cannot throw. The task is never resumed.
  fault = std::make_exception_ptr(Fault(quoted(task.name) + " does a " + describe(action, queue) +
                                        " that the schedule did not predict, in iteration " +
                                        std::to_string(task.iterations - (isAhead ? 0 : 1))));
  yield();
}

// Each task's code has a stack of its own.

void RunAhead::callTop() {
  nextBlocks = 0;
  top();
}

void RunAhead::endTask() {
  TaskCode &task = *running;
  auto require = [&](int64_t seen, int64_t predicted, const std::string &what) {
    if (seen != predicted)
      throw Fault(quoted(task.name) + " ends after " + std::to_string(seen) + " of the " +
                  std::to_string(predicted) + " " + what + " that the schedule has");
  };
  require(task.iterations, task.predictedIterations, "iterations");
  for (const LoggedOp &op : task.ops)
    require(op.seen, op.predicted, "ops " + describe(op.action, queues[op.channel]));
  task.horizon = never;
  task.endTime = task.start + task.stages;
}

void RunAhead::enter() {
  RunAhead &self = *static_cast<RunAhead *>(lockstep::model::listener());
  try {
    self.callTop();
    self.endTask();
  } catch (...) {
    self.fault = std::current_exception();
  }
}

void RunAhead::begin(std::function<void()> callsTop) {
  top = std::move(callsTop);
  lockstep::model::listener() = this;
  // With no task let in, this only declares the channels.
  callTop();
  lockstep::model::listener() = nullptr;
}

void RunAhead::resume(TaskCode &task) {
  if (!task.stack) {
    void *stack = mmap(nullptr, stackBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED)
      throw Fault("there is no memory for the stack of " + quoted(task.name));
    task.stack.reset(stack, [](void *start) { munmap(start, stackBytes); });
    getcontext(&task.context);
    task.context.uc_stack.ss_sp = stack;
    task.context.uc_stack.ss_size = stackBytes;
    task.context.uc_link = &clockContext;
    makecontext(&task.context, enter, 0);
  }
  running = &task;
  turnLeft = iterationsPerTurn;
  lockstep::model::listener() = this;
  swapcontext(&clockContext, &task.context);
  lockstep::model::listener() = nullptr;
  running = nullptr;
  if (fault)
    std::rethrow_exception(fault);
}

void RunAhead::yield() { swapcontext(&running->context, &clockContext); }

void RunAhead::reach(TaskCode &task, int64_t time) {
  while (task.horizon <= time) {
    TaskCode *able = &task;
    for (size_t hops = 0; able && able->awaited && able->awaited->empty(); ++hops)
      able = hops < tasks.size() ? able->awaited->writer : nullptr;
    if (able && able->horizon != never)
      resume(*able);
    else
      // The token will never come. Its read is in the log, so the replay stops there too.
      task.horizon = never;
  }
}

} // namespace bench
