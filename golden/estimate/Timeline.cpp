#include "golden/estimate/Timeline.h"

#include "compiler/Rewriting.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/dataflow/Clock.h"
#include "semantics/ir/dataflow/Parts.h"

#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep {

namespace json = llvm::json;

/// A longer run is shown in steps of several cycles, so that the file stays small.
static constexpr int64_t mostSteps = 2048;

static json::Value text(const Twine &words) {
  std::string value = words.str();
  return json::isUTF8(value) ? value : json::fixUTF8(value);
}

namespace {

/// The channel that a task waits for, and 1 if it waits to write.
using Cause = std::pair<Value, int>;

/// One kernel's run, in steps of `width` cycles from `start`.
class Recording : public Clock::Observer {
public:
  Recording(int64_t start, int64_t cycles)
      : start(start), width(llvm::divideCeilSigned(cycles, mostSteps)),
        steps(llvm::divideCeilSigned(cycles, width)) {}

  void stall(int task, int64_t first, int64_t end, Value channel, bool writes) override {
    std::vector<int64_t> &waits = stalls[task][{channel, writes ? 1 : 0}];
    waits.resize(steps);
    for (int64_t step = stepOf(first); firstCycleOf(step) < end; ++step)
      waits[step] += std::min(end, firstCycleOf(step + 1)) - std::max(first, firstCycleOf(step));
  }

  void move(Value channel, int64_t cycle, bool isPush) override {
    if (channel.getDefiningOp<PortOp>())
      return;
    std::vector<int64_t> &change = fillChanges[channel];
    change.resize(steps);
    change[stepOf(cycle)] += isPush ? 1 : -1;
  }

  int64_t stepOf(int64_t cycle) const { return (cycle - start) / width; }
  int64_t firstCycleOf(int64_t step) const { return start + step * width; }

  int64_t start, width, steps;
  DenseMap<int, llvm::MapVector<Cause, std::vector<int64_t>>> stalls; ///< By task, cause and step.
  llvm::MapVector<Value, std::vector<int64_t>> fillChanges;
};

class Writer {
public:
  Writer(json::OStream &os, int64_t clockMhz) : os(os), clockMhz(static_cast<double>(clockMhz)) {}

  void addKernel(const Recording &run, ArrayRef<TaskTiming> tasks) {
    ++process;
    addName("process_name", 0, "kernel " + Twine(process - 1));
    for (auto [number, task] : llvm::enumerate(tasks))
      addTask(run, static_cast<int>(number), task);
    for (const auto &[channel, changes] : run.fillChanges) {
      int64_t fill = 0;
      for (int64_t step = -1; step < run.steps; ++step) {
        if (step >= 0 && changes[step] == 0)
          continue;
        fill += step < 0 ? 0 : changes[step];
        os.value(json::Object{{"ph", "C"},
                              {"pid", process},
                              {"name", text(channelName(channel))},
                              {"ts", microseconds(run.firstCycleOf(step + 1))},
                              {"args", json::Object{{"tokens", fill}}}});
      }
    }
  }

private:
  struct Slice {
    std::string name;
    int64_t first = 0, end = 0, stalled = 0;
  };

  double microseconds(int64_t cycles) const { return static_cast<double>(cycles) / clockMhz; }

  void addName(StringRef kind, int64_t thread, const Twine &name) {
    os.value(json::Object{{"ph", "M"},
                          {"pid", process},
                          {"tid", thread},
                          {"name", kind},
                          {"args", json::Object{{"name", text(name)}}}});
  }

  /// A step is named after what the task did for most of it.
  static Slice sliceOf(const Recording &run, int number, const TaskTiming &task, int64_t step) {
    Slice slice{"busy", run.firstCycleOf(step),
                std::min(run.firstCycleOf(step + 1), task.lastCycle + 1)};
    Cause longest;
    int64_t longestWait = 0;
    if (auto found = run.stalls.find(number); found != run.stalls.end())
      for (const auto &[cause, waits] : found->second) {
        slice.stalled += waits[step];
        if (waits[step] > longestWait)
          std::tie(longest, longestWait) = std::pair(cause, waits[step]);
      }
    if (2 * slice.stalled > slice.end - slice.first)
      slice.name = (Twine("waits to ") + (longest.second != 0 ? "write " : "read ") +
                    channelName(longest.first))
                       .str();
    return slice;
  }

  void addTask(const Recording &run, int number, const TaskTiming &task) {
    int64_t thread = ++threads;
    addName("thread_name", thread, task.name);
    std::vector<Slice> slices;
    for (int64_t step = 0; step <= run.stepOf(task.lastCycle); ++step) {
      Slice slice = sliceOf(run, number, task, step);
      if (slices.empty() || slices.back().name != slice.name) {
        slices.push_back(slice);
        continue;
      }
      slices.back().end = slice.end;
      slices.back().stalled += slice.stalled;
    }
    // Perfetto rounds times to nanoseconds, and would nest slices that then overlap.
    auto rounded = [&](int64_t cycles) { return std::floor(microseconds(cycles) * 1000) / 1000; };
    for (const Slice &slice : slices)
      os.value(json::Object{{"ph", "X"},
                            {"pid", process},
                            {"tid", thread},
                            {"name", text(slice.name)},
                            {"ts", rounded(slice.first)},
                            {"dur", rounded(slice.end) - rounded(slice.first)},
                            {"args", json::Object{{"first_cycle", slice.first},
                                                  {"cycles", slice.end - slice.first},
                                                  {"stalled_cycles", slice.stalled}}}});
  }

  json::OStream &os;
  double clockMhz;
  int64_t process = 0;
  int64_t threads = 1 << 20; ///< Apart from the processes, whose numbers Perfetto gives to threads.
};

} // namespace

llvm::Error writeTimeline(ModuleOp lowered, const Estimate &estimate, StringRef path,
                          const Deadline &deadline) {
  std::vector<std::pair<Recording, std::vector<TaskTiming>>> runs;
  int64_t start = 0;
  for (auto [kernel, cycles] : llvm::zip(launchesOf(lowered), estimate.kernelCycles)) {
    Recording recording(start, cycles);
    Clock clock(kernel, start);
    clock.observe(recording);
    if (clock.run(deadline) != Clock::Outcome::Finished)
      return makeProblem(ProblemKind::Limit, "writing the trace passed the time limit", path);
    runs.emplace_back(std::move(recording), clock.taskTimings());
    start += cycles + 1;
  }
  return writeFile(path, [&](llvm::raw_ostream &file) {
    json::OStream os(file);
    os.object([&] {
      os.attribute("displayTimeUnit", "ns");
      os.attributeArray("traceEvents", [&] {
        Writer writer(os, estimate.clockMhz);
        for (const auto &[recording, tasks] : runs)
          writer.addKernel(recording, tasks);
      });
    });
  });
}

} // namespace lockstep
