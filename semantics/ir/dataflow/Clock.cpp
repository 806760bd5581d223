#include "semantics/ir/dataflow/Clock.h"

#include "semantics/ir/dataflow/Schedule.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep::dataflow {

using Kind = ChannelAccess::Kind;

static constexpr int64_t never = -1;

Clock::Clock(KernelOp kernel) {
  for (Operation &op : *kernel.getBody()) {
    if (auto task = dyn_cast<TaskOp>(op))
      addTask(task);
    if (!isa<StreamOp, BufferOp, PortOp>(op))
      continue;
    channelNumbers[op.getResult(0)] = channels.size();
    Channel &channel = channels.emplace_back(Channel{.value = op.getResult(0), .capacity = 2});
    if (auto stream = dyn_cast<StreamOp>(op))
      channel.capacity = stream.getType().getDepth();
    if (auto port = dyn_cast<PortOp>(op)) {
      channel.isPort = true;
      channel.capacity = static_cast<int64_t>(port.getOutstanding());
      channel.latency = static_cast<int64_t>(port.getLatency());
      channel.interval = static_cast<int64_t>(port.getInterval());
    }
  }
}

void Clock::addTask(TaskOp op) {
  PipelineOp pipeline = pipelineOf(op);
  Task task{.timing = {.name = op.getName().str(), .firstCycle = never},
            .trips = SmallVector<int64_t>(pipeline.getTrips()),
            .iterations = pipeline.getIterationCount(),
            .interval = static_cast<int64_t>(pipeline.getInterval().value_or(1))};
  task.endTime = (task.iterations - 1) * task.interval + lastCycle(pipeline) + 1;
  for (Operation &step : *pipeline.getBody()) {
    auto access = ChannelAccess::of(&step);
    if (!access || access->kind == Kind::Touch)
      continue;
    Event event{.kind = access->kind,
                .producer = access->producer,
                .channel = channelNumbers.lookup(access->channel),
                .counters = SmallVector<int64_t>(task.trips.size(), 0),
                .dueTime = cycleOf(&step)};
    if (access->guard) {
      IntegerSet set = access->guard.getDefiningOp<GuardOp>().getSet().getValue();
      for (auto [side, isEquality] : llvm::zip(set.getConstraints(), set.getEqFlags()))
        event.guard.push_back(
            {LinearForm::of(side, task.trips.size()).value_or(LinearForm()), isEquality});
    }
    seekDue(task, event);
    task.events.push_back(std::move(event));
  }
  tasks.push_back(std::move(task));
}

void Clock::passIteration(const Task &task, Event &event) {
  ++event.iteration;
  event.dueTime += task.interval;
  if (event.guard.empty())
    return;
  for (size_t loop = task.trips.size(); loop-- > 0;) {
    if (++event.counters[loop] < task.trips[loop])
      return;
    event.counters[loop] = 0;
  }
}

void Clock::seekDue(const Task &task, Event &event) {
  auto holds = [&](const Constraint &constraint) {
    int64_t value = constraint.side.constant;
    for (size_t loop = 0; loop < event.counters.size(); ++loop)
      value += constraint.side.coefficients[loop] * event.counters[loop];
    return constraint.isEquality ? value == 0 : value >= 0;
  };
  while (event.iteration < task.iterations && !llvm::all_of(event.guard, holds))
    passIteration(task, event);
  if (event.iteration == task.iterations)
    event.dueTime = never;
}

bool Clock::canProceed(const Event &event) const {
  const Channel &channel = channels[event.channel];
  if (event.kind == Kind::Release)
    return true;
  if (event.producer)
    return (channel.capacity == 0 || channel.held < channel.capacity) && now >= channel.nextRequest;
  return channel.held > 0 && (!channel.isPort || now >= channel.answerCycles.front());
}

const Clock::Event *Clock::firstBlocked(const Task &task) const {
  for (const Event &event : task.events)
    if (event.dueTime == task.time && !canProceed(event))
      return &event;
  return nullptr;
}

void Clock::advance(Task &task) {
  for (Event &event : task.events) {
    if (event.dueTime != task.time)
      continue;
    Channel &channel = channels[event.channel];
    if (event.kind != Kind::Acquire)
      channel.held += event.producer ? 1 : -1;
    if (channel.isPort && event.producer) {
      channel.answerCycles.push_back(now + channel.latency);
      channel.nextRequest = now + channel.interval;
    } else if (channel.isPort) {
      channel.answerCycles.pop_front();
    }
    if (task.timing.firstCycle == never)
      task.timing.firstCycle = now;
    passIteration(task, event);
    seekDue(task, event);
  }
  ++task.time;
  task.timing.busyCycles += task.timing.firstCycle == never ? 0 : 1;
  task.timing.lastCycle = lastAdvance = now;
}

bool Clock::portsWillChange() const {
  return llvm::any_of(channels, [&](const Channel &channel) {
    return channel.nextRequest > now ||
           (!channel.answerCycles.empty() && channel.answerCycles.front() > now);
  });
}

Clock::Outcome Clock::run(const Deadline &deadline) {
  SmallVector<Task *> unfinished;
  for (Task &task : tasks)
    unfinished.push_back(&task);
  SmallVector<Task *> advancing;
  for (;; ++now) {
    llvm::erase_if(unfinished, [](const Task *task) { return task->time == task->endTime; });
    if (unfinished.empty())
      return Outcome::Finished;
    if (now % 65536 == 0 && hasPassed(deadline))
      return Outcome::OutOfTime;

    // Full and empty are registered, so every task decides before any acts.
    advancing.clear();
    for (Task *task : unfinished)
      if (!firstBlocked(*task))
        advancing.push_back(task);
    if (advancing.empty() && !portsWillChange())
      return Outcome::Deadlocked;
    for (Task *task : advancing)
      for (const Event &event : task->events)
        if (Channel &channel = channels[event.channel];
            event.dueTime == task->time && event.kind == Kind::Push)
          channel.highWater = std::max(channel.highWater, channel.held + 1);
    for (Task *task : advancing)
      advance(*task);
  }
}

void Clock::setDepth(StreamOp stream, int64_t depth) {
  channels[channelNumbers.lookup(stream)].capacity = depth;
}

int64_t Clock::highWater(StreamOp stream) const {
  return channels[channelNumbers.lookup(stream)].highWater;
}

SmallVector<StreamOp> Clock::blockingFifos() const {
  SmallVector<StreamOp> full;
  for (const Task &task : tasks)
    for (const Event &event : task.events)
      if (auto stream = channels[event.channel].value.getDefiningOp<StreamOp>();
          stream && event.producer && event.dueTime == task.time && !canProceed(event))
        full.push_back(stream);
  return full;
}

std::string Clock::describeDeadlock() const {
  // Full FIFOs come first, since a deeper one is the usual cure.
  SmallVector<std::string> writers;
  SmallVector<std::string> readers;
  for (const Task &task : tasks) {
    const Event *event = firstBlocked(task);
    if (!event)
      continue;
    const Channel &channel = channels[event->channel];
    StringRef name = channelName(channel.value);
    if (event->producer)
      writers.push_back(llvm::formatv("'{0}' waits to write '{1}', which is full at depth {2}",
                                      task.timing.name, name, channel.capacity));
    else
      readers.push_back(llvm::formatv("'{0}' waits to read '{1}'", task.timing.name, name));
  }
  llvm::append_range(writers, readers);
  return llvm::formatv("deadlock after {0} cycles: {1}", cycles(), llvm::join(writers, "; "));
}

Value Clock::unreadChannel() const {
  auto unread = llvm::find_if(channels, [](const Channel &channel) { return channel.held != 0; });
  return unread == channels.end() ? Value() : unread->value;
}

std::vector<TaskTiming> Clock::taskTimings() const {
  std::vector<TaskTiming> timings;
  for (const Task &task : tasks) {
    timings.push_back(task.timing);
    timings.back().firstCycle = std::max<int64_t>(task.timing.firstCycle, 0);
  }
  return timings;
}

} // namespace lockstep::dataflow
