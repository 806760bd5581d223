#include "golden/report/Report.h"

#include "golden/report/Stalls.h"
#include "semantics/ir/Json.h"

namespace lockstep {

namespace json = llvm::json;

static constexpr int64_t reportFormat = 1;

static void setText(json::Object &object, llvm::StringLiteral key, llvm::StringRef value) {
  if (!value.empty())
    object[key] = asJsonText(value);
}

/// A number where JSON has one; `nan`, `inf` and integers beyond 64 bits stay strings.
static json::Value number(llvm::StringRef value) {
  if (int64_t integer = 0; !value.getAsInteger(10, integer) && value != "-0")
    return integer;
  if (uint64_t integer = 0; !value.getAsInteger(10, integer))
    return integer;
  bool isFloat = value == "-0" || value.find_first_of(".e") != llvm::StringRef::npos;
  if (double real = 0; isFloat && !value.getAsDouble(real))
    return real;
  return asJsonText(value);
}

static json::Object outcomeFields(const Outcome &outcome) {
  json::Object fields{{"status", nameOf(outcome.status)}};
  if (outcome.status == Status::Agree)
    fields["exact"] = outcome.exact;
  setText(fields, "reason", outcome.reason);
  return fields;
}

static json::Object pathFields(const PathReport &path, bool compared) {
  json::Object fields = compared ? outcomeFields(path.outcome) : json::Object();
  if (path.ran) {
    fields["ran"] = nameOf(*path.ran);
    fields["host_ops"] = path.hostOps;
  }
  if (path.seconds)
    fields["run_seconds"] = *path.seconds;
  if (path.cycles)
    fields["cycles"] = *path.cycles;
  return fields;
}

static void addDifference(json::Object &fields, const Difference &difference) {
  fields["element"] = difference.element;
  fields["expected"] = number(difference.expected);
  fields["actual"] = number(difference.actual);
  fields["count"] = difference.count;
  if (difference.bound)
    fields["bound"] = *difference.bound;
  if (!difference.picture.empty())
    fields["picture"] = difference.picture;
}

static json::Value overflowFields(const Overflow &overflow) {
  return json::Object{{"op", asJsonText(overflow.op)},
                      {"location", asJsonText(overflow.location)},
                      {"count", overflow.count},
                      {"total", overflow.total},
                      {"example", asJsonText(overflow.example)}};
}

static json::Object blameFields(const Blame &blame) {
  json::Object fields{{"kind", nameOf(blame.kind)}};
  setText(fields, "path", blame.path == pipelinePath ? "" : blame.path);
  setText(fields, "pass", blame.pass);
  setText(fields, "intrinsic", blame.intrinsic);
  setText(fields, "op", blame.outcome.op);
  setText(fields, "layer", blame.outcome.layer);
  setText(fields, "location", blame.outcome.location);
  setText(fields, "reason", blame.outcome.reason);
  setText(fields, "inputs", blame.inputs);
  setText(fields, "reproducer", blame.reproducer);
  setText(fields, "reproducer_flags", blame.reproducerFlags);
  json::Array candidates;
  for (const auto &[step, pass] : blame.candidates)
    candidates.push_back(json::Object{{"pass", asJsonText(pass)}, {"step", step}});
  if (!candidates.empty())
    fields["candidates"] = std::move(candidates);
  if (blame.step)
    fields["step"] = *blame.step;
  if (const std::optional<Difference> &difference = blame.outcome.difference) {
    fields["output"] = difference->output;
    addDifference(fields, *difference);
  }
  if (blame.outcome.opDifference) {
    json::Object own;
    addDifference(own, *blame.outcome.opDifference);
    fields["op_value"] = std::move(own);
  }
  return fields;
}

static json::Value intrinsicFields(const IntrinsicReport &use) {
  json::Object fields{{"name", asJsonText(use.name)},
                      {"path", use.path},
                      {"calls", use.calls},
                      {"built_in", use.isBuiltIn}};
  setText(fields, "location", use.location);
  setText(fields, "layer", use.layer);
  setText(fields, "fit", use.fit);
  setText(fields, "implementation", use.implementation);
  if (use.samples > 0)
    fields["samples"] = use.samples;
  return fields;
}

static int64_t inBytes(int64_t bits) { return llvm::divideCeilSigned(bits, 8); }

static void addPace(json::Object &fields, const dataflow::Estimate &estimate) {
  if (estimate.clockMhz > 0) {
    fields["clock_mhz"] = estimate.clockMhz;
    fields["latency_seconds"] = latencySeconds(estimate);
    fields["inputs_per_second"] = 1 / latencySeconds(estimate);
  }
  if (estimate.firstResultCycle)
    fields["first_result_cycle"] = *estimate.firstResultCycle;
  const dataflow::Bounds &bounds = estimate.bounds;
  if (bounds.compute > 0)
    fields["compute_bound"] = json::Object{{"cycles", bounds.compute},
                                           {"dsp", bounds.dsp},
                                           {"ratio", timesBound(estimate, bounds.compute)}};
  if (bounds.bandwidth > 0)
    fields["bandwidth_bound"] = json::Object{{"cycles", bounds.bandwidth},
                                             {"ratio", timesBound(estimate, bounds.bandwidth)}};
}

static json::Value hostFields(const dataflow::HostWork &work) {
  json::Object fields{{"op", asJsonText(work.op)}, {"kernels_before", work.kernelsBefore}};
  setText(fields, "location", work.location);
  return fields;
}

static json::Object estimateFields(const dataflow::Estimate &estimate) {
  json::Array tasks;
  for (const dataflow::TaskTiming &task : estimate.tasks) {
    json::Object fields{{"name", asJsonText(task.name)},
                        {"first_cycle", task.firstCycle},
                        {"last_cycle", task.lastCycle},
                        {"busy_cycles", task.busyCycles},
                        {"stalled_cycles", stalledCycles(task)},
                        {"port_cycles", task.portCycles},
                        {"kernel", task.kernel}};
    if (task.die)
      fields["die"] = *task.die;
    tasks.push_back(std::move(fields));
  }
  json::Array fifos;
  for (const dataflow::FifoTiming &fifo : estimate.fifos) {
    json::Object fields{{"name", asJsonText(fifo.name)},
                        {"depth", fifo.depth},
                        {"bits", fifo.bits},
                        {"high_water", fifo.highWater},
                        {"kernel", fifo.kernel}};
    setText(fields, "storage", fifo.storage);
    fifos.push_back(std::move(fields));
  }
  const dataflow::StoredBits &stored = estimate.stored;
  const dataflow::TaskTiming *bottleneck = bottleneckOf(estimate);
  json::Object fields{{"cycles", estimate.cycles},
                      {"bottleneck", asJsonText(bottleneck ? bottleneck->name : "")},
                      {"kernel_cycles", estimate.kernelCycles},
                      {"resources", estimate.resources.toJson()},
                      {"on_chip_bytes", inBytes(stored.activations())},
                      {"storage_bytes", json::Object{{"fifos", inBytes(stored.fifos)},
                                                     {"buffers", inBytes(stored.buffers)},
                                                     {"carried", inBytes(stored.carried)},
                                                     {"constants", inBytes(stored.constants)}}},
                      {"argument_reads", estimate.argumentReads},
                      {"tasks", std::move(tasks)},
                      {"fifos", std::move(fifos)}};
  addPace(fields, estimate);
  if (!estimate.host.empty())
    fields["host"] = json::Array(llvm::map_range(estimate.host, hostFields));
  return fields;
}

json::Value toJson(const Problem &problem) {
  static constexpr std::array kinds = {"bad-input",  "unsupported", "unavailable", "limit",
                                       "undefined",  "assertion",   "deadlock",    "race",
                                       "invalid-ir", "crash",       "internal"};
  json::Object fields{{"kind", kinds.at(static_cast<size_t>(problem.kind))},
                      {"message", asJsonText(problem.message)}};
  setText(fields, "location", problem.location);
  setText(fields, "op", problem.op);
  setText(fields, "layer", problem.layer);
  return fields;
}

static json::Value kernelFields(const KernelCounts &counts) {
  auto globalFields = [](const KernelCounts::Global &global) {
    return json::Object{{"requests", global.requests},
                        {"transactions", global.transactions},
                        {"least_transactions", global.leastTransactions},
                        {"elements", global.elements}};
  };
  return json::Object{{"kernel", asJsonText(counts.kernel)},
                      {"launches", counts.launches},
                      {"global_loads", globalFields(counts.loads)},
                      {"global_stores", globalFields(counts.stores)},
                      {"shared_requests", counts.sharedRequests},
                      {"bank_conflicts", counts.bankConflicts},
                      {"multiplies", counts.multiplies},
                      {"uses_per_load", counts.usesPerLoad()}};
}

json::Value toJson(const Report &report) {
  json::Object fields = report.ownFields;
  fields["format"] = reportFormat;
  if (report.verdict) {
    fields["verdict"] = nameOf(*report.verdict);
    setText(fields, "program", report.program);
    setText(fields, "reason", report.reason);
  }
  if (report.verdict == Status::Agree)
    fields["exact"] = report.isExact();

  json::Object paths;
  json::Array steps;
  for (const PathReport &path : report.paths) {
    bool isPath = path.name != pipelinePath;
    if (isPath)
      paths[path.name] = pathFields(path, report.verdict.has_value());
    for (const StepReport &step : path.steps) {
      json::Object entry = outcomeFields(step.outcome);
      setText(entry, "path", isPath ? path.name : "");
      setText(entry, "pass", step.pass);
      setText(entry, "op", step.outcome.op);
      setText(entry, "location", step.outcome.location);
      steps.push_back(std::move(entry));
    }
  }
  if (!paths.empty())
    fields["paths"] = std::move(paths);
  if (!steps.empty())
    fields["steps"] = std::move(steps);
  if (!report.inputSets.empty())
    fields["inputs"] = report.inputSets;
  if (!report.intrinsics.empty())
    fields["intrinsics"] = json::Array(llvm::map_range(report.intrinsics, intrinsicFields));
  if (!report.warnings.empty())
    fields["warnings"] = json::Array(llvm::map_range(report.warnings, asJsonText));
  if ((report.verdict || !report.intrinsics.empty() || !report.warnings.empty()) &&
      !report.notes.empty())
    fields["notes"] = json::Array(llvm::map_range(report.notes, asJsonText));
  if (!report.problems.empty())
    fields["errors"] = json::Array(
        llvm::map_range(report.problems, [](const Problem &problem) { return toJson(problem); }));
  if (report.illConditioned)
    fields["ill_conditioned"] = true;
  if (report.overflows)
    fields["overflows"] = json::Array(llvm::map_range(*report.overflows, overflowFields));
  if (report.gpuCounts)
    fields["gpu_counts"] = json::Array(llvm::map_range(*report.gpuCounts, kernelFields));
  if (report.blame)
    fields["blame"] = blameFields(*report.blame);
  if (report.estimate) {
    json::Object estimate = estimateFields(*report.estimate);
    if (const json::Object *own = report.ownFields.getObject("estimate"))
      for (const auto &[key, value] : *own)
        estimate[key] = value;
    fields["estimate"] = std::move(estimate);
  }
  return fields;
}

} // namespace lockstep
