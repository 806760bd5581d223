#include "semantics/ir/dataflow/Clock.h"

#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;

namespace lockstep::dataflow {

using Kind = ChannelAccess::Kind;

static constexpr int64_t firstLead = 256;
/// The fill of a FIFO without a depth is followed no further than this.
static constexpr int64_t mostTracked = 1 << 20;
/// A task yields after this many steps, so that the deadline is looked at.
static constexpr int64_t longestTurn = 1 << 16;

void Clock::Channel::setCapacity(int64_t tokens) {
  capacity = tokens;
  lead = std::max(lead, firstLead);
  lead = capacity == 0 ? lead : std::min(lead, capacity);
}

// The fill passes `highWater` if token `n` comes no later than token `n - highWater` goes. Either
// of the two may be worked out first, so the one that is second looks.

inline void Clock::Channel::push(int64_t cycle) {
  auto size = static_cast<int64_t>(ring.size());
  if (std::max(pushes - pops, highWater) + 1 >= size) [[unlikely]] {
    // A token's place in the larger ring is in one of the two copies.
    ring.resize(2 * size);
    std::copy_n(ring.begin(), size, ring.begin() + size);
  }
  int64_t earlier = pushes - highWater;
  if (earlier >= 0 && earlier < pops && stay(earlier).popped >= cycle &&
      (capacity != 0 || highWater < mostTracked))
    ++highWater;
  firstPush = std::min(firstPush, cycle);
  stay(pushes++).pushed = port ? port->answer(cycle) - 1 : cycle;
}

inline void Clock::Channel::pop(int64_t cycle) {
  while (pops + highWater < pushes && stay(pops + highWater).pushed <= cycle)
    ++highWater;
  stay(pops++).popped = cycle;
}

Clock::Clock(Operation *kernel, int64_t firstCycle) : startCycle(firstCycle) {
  for (Operation &op : kernel->getRegion(0).front()) {
    if (std::optional<Process> process = Process::of(&op))
      addTask(*process);
    if (!isa<StreamOp, BufferOp, PortOp>(op))
      continue;
    channelNumbers[op.getResult(0)] = channels.size();
    Channel &channel = channels.emplace_back(Channel{.value = op.getResult(0)});
    if (auto stream = dyn_cast<StreamOp>(op)) {
      channel.setCapacity(stream.getType().getDepth());
    } else if (auto port = dyn_cast<PortOp>(op)) {
      channel.setCapacity(static_cast<int64_t>(port.getOutstanding()));
      channel.highWater = channel.capacity; // Its tokens' cycles do not show the fill.
      channel.port.emplace(port);
    } else {
      // A writer waits at its acquire, before the fill shows that it might have to.
      channel.setCapacity(2);
      channel.highWater = 2;
    }
  }
}

void Clock::addTask(const Process &process) {
  PipelineOp pipeline = pipelineOf(*process.body);
  auto interval = static_cast<int64_t>(pipeline.getInterval().value_or(1));
  Task task{.cycle = startCycle,
            .endTime = (pipeline.getIterationCount() - 1) * interval + lastCycle(pipeline) + 1,
            .process = process};
  auto number = static_cast<int>(tasks.size());
  for (Operation &step : *pipeline.getBody()) {
    auto access = ChannelAccess::of(&step);
    auto found = channelNumbers.find(access ? process.outside(access->channel) : Value());
    if (!access || access->kind == Kind::Touch || found == channelNumbers.end())
      continue;
    task.events.push_back(
        {DueTimes(pipeline, &step), access->kind, access->producer, found->second});
    Channel &channel = channels[found->second];
    (access->producer ? channel.writer : channel.reader) = number;
    if (isa<StreamWriteOp>(step))
      channel.totalBits = task.events.back().due.count() * tokenBits(step.getOperand(0).getType());
  }
  tasks.push_back(std::move(task));
  awake.push_back(number);
}

inline void Clock::wake(Channel &channel) {
  if (channel.sleeper != nobody)
    awake.push_back(std::exchange(channel.sleeper, nobody));
}

void Clock::announce(int number, int64_t cycle) {
  const Task &task = tasks[number];
  bool isExplained = cycle == task.cycle;
  for (const Event &event : task.events) {
    if (event.due.next() != task.time)
      continue;
    Channel &channel = channels[event.channel];
    if (event.kind != Kind::Acquire)
      observer->move(channel.value, cycle, event.producer);
    if (isExplained || event.kind == Kind::Release)
      continue;
    isExplained = event.producer
                      ? channel.capacity != 0 && channel.highWater >= channel.capacity &&
                            channel.pushes >= channel.capacity &&
                            channel.stay(channel.pushes - channel.capacity).popped + 1 == cycle
                      : channel.stay(channel.pops).pushed + 1 == cycle;
    if (isExplained)
      observer->stall(number, task.cycle, cycle, channel.value, event.producer);
  }
}

void Clock::runTask(int number) {
  Task &task = tasks[number];
  task.awaited = nobody;
  for (int64_t turnEnd = steps + longestTurn; steps < turnEnd;) {
    int64_t time = task.endTime;
    for (const Event &event : task.events)
      time = std::min(time, event.due.next());
    task.cycle += time - task.time;
    task.time = time;
    if (time == task.endTime)
      return;

    // Full and empty are registered, so all due ops decide before any acts.
    int64_t cycle = task.cycle;
    for (const Event &event : task.events) {
      if (event.due.next() != time || event.kind == Kind::Release)
        continue;
      Channel &channel = channels[event.channel];
      int64_t held = channel.pushes - channel.pops;
      if (event.producer ? held >= channel.lead : held <= 0) {
        task.awaited = static_cast<int>(&event - task.events.data());
        channel.sleeper = number;
        return;
      }
      if (!event.producer) {
        cycle = std::max(cycle, channel.stay(channel.pops).pushed + 1);
        continue;
      }
      // A FIFO that has never been full cannot hold up its writer yet.
      if (channel.capacity != 0 && channel.highWater >= channel.capacity &&
          channel.pushes >= channel.capacity)
        cycle = std::max(cycle, channel.stay(channel.pushes - channel.capacity).popped + 1);
    }
    if (observer) [[unlikely]]
      announce(number, cycle);
    for (Event &event : task.events) {
      if (event.due.next() != time)
        continue;
      ++steps;
      event.due.advance();
      if (event.kind == Kind::Acquire)
        continue;
      Channel &channel = channels[event.channel];
      event.producer ? channel.push(cycle) : channel.pop(cycle);
      wake(channel);
    }
    task.firstCycle = std::min(task.firstCycle, cycle);
    task.firstTime = std::min(task.firstTime, time);
    task.cycle = cycle + 1;
    task.time = time + 1;
  }
  awake.push_back(number);
}

bool Clock::lengthenLeads() {
  for (Channel &channel : channels) {
    if (channel.sleeper == nobody || channel.pushes - channel.pops < channel.lead ||
        channel.lead == channel.capacity)
      continue;
    channel.lead *= 2;
    channel.setCapacity(channel.capacity);
    wake(channel);
  }
  return !awake.empty();
}

Clock::Outcome Clock::run(const Deadline &deadline) {
  std::vector<int> round;
  int64_t nextLook = steps;
  do {
    while (!awake.empty()) {
      if (steps >= nextLook) {
        if (hasPassed(deadline))
          return Outcome::OutOfTime;
        nextLook = steps + longestTurn;
      }
      round.swap(awake);
      awake.clear();
      bool isLate = false;
      for (int number : round) {
        runTask(number);
        const Task &task = tasks[number];
        isLate = isLate || task.cycle + task.endTime - task.time > mostCycles;
      }
      if (isLate)
        return Outcome::OutOfTime;
    }
  } while (lengthenLeads() || deepen());
  return llvm::all_of(tasks, [](const Task &task) { return task.time == task.endTime; })
             ? Outcome::Finished
             : Outcome::Deadlocked;
}

void Clock::setDepth(StreamOp stream, int64_t depth) {
  Channel &channel = channelOf(stream);
  channel.setCapacity(depth);
  wake(channel);
}

int64_t Clock::cycles() const {
  int64_t count = startCycle;
  for (const Task &task : tasks)
    count = std::max(count, task.cycle);
  return count;
}

int64_t Clock::highWater(StreamOp stream) const {
  const Channel &channel = channelOf(stream);
  return std::max(channel.highWater, channel.pushes - channel.pops);
}

Value Clock::unreadChannel() const {
  auto unread = llvm::find_if(
      channels, [](const Channel &channel) { return channel.pushes != channel.pops; });
  return unread == channels.end() ? Value() : unread->value;
}

std::vector<TaskTiming> Clock::taskTimings() const {
  std::vector<TaskTiming> timings;
  for (const Task &task : tasks) {
    bool hasBegun = task.firstCycle != DueTimes::never;
    timings.push_back({.name = task.process.name.str(),
                       .firstCycle = hasBegun ? task.firstCycle : startCycle,
                       .lastCycle = task.cycle - 1,
                       .busyCycles = hasBegun ? task.time - task.firstTime : 0});
    if (auto die = task.process.op->getAttrOfType<IntegerAttr>(dieAttribute))
      timings.back().die = die.getValue().getSExtValue();
  }
  for (const Channel &channel : channels)
    if (auto port = channel.value.getDefiningOp<PortOp>(); port && channel.writer != nobody) {
      int64_t &most = timings[channel.writer].portCycles;
      most = std::max(most, channel.pushes * static_cast<int64_t>(port.getInterval()));
    }
  return timings;
}

} // namespace lockstep::dataflow
