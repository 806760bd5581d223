#include "golden/Commands.h"
#include "golden/cases/Reproducer.h"
#include "golden/commands/WithCase.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Pipeline.h"
#include "golden/judge/StepCheck.h"

namespace lockstep {

namespace {

/// One program's check. It fills the report path by path, and blames the first finding.
class Check {
public:
  Check(const Case &source, Report &report) : source(source), report(report), reference(source) {}

  llvm::Error run();

private:
  llvm::Error checkSource(PathReport &path);
  llvm::Error checkPipeline(PathReport &path, std::vector<Step> steps);
  llvm::Error checkTarget(PathReport &path);
  llvm::Expected<StepFindings> checkLowering(PathReport &path, const Lowering &lowering,
                                             const Deadline &deadline);
  llvm::Expected<Outcome> checkBackend(PathReport &path, const Target &target,
                                       mlir::ModuleOp lowered, const StepFindings &findings,
                                       const Deadline &deadline);
  void addPath(llvm::StringRef name, bool named,
               llvm::function_ref<llvm::Error(PathReport &)> check);
  void blame(BlameKind kind, const PathReport &path, const Lowering *lowering = nullptr,
             std::optional<size_t> step = {});
  llvm::Error saveReproducer(const Blame &found, const Lowering *lowering) const;

  const Case &source;
  Report &report;
  Reference reference;
};

} // namespace

llvm::Error Check::saveReproducer(const Blame &found, const Lowering *lowering) const {
  CaseFiles files = static_cast<const CaseFiles &>(source);
  files.options.paths.clear();
  if (found.path != pipelinePath) {
    files.options.paths = {found.path};
    files.options.pipeline.reset();
  }
  std::optional<size_t> set = found.outcome.inputSet;
  if (set)
    files.inputs.clear();
  if (found.kind != BlameKind::ExpectedOutput)
    files.expected.clear();

  llvm::StringRef folder = found.reproducer;
  if (llvm::Error error = copyCase(files, folder))
    return error;
  if (set)
    if (llvm::Error error = writeTensors(folder, "input", reference.sets()[*set].inputs))
      return error;
  if (!lowering || !found.step)
    return llvm::Error::success();
  size_t step = *found.step;
  if (llvm::Error error =
          writeProgram(joinPath(folder, "before.mlir"), lowering->before(step, source)))
    return error;
  return writeProgram(joinPath(folder, "after.mlir"),
                      step < lowering->forms.size() ? *lowering->forms[step] : *lowering->last);
}

void Check::blame(BlameKind kind, const PathReport &path, const Lowering *lowering,
                  std::optional<size_t> step) {
  if (report.blame)
    return;
  Blame found{.kind = kind,
              .outcome = path.outcome,
              .path = path.name,
              .pass = step ? lowering->steps[*step].pass : "",
              .step = step,
              .reproducer = source.options.reproducerFolder};
  if (path.outcome.inputSet)
    found.inputs = reference.sets()[*path.outcome.inputSet].name;
  if (llvm::Error error =
          found.reproducer.empty() ? llvm::Error::success() : saveReproducer(found, lowering)) {
    report.notes.push_back("no reproducer was saved: " + llvm::toString(std::move(error)));
    found.reproducer.clear();
  }
  report.blame = std::move(found);
}

llvm::Error Check::checkSource(PathReport &path) {
  auto expected = source.readExpected();
  if (!expected)
    return expected.takeError();
  bool allGiven = source.inputs.size() == source.signature.inputs.size();
  if (llvm::Error error =
          reference.establish(source.options.sets.value_or(allGiven ? 2 : 3), report.notes)) {
    Problem problem = takeProblem(std::move(error));
    path.outcome = Outcome::of(problem);
    if (problem.kind == ProblemKind::Limit)
      path.outcome.status = Status::Inconclusive;
    else if (!isFinding(path.outcome.status))
      return llvm::make_error<Problem>(problem);
    path.ran = RunMode::Interpreted;
    if (problem.kind == ProblemKind::Undefined)
      blame(BlameKind::Undefined, path);
    return llvm::Error::success();
  }

  for (const InputSet &set : reference.sets())
    report.inputSets.push_back(set.name);
  const InputSet &first = reference.sets().front();
  path.ran = RunMode::Interpreted;
  path.seconds = first.seconds;
  for (auto [output, tensor] : llvm::enumerate(*expected)) {
    if (!tensor)
      continue;
    Outcome outcome = reference.judge(0, output, *tensor, first.outputs[output], Leeway::Stored);
    outcome.location = source.expected.at(output);
    path.outcome.merge(outcome);
  }
  if (isFinding(path.outcome.status))
    blame(BlameKind::ExpectedOutput, path);
  reference.describeSource(report);
  return llvm::Error::success();
}

llvm::Expected<StepFindings> Check::checkLowering(PathReport &path, const Lowering &lowering,
                                                  const Deadline &deadline) {
  std::optional<Outcome> failure;
  if (lowering.failure) {
    failure = Outcome::of(*lowering.failure);
    if (!isFinding(failure->status))
      return llvm::make_error<Problem>(*lowering.failure);
  }
  auto findings = checkSteps(source, reference, lowering, path.name, deadline);
  if (!findings)
    return findings;
  path.steps = findings->steps;
  path.outcome = findings->outcome;
  if (findings->guilty) {
    Status status = path.outcome.status;
    // A deadlock under depths that the user forced is no pass's fault.
    if (status != Status::Deadlock || !source.options.fifoDepth)
      blame(status == Status::Undefined ? BlameKind::Undefined : BlameKind::WrongResult, path,
            &lowering, findings->guilty);
  } else if (failure) {
    size_t step = lowering.forms.size();
    path.outcome = *failure;
    path.steps.push_back({lowering.steps[step].pass, *failure});
    blame(BlameKind::InvalidIr, path, &lowering, step);
  }
  return findings;
}

llvm::Error Check::checkPipeline(PathReport &path, std::vector<Step> steps) {
  Lowering lowering = Lowering::run(source, path.name, std::move(steps));
  auto findings = checkLowering(path, lowering, source.options.deadline());
  if (!findings)
    return findings.takeError();
  path.ran = RunMode::Interpreted;
  if (!findings->unchecked.empty())
    path.outcome.merge({.status = Status::Inconclusive, .reason = findings->unchecked});
  return llvm::Error::success();
}

llvm::Expected<Outcome> Check::checkBackend(PathReport &path, const Target &target,
                                            mlir::ModuleOp lowered, const StepFindings &findings,
                                            const Deadline &deadline) {
  auto backend = Backend::build(source, target, lowered, deadline);
  if (!backend)
    return backend.takeError();
  Results results;
  Outcome timing;
  for (auto [position, set] : llvm::enumerate(reference.sets())) {
    source.announce(path.name, "running on the " + set.name + " inputs");
    auto result = backend->executable->run(set.inputs, /*repeat=*/1, deadline);
    if (!result)
      return result.takeError();
    results.push_back(std::move(result->outputs));
    if (position == 0)
      std::tie(path.ran, path.seconds, path.cycles) =
          std::tuple(result->mode, result->seconds, result->cycles);
    std::optional<int64_t> cycles = result->cycles;
    if (cycles && report.estimate && *cycles != report.estimate->cycles)
      timing.merge({.status = Status::Disagree,
                    .reason = llvm::formatv("the simulation took {0} cycles, and the schedule "
                                            "gives {1}",
                                            *cycles, report.estimate->cycles),
                    .inputSet = position});
  }
  Outcome outcome = reference.judge(findings.accepted, results, findings.leeway);
  outcome.merge(timing);
  return outcome;
}

static bool hasKernel(mlir::ModuleOp module) {
  return module.walk([](dataflow::KernelOp) { return mlir::WalkResult::interrupt(); })
      .wasInterrupted();
}

llvm::Error Check::checkTarget(PathReport &path) {
  auto target = targetOf(path.name, source.options);
  if (llvm::Error error = target ? runnerOf(path.name).takeError() : target.takeError())
    return error;
  Deadline deadline = source.options.deadline();
  auto lowering = Lowering::run(source, **target);
  // Interpreting gets half the time, so that the back end is reached even for a big program.
  auto findings = lowering ? checkLowering(path, *lowering, source.options.deadline(0.5))
                           : lowering.takeError();
  if (!findings || isFinding(path.outcome.status))
    return findings.takeError();

  mlir::ModuleOp lowered = *lowering->last;
  if (hasKernel(lowered)) {
    source.announce(path.name, "counting cycles");
    if (llvm::Error error = dataflow::estimate(lowered, deadline).moveInto(report.estimate))
      return error;
  }
  auto outcome = checkBackend(path, **target, lowered, *findings, deadline);
  if (!outcome) {
    Problem problem = takeProblem(outcome.takeError());
    outcome = Outcome::of(problem);
    if (!isFinding(outcome->status))
      return llvm::make_error<Problem>(problem);
  }
  path.outcome.merge(*outcome);
  if (!llvm::StringRef(path.outcome.reason).contains(findings->unchecked))
    path.outcome.reason += (path.outcome.reason.empty() ? "" : "; ") + findings->unchecked;
  if (isFinding(path.outcome.status))
    blame(BlameKind::Backend, path);
  return llvm::Error::success();
}

/// A path that cannot be checked is passed over, with the reason, unless the user named it.
void Check::addPath(llvm::StringRef name, bool named,
                    llvm::function_ref<llvm::Error(PathReport &)> check) {
  PathReport path{.name = name.str()};
  if (llvm::Error error = check(path)) {
    Problem problem = takeProblem(std::move(error));
    path.outcome = Outcome::of(problem);
    Status &status = path.outcome.status;
    if (named && problem.kind == ProblemKind::Limit) {
      status = Status::Inconclusive;
    } else if (status == Status::Error || (named && !isFinding(status))) {
      if (status == Status::Unavailable)
        problem.location = name;
      report.fail(problem);
      status = status == Status::Unavailable ? status : Status::Error;
    }
  }
  report.conclude(path.outcome.status, path.outcome.reason);
  report.paths.push_back(std::move(path));
}

llvm::Error Check::run() {
  const Options &options = source.options;
  for (const std::string &name : options.paths)
    if (llvm::Error error = checkPathName(name))
      return error;
  std::vector<Step> pipeline;
  if (options.pipeline)
    if (llvm::Error error = splitPipeline(*options.pipeline).moveInto(pipeline))
      return error;
  bool everyPath = options.paths.empty() && !options.pipeline;

  PathReport interpreter{.name = interpreterPath.str()};
  if (llvm::Error error = checkSource(interpreter))
    return error;
  if (everyPath || llvm::is_contained(options.paths, interpreterPath) || !source.expected.empty() ||
      reference.sets().empty()) {
    report.conclude(interpreter.outcome.status, interpreter.outcome.reason);
    report.paths.push_back(interpreter);
  }
  if (reference.sets().empty())
    return llvm::Error::success();

  if (options.pipeline)
    addPath(pipelinePath, /*named=*/true,
            [&](PathReport &path) { return checkPipeline(path, pipeline); });
  for (llvm::StringRef name : pathNames())
    if (name != interpreterPath && (everyPath || llvm::is_contained(options.paths, name)))
      addPath(name, !everyPath, [&](PathReport &path) { return checkTarget(path); });

  bool compared = !source.expected.empty() ||
                  llvm::any_of(llvm::drop_begin(report.paths), [](const PathReport &path) {
                    return path.outcome.status >= Status::Agree;
                  });
  if (everyPath && !compared) {
    report.notes.emplace_back("nothing was checked: there is no expected output, and no path ran");
    report.conclude(Status::Inconclusive, report.notes.back());
  }
  return llvm::Error::success();
}

Report checkProgram(llvm::StringRef program, const Options &options) {
  return withCase(program, options, [](Case &source, Report &report) {
    llvm::Error error = adoptCompiledFolder(source);
    return error ? std::move(error) : Check(source, report).run();
  });
}

} // namespace lockstep
