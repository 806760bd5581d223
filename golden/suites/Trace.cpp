#include "golden/suites/Trace.h"

#include "golden/judge/Backend.h"
#include "golden/judge/StepCheck.h"
#include "golden/passes/UserPasses.h"

#include "llvm/TargetParser/Host.h"

using namespace mlir;

namespace lockstep::suites {

llvm::Expected<Trace> Trace::lower(const Case &source, StringRef path, StringRef cpu,
                                   ArrayRef<InputSet> sets) {
  Trace trace;
  trace.record.name = path;
  trace.sets = sets;
  trace.source =
      std::make_unique<Case>(Case{source, source.module.get().clone(), source.signature});
  Case &copy = *trace.source;
  copy.options.cpu = cpu.empty() ? std::nullopt : std::optional(cpu.str());
  if (path == interpreterPath)
    return trace;
  if (path == pipelinePath && !copy.options.pipeline)
    return makeProblem(ProblemKind::BadInput, "has lost the pipeline that was recorded",
                       joinPath(copy.name, "case.toml"));
  if (path != pipelinePath)
    if (llvm::Error error = targetOf(path, copy.options).moveInto(trace.target))
      return error;
  auto lowering = trace.target ? Lowering::run(copy, *trace.target, copy.options.deadline())
                               : runPipeline(copy, *copy.module);
  if (!lowering)
    return lowering.takeError();
  trace.lowering = std::move(*lowering);
  return trace;
}

llvm::Error Trace::runBackend() {
  Deadline deadline = source->options.deadline();
  auto backend = Backend::build(*source, *target, *lowering.last, deadline);
  if (!backend)
    return backend.takeError();
  Results results;
  for (const InputSet &set : sets) {
    source->announce(record.name, "running on the " + set.name + " inputs");
    auto result = backend->executable->run(set.inputs, /*repeat=*/1, deadline);
    if (!result)
      return result.takeError();
    results.push_back(std::move(result->outputs));
    record.cycles = std::max(record.cycles, result->cycles);
  }
  record.results = std::make_shared<const Results>(std::move(results));
  return llvm::Error::success();
}

llvm::Expected<SharedResults> Trace::interpretOnSets(const Form &form) const {
  Results results;
  for (auto [position, set] : llvm::enumerate(sets)) {
    InterpreterOptions options = source->interpreterOptions();
    options.seed += position;
    if (llvm::Error error =
            form.run(form.module, set.inputs, options).moveInto(results.emplace_back()))
      return error;
  }
  return std::make_shared<const Results>(std::move(results));
}

std::vector<std::optional<Form>> Trace::followForms() const {
  RunnableForms runnable = runnableForms(*source, lowering, 0, sets);
  std::vector<std::optional<Form>> forms;
  std::optional<Form> latest = Form{*source->module};
  for (size_t step = 0; step < lowering.forms.size(); ++step) {
    if (auto found = runnable.find(step); found != runnable.end()) {
      const Form *form = std::get_if<Form>(&found->second);
      latest = form ? std::optional(*form) : std::nullopt;
    }
    forms.push_back(latest);
  }
  return forms;
}

llvm::Error Trace::interpretLast() {
  source->announce(record.name, "interpreting");
  std::vector<std::optional<Form>> forms = followForms();
  std::optional<Form> last = forms.empty() ? Form{*source->module} : forms.back();
  if (!last)
    return makeProblem(ProblemKind::Unsupported,
                       "the IR after the last pass cannot be read, or has lost its entry");
  return interpretOnSets(*last).moveInto(record.results);
}

void Trace::interpretSteps() {
  record.steps.clear();
  StepRecord latest;
  for (auto [step, form] : llvm::enumerate(followForms())) {
    latest.pass = lowering.steps[step].pass;
    if (step == 0 || lowering.changed(step)) {
      source->announce(record.name, "interpreting after '" + latest.pass + "'");
      latest.digest = lowering.unread.contains(step) ? "" : digestOf(lowering.before(step + 1));
      SharedResults results =
          form ? llvm::expectedToOptional(interpretOnSets(*form)).value_or(nullptr) : nullptr;
      if (!results || !latest.results ||
          compareResults(*latest.results, *results).status != Status::Agree)
        latest.results = results;
    }
    record.steps.push_back(latest);
  }
}

static std::optional<std::vector<std::string>> stepsFor(const Case &source, const Target &target,
                                                        StringRef cpu) {
  CompileOptions options = source.options.forCompiler();
  options.cpu = cpu;
  auto steps = llvm::expectedToOptional(target.steps(*source.module, options));
  if (!steps)
    return std::nullopt;
  std::vector<std::string> pipelines;
  for (const Step &step : *steps)
    pipelines.push_back(step.pipeline);
  return pipelines;
}

bool takesSameSteps(const Case &source, const Target &target, StringRef cpu, StringRef other) {
  return cpu == other || stepsFor(source, target, cpu) == stepsFor(source, target, other);
}

bool knowsCpu(const Case &source, const Target &target, StringRef cpu) {
  return stepsFor(source, target, cpu).has_value();
}

std::string portableCpu(const Case &source, const Target &target, StringRef cpu) {
  if (knowsCpu(source, target, "no such processor"))
    return "";
  // The host's own name would not do: a virtual machine may hide features that it implies.
  for (StringRef level : {"x86-64", "sandybridge", "x86-64-v3", "x86-64-v4", "generic"})
    if (takesSameSteps(source, target, cpu, level))
      return level.str();
  return cpu.empty() ? llvm::sys::getHostCPUName().str() : cpu.str();
}

} // namespace lockstep::suites
