#include "golden/estimate/Timeline.h"

#include "golden/estimate/Recording.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/dataflow/Parts.h"

#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep {

namespace json = llvm::json;

/// A longer run is shown in steps of several cycles, so that the file stays small.
static constexpr int64_t mostSteps = 2048;

namespace {

class Writer {
public:
  Writer(json::OStream &os, int64_t clockMhz) : os(os), clockMhz(static_cast<double>(clockMhz)) {}

  void addKernel(const Recording &run) {
    ++process;
    addName("process_name", 0, "kernel " + Twine(process - 1));
    for (auto [number, task] : llvm::enumerate(run.tasks))
      addTask(run, static_cast<int>(number), task);
    for (const auto &[channel, changes] : run.fillChanges) {
      int64_t fill = 0;
      for (int64_t step = -1; step < run.steps; ++step) {
        if (step >= 0 && changes[step] == 0)
          continue;
        fill += step < 0 ? 0 : changes[step];
        os.value(json::Object{{"ph", "C"},
                              {"pid", process},
                              {"name", asJsonText(channelName(channel))},
                              {"ts", microseconds(run.firstCycleOf(step + 1))},
                              {"args", json::Object{{"tokens", fill}}}});
      }
    }
  }

private:
  double microseconds(int64_t cycles) const { return static_cast<double>(cycles) / clockMhz; }

  void addName(StringRef kind, int64_t thread, const Twine &name) {
    os.value(json::Object{{"ph", "M"},
                          {"pid", process},
                          {"tid", thread},
                          {"name", kind},
                          {"args", json::Object{{"name", asJsonText(name)}}}});
  }

  void addTask(const Recording &run, int number, const TaskTiming &task) {
    int64_t thread = ++threads;
    addName("thread_name", thread, task.name);
    // Perfetto rounds times to nanoseconds, and would nest slices that then overlap.
    auto rounded = [&](int64_t cycles) { return std::floor(microseconds(cycles) * 1000) / 1000; };
    for (const Recording::Slice &slice : run.slicesOf(number))
      os.value(json::Object{{"ph", "X"},
                            {"pid", process},
                            {"tid", thread},
                            {"name", asJsonText(slice.name)},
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
  std::vector<Recording> runs;
  int64_t start = 0;
  for (auto [kernel, cycles] : llvm::zip(launchesOf(lowered), estimate.kernelCycles)) {
    auto recording = Recording::of(kernel, start, cycles, mostSteps, deadline);
    if (!recording)
      return recording.takeError();
    runs.push_back(std::move(*recording));
    start += cycles + 1;
  }
  return writeFile(path, [&](llvm::raw_ostream &file) {
    json::OStream os(file);
    os.object([&] {
      os.attribute("displayTimeUnit", "ns");
      os.attributeArray("traceEvents", [&] {
        Writer writer(os, estimate.clockMhz);
        for (const Recording &recording : runs)
          writer.addKernel(recording);
      });
    });
  });
}

} // namespace lockstep
