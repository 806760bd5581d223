#include "Replay.h"

#include "Fault.h"
#include "PortTiming.h"
#include "RunAhead.h"
#include "Tensors.h"

#include <systemc>

#include <cinttypes>
#include <cstdio>

namespace bench {
namespace {

using namespace sc_core;

bool fills(Action action) {
  return action == Action::Write || action == Action::AcquireWrite ||
         action == Action::ReleaseWrite;
}

/// A FIFO, a buffer's halves or a port's open requests. What a task does to it shows a cycle later.
class Channel : public sc_prim_channel {
public:
  Channel(const Json &planned, const SharedQueue &queue)
      : sc_prim_channel(("channel_" + queue.name).c_str()), queue(queue),
        isFifo(planned["kind"].text() == "fifo") {
    if (planned.has("latency"))
      port.emplace(planned);
  }

  bool allows(Action action, int64_t cycle) const {
    if (action == Action::ReleaseRead || action == Action::ReleaseWrite)
      return true;
    return fills(action) ? held < queue.depth : held > 0 && (!port || answers.front() <= cycle);
  }

  void apply(Action action, int64_t cycle) {
    if (action == Action::AcquireRead || action == Action::AcquireWrite)
      return;
    if (port && fills(action))
      answers.push_back(port->request(cycle));
    else if (port)
      answers.pop_front();
    change += fills(action) ? 1 : -1;
    request_update();
  }

  bool answersAfter(int64_t cycle) const { return !answers.empty() && answers.front() > cycle; }

  const SharedQueue &queue;
  const bool isFifo;
  int held = 0;
  int mostHeld = 0;

private:
  void update() override {
    held += std::exchange(change, 0);
    mostHeld = std::max(mostHeld, held);
  }

  int change = 0;
  std::optional<PortTiming> port;
  std::deque<int64_t> answers;
};

/// What the tasks of one kernel share.
struct Stage {
  Stage(const Json &planned, const std::string &source, const int64_t &cycle)
      : code(planned, source), cycle(cycle) {}

  RunAhead code;
  std::deque<Channel> channels;
  const int64_t &cycle;
  sc_event started;
  int64_t firstCycle = never;
  int64_t lastAdvance = -1;
  size_t finishedTasks = 0;
};

class Task : public sc_module {
public:
  SC_HAS_PROCESS(Task);
  Task(const sc_module_name &name, const sc_clock &clock, Stage &stage, TaskCode &code)
      : sc_module(name), code(code), stage(stage) {
    SC_METHOD(tick);
    sensitive << clock.posedge_event();
    dont_initialize();
  }

  bool isHeldUpBy(const LoggedOp &op) const {
    return isDue(op) && !stage.channels[op.channel].allows(op.action, stage.cycle);
  }

  TaskCode &code;
  sc_dt::int64 time = 0; ///< Its own.
  int64_t stalls = 0;
  bool advances = false;
  bool isStalled = false;

private:
  bool isDue(const LoggedOp &op) const { return !op.due.empty() && op.due.front() == time; }

  void tick() {
    advances = isStalled = false;
    if (stage.firstCycle == never || time == code.endTime)
      return next_trigger(stage.started);
    if (stage.cycle < stage.firstCycle)
      return;
    // The task's last cycle is only known once its code has ended.
    if (code.horizon <= time + 1)
      stage.code.reach(code, time + 1);
    for (const LoggedOp &op : code.ops)
      isStalled = isStalled || isHeldUpBy(op);
    if (isStalled) {
      ++stalls;
      return;
    }
    for (LoggedOp &op : code.ops) {
      if (!isDue(op))
        continue;
      op.due.pop_front();
      stage.channels[op.channel].apply(op.action, stage.cycle);
    }
    advances = true;
    stage.lastAdvance = stage.cycle;
    stage.finishedTasks += ++time == code.endTime ? 1 : 0;
  }

  Stage &stage;
};

class Kernel : public sc_module {
public:
  Kernel(const sc_module_name &name, const Json &manifest, size_t number, const std::string &source,
         const sc_clock &clock, const int64_t &cycle)
      : sc_module(name), manifest(manifest), number(number),
        stage(manifest["kernels"].items()[number], source, cycle) {
    for (const SharedQueue &queue : stage.code.queues)
      stage.channels.emplace_back(
          manifest["kernels"].items()[number]["channels"].items()[queue.number], queue);
    for (TaskCode &code : stage.code.tasks)
      tasks.emplace_back(sc_module_name(("task_" + code.name).c_str()), clock, stage, code);
  }

  void addTraces(sc_trace_file *file) const {
    for (const Task &task : tasks) {
      sc_trace(file, task.advances, std::string(task.name()) + ".advance");
      sc_trace(file, task.isStalled, std::string(task.name()) + ".stall");
      sc_trace(file, task.time, std::string(task.name()) + ".time");
    }
    for (const Channel &channel : stage.channels)
      sc_trace(file, channel.held, std::string(channel.name()) + ".held");
  }

  void prepare(int64_t firstCycle) {
    run.emplace(manifest, number, loadHex);
    stage.code.begin([this] { run->call(); });
    stage.firstCycle = firstCycle;
  }

  void wakeTasks() { stage.started.notify(); }
  bool isFinished() const { return stage.finishedTasks == tasks.size(); }
  int64_t cyclesSoFar() const { return std::max(stage.lastAdvance + 1, stage.firstCycle); }

  bool isDeadlocked() const {
    return stage.cycle >= cyclesSoFar() &&
           std::none_of(stage.channels.begin(), stage.channels.end(),
                        [&](const Channel &channel) { return channel.answersAfter(stage.cycle); });
  }

  void finish() {
    for (const Channel &channel : stage.channels)
      if (channel.held != 0)
        throw Fault(quoted(channel.queue.name) + " is left unread");
    run->finish(saveHex);
    run.reset();
  }

  void printActivity() const {
    for (const Task &task : tasks)
      std::printf("task: '%s' advanced in %lld cycles and stalled in %" PRId64 "\n",
                  task.code.name.c_str(), task.time, task.stalls);
    for (const Channel &channel : stage.channels)
      if (channel.isFifo)
        std::printf("fifo: '%s' held up to %d of %" PRId64 " tokens\n", channel.queue.name.c_str(),
                    channel.mostHeld, channel.queue.depth);
  }

  /// Full FIFOs come first, since a deeper one is the usual cure.
  void printWaits() const {
    for (bool writes : {true, false})
      for (const Task &task : tasks)
        for (const LoggedOp &op : task.code.ops)
          if (fills(op.action) == writes && task.isHeldUpBy(op))
            std::printf("wait: %s\n", describeWait(task, op).c_str());
  }

private:
  std::string describeWait(const Task &task, const LoggedOp &op) const {
    const Channel &channel = stage.channels[op.channel];
    const bool writes = fills(op.action);
    std::string text = quoted(task.code.name) + " waits to " + (writes ? "write " : "read ") +
                       quoted(channel.queue.name);
    if (writes && channel.isFifo)
      text += ", which is full at depth " + std::to_string(channel.queue.depth) + ",";
    const TaskCode *other = writes ? channel.queue.reader : channel.queue.writer;
    return other ? text + (writes ? " for " : " from ") + quoted(other->name) : text;
  }

  const Json &manifest;
  size_t number;
  Stage stage;
  std::deque<Task> tasks;
  std::optional<KernelRun> run;
};

/// Starts each kernel when the last has finished, and ends the run. It looks at each cycle on the
/// falling edge, after the tasks.
class Conductor : public sc_module {
public:
  SC_HAS_PROCESS(Conductor);
  Conductor(const sc_module_name &name, const Json &manifest,
            const std::vector<std::string> &sources, const ReplayOptions &options)
      : sc_module(name), clock("clock", periodOf(manifest)), limit(options.limit.value_or(never)) {
    for (size_t number = 0; number < sources.size(); ++number)
      if (options.kernel.value_or(number) == int64_t(number))
        kernels.emplace_back(
            sc_module_name(manifest["kernels"].items()[number]["top"].text().c_str()), manifest,
            number, sources[number], clock, cycle);
    kernels.front().prepare(0);
    SC_METHOD(watch);
    sensitive << clock.negedge_event();
    dont_initialize();
  }

  void addTraces(sc_trace_file *file) const {
    sc_trace(file, clock, clock.name());
    for (const Kernel &kernel : kernels)
      kernel.addTraces(file);
  }

  bool isDone() const { return current == kernels.size(); }

private:
  static sc_time periodOf(const Json &manifest) {
    const double megahertz = std::atof(manifest["clock_mhz"].text().c_str());
    return sc_time(1e6 / std::clamp(megahertz, 1.0, 1e5), SC_PS);
  }

  void watch() {
    if (isOver)
      return sc_stop();
    Kernel &kernel = kernels[current];
    if (kernel.isFinished()) {
      kernel.finish();
      kernel.printActivity();
      if (++current == kernels.size())
        return stop("done", cycle + 1);
      // The cycle between them is the one in which the host sees that the first is done.
      kernels[current].prepare(cycle + 2);
      kernels[current].wakeTasks();
    } else if (kernel.isDeadlocked()) {
      kernel.printActivity();
      kernel.printWaits();
      return stop("deadlock", kernel.cyclesSoFar());
    } else if (cycle >= limit) {
      return stop("limit", limit);
    }
    ++cycle;
  }

  /// A moment later, so that this edge is still traced.
  void stop(const char *outcome, int64_t cycles) {
    std::printf("%s: %" PRId64 "\n", outcome, cycles);
    isOver = true;
    next_trigger(1, SC_PS);
  }

  sc_clock clock;
  int64_t limit;
  int64_t cycle = 0;
  std::deque<Kernel> kernels;
  size_t current = 0;
  bool isOver = false;
};

/// SystemC names the file itself, so it is moved to its place at the end.
class Waveform {
public:
  explicit Waveform(const std::string &path) : path(path) {
    std::FILE *trial = std::fopen((path + ".part.vcd").c_str(), "w");
    if (trial == nullptr)
      throw Fault("cannot write " + path);
    std::fclose(trial);
    file = sc_create_vcd_trace_file((path + ".part").c_str());
  }
  Waveform(const Waveform &) = delete;
  ~Waveform() {
    sc_close_vcd_trace_file(file);
    std::rename((path + ".part.vcd").c_str(), path.c_str());
  }

  std::string path;
  sc_trace_file *file;
};

} // namespace

bool replay(const Json &manifest, const std::vector<std::string> &sources,
            const ReplayOptions &options) {
  sc_report_handler::set_actions(SC_INFO, SC_DO_NOTHING);
  Conductor conductor("bench", manifest, sources, options);
  std::optional<Waveform> waveform;
  if (!options.waveform.empty())
    conductor.addTraces(waveform.emplace(options.waveform).file);
  try {
    sc_start();
  } catch (const sc_report &report) {
    // SystemC wraps what a process throws.
    throw Fault(report.get_msg());
  }
  return conductor.isDone();
}

} // namespace bench
