// What the clock says about a deadlock, and how it gets out of one.
#include "semantics/ir/dataflow/Clock.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep::dataflow {

SmallVector<int> Clock::findWaits() const {
  auto waiting = llvm::find_if(tasks, [](const Task &task) { return task.awaited != nobody; });
  int number = waiting == tasks.end() ? nobody : static_cast<int>(waiting - tasks.begin());
  SmallVector<int> chain;
  SmallVector<bool> isSeen(tasks.size(), false);
  while (number != nobody && tasks[number].awaited != nobody) {
    if (std::exchange(isSeen[number], true)) {
      chain.erase(chain.begin(), llvm::find(chain, number));
      return chain;
    }
    chain.push_back(number);
    const Event &event = tasks[number].events[tasks[number].awaited];
    number = event.producer ? channels[event.channel].reader : channels[event.channel].writer;
  }
  // Only the last wait is at fault, since the others follow from it.
  return SmallVector<int>(ArrayRef(chain).take_back());
}

/// Some full FIFO in the circle has to grow. The one with the least data grows most cheaply.
bool Clock::deepen() {
  Channel *cheapest = nullptr;
  SmallVector<int> waits = findWaits();
  for (int number : waits) {
    const Event &event = tasks[number].events[tasks[number].awaited];
    Channel &channel = channels[event.channel];
    if (event.producer && channel.mayDeepen && waits.size() > 1 &&
        (!cheapest || channel.totalBits < cheapest->totalBits))
      cheapest = &channel;
  }
  if (!cheapest)
    return false;
  steps += std::ssize(tasks);
  cheapest->lead = ++cheapest->capacity;
  awake.push_back(std::exchange(cheapest->sleeper, nobody));
  return true;
}

SmallVector<StreamOp> Clock::blockingFifos() const {
  SmallVector<StreamOp> full;
  for (const Channel &channel : channels)
    if (auto stream = channel.value.getDefiningOp<StreamOp>();
        stream && channel.sleeper != nobody && channel.pushes > channel.pops)
      full.push_back(stream);
  return full;
}

std::string Clock::describeWait(const Task &task) const {
  const Event &event = task.events[task.awaited];
  const Channel &channel = channels[event.channel];
  std::string text = llvm::formatv("'{0}' waits to {1} '{2}'", task.process.name,
                                   event.producer ? "write" : "read", channelName(channel.value));
  if (event.producer)
    text += llvm::formatv(", which is full at depth {0},", channel.capacity);
  int other = event.producer ? channel.reader : channel.writer;
  if (other == nobody)
    return text + " with no task at its other end";
  return llvm::formatv("{0} {1} '{2}'{3}", text, event.producer ? "for" : "from",
                       tasks[other].process.name,
                       tasks[other].awaited == nobody ? ", which has finished" : "");
}

std::string Clock::describeCure(const Deadline &deadline) const {
  Clock trial = *this;
  for (Channel &channel : trial.channels)
    channel.mayDeepen = channel.value.getDefiningOp<StreamOp>() != nullptr;
  Outcome outcome = trial.run(deadline);
  if (outcome == Outcome::OutOfTime)
    return "time ran out in the search for a cure";
  if (outcome == Outcome::Deadlocked)
    return "no FIFO depth would cure it" +
           (trial.steps == steps ? "" : ", since later " + trial.describeWaits());
  SmallVector<std::string> depths;
  for (auto [before, after] : llvm::zip(channels, trial.channels))
    if (after.capacity != before.capacity)
      depths.push_back(
          llvm::formatv("depth {0} for '{1}'", after.capacity, channelName(after.value)));
  return llvm::join(depths, " and ") + " would cure it";
}

std::string Clock::describeWaits() const {
  SmallVector<int> waits = findWaits();
  // A full FIFO comes first, since a deeper one is the usual cure.
  std::rotate(waits.begin(),
              llvm::find_if(waits,
                            [&](int number) {
                              const Event &event = tasks[number].events[tasks[number].awaited];
                              return event.producer &&
                                     isa<StreamType>(channels[event.channel].value.getType());
                            }),
              waits.end());
  return llvm::join(llvm::map_range(waits, [&](int number) { return describeWait(tasks[number]); }),
                    "; ");
}

std::string Clock::describeDeadlock(const Deadline &deadline) const {
  return llvm::formatv("deadlock after {0} cycles: {1}; {2}", cycles(), describeWaits(),
                       describeCure(deadline));
}

} // namespace lockstep::dataflow
