#include "golden/report/Report.h"

#include "golden/report/Stalls.h"

namespace lockstep {

using Row = std::vector<std::string>;

void printTable(llvm::ArrayRef<Row> rows, llvm::raw_ostream &os) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row &row : rows)
    for (auto [width, cell] : llvm::zip(widths, row))
      width = std::max(width, cell.size());
  for (const Row &row : rows) {
    std::string line;
    for (auto [width, cell] : llvm::zip(widths, row))
      line += "  " + cell + std::string(width - cell.size(), ' ');
    os << llvm::StringRef(line).rtrim() << '\n';
  }
}

/// Sets the later lines of a message under its first.
static std::string indented(llvm::StringRef text) {
  return llvm::join(llvm::split(text.rtrim('\n'), '\n'), "\n  ");
}

static std::string verdictText(Status status, bool exact) {
  if (status != Status::Agree)
    return nameOf(status).str();
  return exact ? "agree, exactly" : "agree, within rounding";
}

/// Counts the passes that changed the IR.
static std::string passesText(llvm::ArrayRef<StepReport> steps) {
  auto count = [&](Status status) {
    return llvm::count_if(steps,
                          [&](const StepReport &step) { return step.outcome.status == status; });
  };
  int64_t changed = std::ssize(steps) - count(Status::Unchanged);
  if (steps.empty())
    return "-";
  if (changed == 0)
    return "none changed the IR";
  return llvm::formatv("{0} of {1}", changed - count(Status::Skipped), changed);
}

static void printChecks(const Report &report, llvm::raw_ostream &os) {
  std::vector<Row> rows = {{"path", "ran", "passes checked", "cycles", "verdict"}};
  // Paths left out for one reason share a line below the table.
  llvm::MapVector<std::string, llvm::SmallVector<llvm::StringRef>, std::map<std::string, unsigned>>
      remarks;
  for (const PathReport &path : report.paths) {
    const Outcome &outcome = path.outcome;
    bool toldElsewhere =
        outcome.status == Status::Error || (report.blame && report.blame->path == path.name);
    if (!outcome.reason.empty() && !toldElsewhere)
      remarks[(outcome.status == Status::Unavailable ? "unavailable: " : "") + outcome.reason]
          .push_back(path.name);
    std::string verdict = verdictText(outcome.status, outcome.exact);
    if (path.name == interpreterPath && outcome.status == Status::Agree) {
      if (report.hasExpectedOutputs)
        verdict += ", with the expected output";
      else if (path.steps.empty())
        verdict = "the reference";
    }
    if (outcome.status == Status::Unavailable && !outcome.reason.empty() && !toldElsewhere)
      continue;
    rows.push_back({path.name, path.ran ? nameOf(*path.ran).str() : "-", passesText(path.steps),
                    path.cycles ? std::to_string(*path.cycles) : "-", verdict});
  }
  printTable(rows, os);
  for (const auto &[reason, names] : remarks)
    os << llvm::join(names, ", ") << ": " << indented(reason) << '\n';
}

static std::string candidatesText(const Blame &blame) {
  llvm::SmallVector<std::string> names;
  for (const auto &[step, pass] : blame.candidates)
    names.push_back(llvm::formatv("'{0}' (step {1})", pass, step));
  return llvm::join(names, ", ");
}

static void printPicture(const Difference &difference, llvm::raw_ostream &os) {
  for (auto [position, line] : llvm::enumerate(difference.picture))
    os << (position == 0 ? "  " : "    ") << line << '\n';
}

static void printFirstOp(const Outcome &outcome, llvm::raw_ostream &os) {
  if (outcome.op.empty())
    return;
  os << "  first differing op: '" << outcome.op << "'"
     << (outcome.layer.empty() ? "" : " in layer '" + outcome.layer + "'")
     << (outcome.location.empty() ? "" : " at ") << outcome.location << '\n';
  const std::optional<Difference> &own = outcome.opDifference;
  if (!own || own->text() == outcome.difference->text())
    return;
  os << "  its " << own->text() << '\n';
  if (own->picture != outcome.difference->picture)
    printPicture(*own, os);
}

static void printOverflows(llvm::ArrayRef<Overflow> overflows, llvm::raw_ostream &os) {
  if (overflows.empty())
    os << "no integer overflowed\n";
  for (const Overflow &overflow : overflows)
    os << llvm::formatv("overflow: {0}: '{1}', {2} of {3} results; {4}\n", overflow.location,
                        overflow.op, overflow.count, overflow.total, overflow.example);
}

static void printGpuCounts(llvm::ArrayRef<KernelCounts> kernels, llvm::raw_ostream &os) {
  if (kernels.empty()) {
    os << "no GPU kernel was interpreted; add --path cuda, and leave out --compiled\n";
    return;
  }
  std::vector<Row> rows = {{"kernel", "launches", "load transactions", "store transactions",
                            "bank conflicts", "uses of a load"}};
  auto transactions = [](const KernelCounts::Global &global) {
    return llvm::formatv("{0} (least {1})", global.transactions, global.leastTransactions).str();
  };
  for (const KernelCounts &counts : kernels)
    rows.push_back(
        {counts.kernel, std::to_string(counts.launches), transactions(counts.loads),
         transactions(counts.stores),
         llvm::formatv("{0} in {1} requests", counts.bankConflicts, counts.sharedRequests),
         llvm::formatv("{0:f1}", counts.usesPerLoad())});
  printTable(rows, os);
}

static void printBlame(const Blame &blame, llvm::raw_ostream &os) {
  os << "blame: ";
  if (blame.step)
    os << "pass '" << blame.pass << "', step " << *blame.step << " of " << blame.path;
  else if (!blame.candidates.empty())
    os << "one of the passes " << candidatesText(blame) << " of " << blame.path;
  else if (!blame.pass.empty())
    os << "pass '" << blame.pass << "'";
  else if (!blame.intrinsic.empty())
    os << "the implementation of '" << blame.intrinsic << "' on " << blame.path;
  else if (blame.kind == BlameKind::Backend)
    os << "the " << blame.path << " back end";
  else if (blame.kind == BlameKind::ExpectedOutput)
    os << "the expected output " << blame.outcome.location;
  else
    os << (blame.kind == BlameKind::Crash ? "Lockstep" : "the program itself");
  os << " (" << nameOf(blame.kind) << ")\n";
  const Outcome &outcome = blame.outcome;
  if (!outcome.reason.empty())
    os << "  " << indented(outcome.reason) << '\n';
  if (!blame.inputs.empty())
    os << "  on the " << blame.inputs << " inputs\n";
  if (outcome.difference) {
    printPicture(*outcome.difference, os);
    printFirstOp(outcome, os);
  }
  if (!blame.reproducer.empty())
    os << "  reproducer: " << blame.reproducer
       << (blame.reproducerFlags.empty() ? "" : " (check it with " + blame.reproducerFlags + ")")
       << '\n';
}

static void printHostWork(const dataflow::Estimate &estimate, llvm::raw_ostream &os) {
  for (const dataflow::HostWork &work : estimate.host)
    os << "on the host, and in no count of cycles: '" << work.op << "'"
       << (work.location.empty() ? "" : " at ") << work.location << ", after " << work.kernelsBefore
       << " of " << estimate.kernelCycles.size() << " kernels\n";
}

static void printPace(const dataflow::Estimate &estimate, llvm::raw_ostream &os) {
  if (estimate.clockMhz > 0) {
    os << llvm::formatv("latency: {0:f2} us at {1} MHz, which is {2:f1} inputs per second",
                        latencySeconds(estimate) * 1e6, estimate.clockMhz,
                        1 / latencySeconds(estimate));
    if (estimate.firstResultCycle)
      os << "; the first result leaves in cycle " << *estimate.firstResultCycle;
    os << '\n';
  }
  const dataflow::Bounds &bounds = estimate.bounds;
  if (bounds.compute > 0)
    os << llvm::formatv(
        "compute bound: {0} cycles with {1} DSPs; the design takes {2:f2} times that\n",
        bounds.compute, bounds.dsp, timesBound(estimate, bounds.compute));
  if (bounds.bandwidth > 0)
    os << llvm::formatv("bandwidth bound: {0} cycles; the design takes {1:f2} times that\n",
                        bounds.bandwidth, timesBound(estimate, bounds.bandwidth));
}

static void printEstimate(const dataflow::Estimate &estimate, llvm::raw_ostream &os) {
  os << estimate.cycles << " cycles";
  if (estimate.kernelCycles.size() > 1)
    os << " in " << estimate.kernelCycles.size() << " kernels";
  for (const ResourceKind &kind : resourceKinds)
    os << ", " << estimate.resources.*kind.amount << ' ' << kind.plural;
  auto kibibytes = [](int64_t bits) { return static_cast<double>(bits) / (8 * 1024); };
  const dataflow::StoredBits &stored = estimate.stored;
  os << llvm::formatv("\non chip: {0:f1} KiB ({1:f1} in FIFOs, {2:f1} in buffers, {3:f1} carried), "
                      "and {4:f1} KiB of constants\n",
                      kibibytes(stored.activations()), kibibytes(stored.fifos),
                      kibibytes(stored.buffers), kibibytes(stored.carried),
                      kibibytes(stored.constants));
  printPace(estimate, os);
  printHostWork(estimate, os);
  auto nameOf = [&](const auto &part) {
    return estimate.kernelCycles.size() > 1
               ? llvm::formatv("{0} (kernel {1})", part.name, part.kernel).str()
               : part.name;
  };
  if (const dataflow::TaskTiming *task = bottleneckOf(estimate))
    os << "bottleneck: " << nameOf(*task)
       << (task->portCycles > task->busyCycles ? ", whose port is" : ",") << " busy for "
       << std::max(task->busyCycles, task->portCycles) << " cycles\n";
  for (const dataflow::TaskTiming &task : estimate.tasks)
    if (!task.die)
      os << "warning: no die has room for all of " << task.name << "; lower --dsp\n";
  os << '\n';
  std::vector<Row> tasks = {
      {"task", "first cycle", "last cycle", "busy cycles", "stalled cycles", "die"}};
  for (const dataflow::TaskTiming &task : estimate.tasks)
    tasks.push_back({nameOf(task), std::to_string(task.firstCycle), std::to_string(task.lastCycle),
                     std::to_string(task.busyCycles), std::to_string(stalledCycles(task)),
                     task.die ? std::to_string(*task.die) : "-"});
  printTable(tasks, os);
  if (estimate.fifos.empty())
    return;
  std::vector<Row> fifos = {{"fifo", "depth", "bits", "storage", "high water"}};
  for (const dataflow::FifoTiming &fifo : estimate.fifos)
    fifos.push_back({nameOf(fifo), std::to_string(fifo.depth), std::to_string(fifo.bits),
                     fifo.storage, std::to_string(fifo.highWater)});
  os << '\n';
  printTable(fifos, os);
}

static void printRun(const PathReport &path, llvm::raw_ostream &os) {
  if (!path.ran || !path.seconds)
    return;
  os << llvm::formatv("{0}: {1}, {2:f6} s", path.name, nameOf(*path.ran), *path.seconds);
  if (path.cycles)
    os << ", " << *path.cycles << " cycles";
  if (path.hostOps > 0)
    os << ", and " << path.hostOps << (path.hostOps == 1 ? " op" : " ops") << " on the host";
  os << '\n';
}

/// Paths that use an intrinsic in the same way share a line.
static void printIntrinsics(llvm::ArrayRef<IntrinsicReport> uses, llvm::raw_ostream &os) {
  using Paths = llvm::SmallSetVector<llvm::StringRef, 4>;
  llvm::MapVector<std::string, Paths, std::map<std::string, unsigned>> lines;
  for (const IntrinsicReport &use : uses) {
    std::string line = llvm::formatv(
        "{0}'{1}' for the op{2}{3}{4}: {5} {6}{7}{8}; ", use.isBuiltIn ? "built-in " : "", use.name,
        use.layer.empty() ? "" : " in layer '" + use.layer + "'",
        use.location.empty() ? "" : " at ", use.location, use.calls,
        use.calls == 1 ? "call" : "calls", use.fit.empty() ? "" : ", ", use.fit);
    line += use.implementation.empty() ? "its meaning stands in" : "by " + use.implementation;
    if (use.samples > 0)
      line += llvm::formatv(", run against its meaning on {0} samples", use.samples);
    lines[line].insert(use.path);
  }
  for (const auto &[line, paths] : lines)
    os << llvm::join(paths, ", ") << ": " << line << '\n';
}

void printReport(const Report &report, llvm::raw_ostream &os) {
  bool checked = report.verdict && !report.paths.empty();
  if (checked) {
    os << report.program;
    if (llvm::ArrayRef<std::string> sets = report.inputSets; !sets.empty())
      os << " (inputs: " << llvm::join(sets.take_front(3), ", ")
         << (sets.size() > 3 ? " and " + std::to_string(sets.size() - 3) + " more" : "") << ")";
    os << '\n';
    printChecks(report, os);
    if (report.estimate)
      printHostWork(*report.estimate, os);
  } else if (report.estimate) {
    printEstimate(*report.estimate, os);
    os << report.appendix;
  } else if (!report.paths.empty()) {
    printRun(report.paths.front(), os);
  }
  printIntrinsics(report.intrinsics, os);
  for (const std::string &warning : report.warnings)
    os << "warning: " << indented(warning) << '\n';
  for (const std::string &line : report.outputs)
    os << line << '\n';
  if (report.overflows)
    printOverflows(*report.overflows, os);
  if (report.gpuCounts)
    printGpuCounts(*report.gpuCounts, os);
  for (const std::string &note : report.notes)
    os << "note: " << indented(note) << '\n';
  if (report.blame)
    printBlame(*report.blame, os);
  if (checked && report.verdict)
    os << "verdict: " << verdictText(*report.verdict, report.isExact()) << '\n';
}

} // namespace lockstep
